"""Threaded LAPACK calls; run it under a cgroup CPU quota smaller than the mask."""

import os
import time

import numpy as np

STEPS = int(os.environ.get("STEPS", "400"))

matrix = np.random.default_rng(1).random((300, 300)) + 300 * np.eye(300)
start = time.perf_counter()
total = sum(np.linalg.inv(matrix).trace() for _ in range(STEPS))
print(f"elapsed={time.perf_counter() - start:.3f} checksum={total:.4f}")
