"""Python threads that wait for I/O, and so hardly need the interpreter's lock."""

import os
import time
from concurrent.futures import ThreadPoolExecutor

STEPS = int(os.environ.get("STEPS", "800"))


def fetch(item):
    time.sleep(0.01)
    return sum(range(item * 10))


start = time.perf_counter()
with ThreadPoolExecutor(8) as pool:
    total = sum(pool.map(fetch, range(STEPS)))
print(f"elapsed={time.perf_counter() - start:.3f} checksum={total}")
