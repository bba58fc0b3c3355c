"""OpenMP loops alternate with threaded BLAS calls; each pool spins while the other works."""

import os
import time

import numba
import numpy as np

STEPS = int(os.environ.get("STEPS", "1500"))

numba.config.THREADING_LAYER = "omp"


@numba.njit(parallel=True)
def squash(matrix):
    for row in numba.prange(matrix.shape[0]):
        for column in range(matrix.shape[1]):
            matrix[row, column] = 1.0 / (1.0 + matrix[row, column])


matrix = np.ones((200, 200))
squash(matrix)
start = time.perf_counter()
for _ in range(STEPS):
    matrix = matrix @ matrix
    squash(matrix)
print(f"elapsed={time.perf_counter() - start:.3f} checksum={matrix.mean():.6f}")
