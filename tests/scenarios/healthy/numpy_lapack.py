"""Threaded LAPACK calls, whose pool spins for part of the time."""

import numpy as np
from timed import timed

matrix = np.random.default_rng(1).random((1000, 1000)) + 1000 * np.eye(1000)


def work(steps):
    return f"{sum(np.linalg.inv(matrix).trace() for _ in range(steps)):.4f}"


timed(work, 25)
