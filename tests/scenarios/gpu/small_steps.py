"""small_steps.py [graph]: trains a network so small that the GPU waits for each launch."""

import sys
import time

import torch

network = torch.nn.Sequential(*(torch.nn.Linear(64, 64, device="cuda") for _ in range(8)))
optimizer = torch.optim.SGD(network.parameters(), 0.01)
batch = torch.rand(32, 64, device="cuda")


def step():
    optimizer.zero_grad()
    network(batch).square().mean().backward()  # <- here
    optimizer.step()


if sys.argv[1:]:
    with torch.cuda.stream(torch.cuda.Stream()):
        step()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    step = graph.replay
start, steps = time.perf_counter(), 0
while time.perf_counter() < start + 5:
    step()
    torch.cuda.synchronize()
    steps += 1
print(f"elapsed={(time.perf_counter() - start) / steps:.6f}")
