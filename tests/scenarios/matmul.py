"""Dense PyTorch work that scales with its intra-op threads."""

import os
import time

import torch

STEPS = int(os.environ.get("STEPS", "120"))

matrix = torch.full((1024, 1024), 0.5)
matrix @ matrix
start = time.perf_counter()
total = sum(float((matrix @ matrix)[0, 0]) for _ in range(STEPS))
print(f"elapsed={time.perf_counter() - start:.3f} checksum={total:.0f}")
