"""Python threads that wait for I/O, and so hardly need the interpreter's lock."""

import time
from concurrent.futures import ThreadPoolExecutor
from timed import timed


def fetch(item):
    time.sleep(0.01)
    return sum(range(item * 10))


def work(steps):
    with ThreadPoolExecutor(8) as pool:
        return sum(pool.map(fetch, range(steps)))


timed(work, 800)
