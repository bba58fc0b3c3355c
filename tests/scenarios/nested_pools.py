"""One worker process per CPU, each running a BLAS pool sized for every CPU."""

import multiprocessing
import os
import time

import numpy as np

TASKS = int(os.environ.get("TASKS", "16"))


def solve(seed):
    matrix = np.random.default_rng(seed).random((300, 300)) + 300 * np.eye(300)
    return sum(np.linalg.inv(matrix).trace() for _ in range(20))


if __name__ == "__main__":
    context = multiprocessing.get_context(os.environ.get("START", "fork"))
    with context.Pool(len(os.sched_getaffinity(0))) as pool:
        start = time.perf_counter()
        total = sum(pool.map(solve, range(TASKS), 1))
        print(f"elapsed={time.perf_counter() - start:.3f} checksum={total:.4f}")
