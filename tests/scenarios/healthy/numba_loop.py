"""A fine-grained OpenMP loop, from Numba."""

import numba
import numpy as np
from timed import timed

numba.config.THREADING_LAYER = "omp"


@numba.njit(parallel=True)
def relax(values):
    for index in numba.prange(values.size):
        values[index] = np.sqrt(values[index] + 1)


values = np.ones(50_000)
relax(values)


def work(steps):
    for _ in range(steps):
        relax(values)
    return f"{values.mean():.6f}"


timed(work, 30_000)
