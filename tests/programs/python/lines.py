"""Each comment names the events that its line causes, in the order of the file."""

import os
import sys

sys.path.insert(0, os.path.join(os.path.dirname(__file__), "site-packages"))
import framework


def steps():
    framework.pin()  # set_affinity
    yield
    framework.pin_without_the_gil()  # set_affinity


for _ in steps():
    pass
framework.deep(100)  # set_affinity
framework.pin_in_a_thread()  # thread_start
os.environ["OMP_NUM_THREADS"] = "1"  # set_variable
if os.fork() == 0:  # process_start
    framework.pin()  # set_affinity
    os._exit(0)
os.wait()
