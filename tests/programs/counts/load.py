"""Loads MODE:LIBRARY arguments in order, calls each plugin's setters, and prints after each call
what every runtime that was named after `--` has been set to."""

import ctypes
import os
import sys

MODES = {"now": os.RTLD_NOW, "lazy": os.RTLD_LAZY, "global": os.RTLD_NOW | os.RTLD_GLOBAL}
libc = ctypes.CDLL(None)
libc.dlopen.restype = ctypes.c_void_p


def load(argument):
    mode, path = argument.split(":")
    # ctypes itself would always bind at once.
    handle = libc.dlopen(path.encode(), MODES[mode])
    assert handle, path
    return ctypes.CDLL(path, handle=handle)


end = sys.argv.index("--")
libraries = [load(argument) for argument in sys.argv[1:end]]
runtimes = [ctypes.CDLL(path) for path in sys.argv[end + 1 :]]
for runtime in runtimes:
    runtime.omp_set_num_threads(1)
count = 10
for library in libraries:
    for setter in os.environ.get("SETTERS", "plugin_set").split():
        if hasattr(library, setter):
            count += 1
            getattr(library, setter)(count)
            print(*(runtime.omp_get_max_threads() for runtime in runtimes), sep=",")
