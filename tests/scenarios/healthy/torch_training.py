"""PyTorch trains a small network, fed by a DataLoader with a worker."""

import itertools

import torch
from torch.utils.data import DataLoader, TensorDataset
from timed import timed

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


def work(steps):
    for batch, labels in itertools.islice(batches, steps):
        network.zero_grad()
        loss = torch.nn.functional.cross_entropy(network(batch), labels)
        loss.backward()
        with torch.no_grad():
            for weights in network.parameters():
                weights -= 0.05 * weights.grad
    return f"{loss.item():.2f}"


if __name__ == "__main__":
    order = itertools.cycle(range(len(samples)))
    batches = iter(DataLoader(samples, 256, sampler=order, num_workers=1))
    timed(work, 60)
