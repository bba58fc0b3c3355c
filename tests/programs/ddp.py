"""Data-parallel training for torchrun: each rank has a DataLoader with two workers."""

import torch
import torch.distributed as dist

dist.init_process_group("gloo")
torch.manual_seed(0)
data = torch.utils.data.TensorDataset(torch.randn(512, 32), torch.randn(512, 1))
loader = torch.utils.data.DataLoader(
    data,
    batch_size=16,
    sampler=torch.utils.data.DistributedSampler(data),
    num_workers=2,
    multiprocessing_context="fork",
)
weights = torch.zeros(32, 1, requires_grad=True)
for inputs, targets in loader:
    (gradient,) = torch.autograd.grad((inputs @ weights - targets).square().mean(), weights)
    dist.all_reduce(gradient)
    weights.data -= 0.01 * gradient
print(f"checksum={weights.sum().item():.6f}\n", end="", flush=True)
dist.destroy_process_group()
