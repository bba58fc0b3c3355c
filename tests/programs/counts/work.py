"""work.py THREADS RUNTIME...

For each runtime, does parallel work, checks its result, and prints RUNTIME=the number of threads
that really worked. Where THREADS is more than 1, it waits to see that many, and counts no further.
RUNTIME@fork does the work in two forked workers at once.
"""

import ctypes
import gc
import os
import sys
import time
from pathlib import Path

SIZE = 700
EXPECTED = int(sys.argv[1])


def cpu_times():
    times = {}
    for task in Path("/proc/self/task").iterdir():
        try:
            times[task.name] = int((task / "schedstat").read_text().split()[0])
        except OSError:
            continue
    return times


def count_once(work):
    before, start = cpu_times(), time.process_time()
    while time.process_time() < start + 0.25:
        assert work(), "the result is wrong"
    used = [after - before.get(task, 0) for task, after in cpu_times().items()]
    return sum(each > 0.2 * max(used) for each in used)


def count_workers(work):
    work()
    if EXPECTED == 1:
        return count_once(work)
    # Pools that have just started, or that did the work before, are still spinning.
    time.sleep(0.25)
    # On a busy machine, one thread may steal all the work for a while.
    for _ in range(40):
        if (count := count_once(work)) >= EXPECTED:
            break
    return min(count, EXPECTED)


def plugin():
    work = ctypes.CDLL(os.environ["PLUGIN"]).plugin_work
    work.restype = ctypes.c_long
    return lambda: work(ctypes.c_long(21_000_000)) == 63_000_000


def product_by(library):
    dgemm = ctypes.CDLL(library).dgemm_
    ones = (ctypes.c_double * SIZE**2).from_buffer_copy(bytes(ctypes.c_double(1)) * SIZE**2)
    out = (ctypes.c_double * SIZE**2)()
    size = ctypes.byref(ctypes.c_int(SIZE))
    one, zero = (ctypes.byref(ctypes.c_double(value)) for value in (1, 0))

    def work():
        dgemm(b"N", b"N", size, size, size, one, ones, size, ones, size, zero, out, size)
        return out[0] == out[-1] == SIZE

    return work


def mkl():
    return product_by(f"{sys.prefix}/lib/libmkl_rt.so")


def blis():
    return product_by("libblis.so.4")


def squared(matrix):
    return lambda: float((matrix @ matrix)[-1, -1]) == len(matrix)


def numpy():
    import numpy as np

    return squared(np.ones((SIZE, SIZE)))


def scipy():
    import numpy as np
    from scipy.linalg.blas import dgemm

    matrix = np.ones((SIZE, SIZE), order="F")
    return lambda: dgemm(1, matrix, matrix)[-1, -1] == SIZE


def torch():
    import torch

    return squared(torch.ones(SIZE, SIZE))


def tensorflow():
    import tensorflow as tf

    return squared(tf.ones((1500, 1500)))


def jax():
    import jax

    matrix = jax.numpy.ones((1500, 1500))
    corner = jax.jit(lambda matrix: (matrix @ matrix).max())
    return lambda: float(corner(matrix)) == 1500


def numba():
    import numba

    @numba.njit(parallel=True)
    def total(count):
        result = 0
        for number in numba.prange(count):
            result += number % 7
        return result

    return lambda: total(21_000_000) == 63_000_000


def onnxruntime():
    import numpy as np
    import onnx.parser
    import onnxruntime

    model = onnx.parser.parse_model(
        '<ir_version: 8, opset_import: ["" : 17]>'
        "g (float[N, N] x) => (float[N, N] y) { y = MatMul(x, x) }"
    )
    session = onnxruntime.InferenceSession(model.SerializeToString())
    inputs = {"x": np.ones((SIZE, SIZE), np.float32)}
    return lambda: session.run(None, inputs)[0][-1, -1] == SIZE


def opencv():
    import cv2
    import numpy as np

    image = np.full((2000, 2000), 9, np.uint8)
    return lambda: cv2.GaussianBlur(image, (31, 31), 0)[-1, -1] == 9


def rayon():
    from blake3 import blake3

    data = bytes(64 << 20)
    digest = blake3(data).digest()
    hasher = blake3(max_threads=blake3.AUTO)

    def work():
        hasher.reset()
        return hasher.update(data).digest() == digest

    return work


def polars():
    import polars

    numbers = polars.int_range(3_000_000, eager=True) * 7919 % 3_000_000
    return lambda: numbers.sort()[-1] == 2_999_999


def in_workers(work):
    # A worker waits only 10 ms for the next, so nothing else may run between the forks.
    gc.disable()
    reader, writer = os.pipe()
    if not (os.fork() and os.fork()):
        os.write(writer, bytes([count_workers(work)]))
        os._exit(0)
    os.close(writer)
    assert [os.wait()[1], os.wait()[1]] == [0, 0]
    return max(os.read(reader, 2))


for argument in sys.argv[2:]:
    name, _, how = argument.partition("@")
    print(f"{argument}={(in_workers if how else count_workers)(globals()[name]())}", flush=True)
