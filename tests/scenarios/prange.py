"""A Numba prange loop; PARALLEL=0 compiles it with parallel=False, so it runs serially."""

import os
import time

import numba
import numpy as np

STEPS = int(os.environ.get("STEPS", "120"))


@numba.njit(parallel=os.environ.get("PARALLEL", "1") == "1")
def jitter(image):
    for row in numba.prange(image.shape[0]):
        for column in range(image.shape[1]):
            image[row, column] = np.sin(image[row, column]) + 0.5


image = np.ones((2000, 2000))
jitter(image)
start = time.perf_counter()
for _ in range(STEPS):
    jitter(image)
print(f"elapsed={time.perf_counter() - start:.3f} checksum={image.mean():.6f}")
