"""Threaded LAPACK calls, whose pool spins for part of the time."""

import os
import time

import numpy as np

STEPS = int(os.environ.get("STEPS", "25"))

matrix = np.random.default_rng(1).random((1000, 1000)) + 1000 * np.eye(1000)
start = time.perf_counter()
total = sum(np.linalg.inv(matrix).trace() for _ in range(STEPS))
print(f"elapsed={time.perf_counter() - start:.3f} checksum={total:.4f}")
