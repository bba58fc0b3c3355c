"""A plain Python loop, beside a NumPy that a site-wide setting holds to one thread."""

import os
import time


STEPS = int(os.environ.get("STEPS", "20000000"))

os.environ["OMP_NUM_THREADS"] = "1"

import numpy as np  # noqa: E402

start = time.perf_counter()
total = np.int64(sum(k * k % 7 for k in range(STEPS)))
print(f"elapsed={time.perf_counter() - start:.3f} checksum={total}")
