"""Pure-Python work on four threads: one core in total, whatever the masks are."""

import os
import time
from concurrent.futures import ThreadPoolExecutor

STEPS = int(os.environ.get("STEPS", "12000000"))


def count_pairs(seed):
    return sum(k * seed % 7 for k in range(STEPS))


start = time.perf_counter()
with ThreadPoolExecutor(4) as pool:
    total = sum(pool.map(count_pairs, range(1, 5)))
print(f"elapsed={time.perf_counter() - start:.3f} checksum={total}")
