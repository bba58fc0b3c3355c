"""Eight threads multiply, but never two at once. Right: the BLAS keeps all its threads."""

import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

matrix = np.full((400, 400), 0.5)
pools = [ThreadPoolExecutor(1) for _ in range(8)]
start = time.perf_counter()
total = sum(pools[at % 8].submit(lambda: (matrix @ matrix)[0, 0]).result() for at in range(2000))
print(f"elapsed={time.perf_counter() - start:.3f} checksum={total:.0f}")
