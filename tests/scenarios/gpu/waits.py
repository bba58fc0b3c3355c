"""waits.py torch|cupy|numba [STATEMENT]: keeps GPU n busy, and waits for it after each kernel."""

import ctypes  # noqa: F401 (for the statement)
import sys
import time

n = 0
if sys.argv[1] == "torch":
    import torch

    torch.cuda.set_device(n)
    matrix = torch.rand(8192, 8192, device="cuda")

    def step():
        return (matrix @ matrix).sum().item()  # <- here

elif sys.argv[1] == "cupy":
    import cupy

    cupy.cuda.Device(n).use()
    matrix = cupy.ones((8192, 8192), "f")

    def step():
        return float((matrix @ matrix).sum())  # <- here

else:
    import numba.cuda

    numba.cuda.select_device(n)
    values = numba.cuda.device_array(1024)

    @numba.cuda.jit
    def settle(values):
        value = 1.0
        for _ in range(2_000_000):
            value = 0.5 * value + 1
        values[numba.cuda.grid(1)] = value

    def step():
        settle[256, 4](values)
        numba.cuda.synchronize()  # <- here


exec(sys.argv[2] if sys.argv[2:] else "")
step()
start, cpu, steps = time.perf_counter(), time.process_time(), 0
while time.perf_counter() < start + 4:
    step()
    steps += 1
elapsed = time.perf_counter() - start
print(f"elapsed={elapsed / steps:.5f} cpus={(time.process_time() - cpu) / elapsed:.2f}")
