"""training.py WORKERS: trains on a GPU from costly samples, and prints how busy it kept the GPU."""

import sys
import time

import torch
from torch.utils.data import DataLoader, Dataset


class Augmented(Dataset):
    def __len__(self):
        return 1_000_000

    def __getitem__(self, index):
        return torch.tensor([sum(k * index % 7 for k in range(100_000)) / 1e6])  # <- here


network = torch.nn.Sequential(*(torch.nn.Linear(8192, 8192, device="cuda") for _ in range(2)))
loader = DataLoader(Augmented(), 8, num_workers=int(sys.argv[1]), pin_memory=True)
start, busy, steps = None, 0, 0
for batch in loader:
    began, ended = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    began.record()
    network(batch.cuda().repeat(256, 8192)).square().mean().backward()
    ended.record()
    ended.synchronize()
    if start is None:
        start = time.perf_counter()
        continue
    busy += began.elapsed_time(ended) / 1000
    steps += 1
    if (elapsed := time.perf_counter() - start) > 8:
        break
print(f"elapsed={elapsed / steps:.5f} busy={busy / elapsed:.2f}")
