"""Workers with a BLAS pool each get one batch of uneven tasks after another."""

import multiprocessing
import os
import time

import numpy as np

WORKERS = int(os.environ.get("WORKERS", len(os.sched_getaffinity(0))))


def solve(seed):
    matrix = np.random.default_rng(seed).random((300, 300)) + 300 * np.eye(300)
    return sum(np.linalg.inv(matrix).trace() for _ in range(10 + seed * 7 % 20))


with multiprocessing.get_context("fork").Pool(WORKERS) as pool:
    start = time.perf_counter()
    total = sum(sum(pool.map(solve, range(2 * WORKERS), 1)) for _ in range(8))
    print(f"elapsed={time.perf_counter() - start:.3f} checksum={total:.4f}")
