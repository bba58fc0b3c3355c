"""A plain Python loop, beside a NumPy that a site-wide setting holds to one thread."""

import os
from timed import timed

os.environ["OMP_NUM_THREADS"] = "1"

import numpy as np  # noqa: E402


def work(steps):
    return np.int64(sum(k * k % 7 for k in range(steps)))


timed(work, 20_000_000)
