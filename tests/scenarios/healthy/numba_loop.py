"""A fine-grained OpenMP loop, from Numba."""

import os
import time

import numba
import numpy as np

STEPS = int(os.environ.get("STEPS", "30000"))

numba.config.THREADING_LAYER = "omp"


@numba.njit(parallel=True)
def relax(values):
    for index in numba.prange(values.size):
        values[index] = np.sqrt(values[index] + 1)


values = np.ones(50_000)
relax(values)
start = time.perf_counter()
for _ in range(STEPS):
    relax(values)
print(f"elapsed={time.perf_counter() - start:.3f} checksum={values.mean():.6f}")
