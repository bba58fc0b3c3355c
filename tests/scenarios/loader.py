"""A PyTorch DataLoader with CPU-heavy samples, after one parallel op in the parent."""

import os
import time

import torch
from torch.utils.data import DataLoader, Dataset

WORKERS = int(os.environ.get("WORKERS", "2"))
SAMPLES = int(os.environ.get("SAMPLES", "240"))


class Augmented(Dataset):
    def __len__(self):
        return SAMPLES

    def __getitem__(self, index):
        return sum(k * index % 7 for k in range(300_000))


if __name__ == "__main__":
    weights = torch.ones(512, 512)
    (weights @ weights).relu().sum()
    start = time.perf_counter()
    total = sum(int(batch.sum()) for batch in DataLoader(Augmented(), 8, num_workers=WORKERS))
    print(f"elapsed={time.perf_counter() - start:.3f} checksum={total}")
