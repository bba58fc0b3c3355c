"""PyTorch trains a small network, fed by a DataLoader with a worker."""

import os
import time

import torch
from torch.utils.data import DataLoader, TensorDataset

STEPS = int(os.environ.get("STEPS", "60"))

torch.manual_seed(1)
inputs = torch.randn(1024, 512)
samples = TensorDataset(inputs, (inputs[:, 0] > 0).long())
network = torch.nn.Sequential(
    torch.nn.Linear(512, 1024),
    torch.nn.ReLU(),
    torch.nn.Linear(1024, 1024),
    torch.nn.ReLU(),
    torch.nn.Linear(1024, 2),
)

if __name__ == "__main__":
    order = [index % len(samples) for index in range(STEPS * 256)]
    start = time.perf_counter()
    for batch, labels in DataLoader(samples, 256, sampler=order, num_workers=1):
        network.zero_grad()
        loss = torch.nn.functional.cross_entropy(network(batch), labels)
        loss.backward()
        with torch.no_grad():
            for weights in network.parameters():
                weights -= 0.05 * weights.grad
    print(f"elapsed={time.perf_counter() - start:.3f} checksum={loss.item():.2f}")
