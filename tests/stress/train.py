"""Train a small model until there is a file named `stop`, and print a line of JSON for each epoch.

Each epoch forks its DataLoader workers anew, starts a thread and sets a mask and a thread count,
so that anything kept for each of these would grow. It pauses between epochs to stay light.
"""

import itertools
import json
import os
import threading
import time

import torch

WORKERS = 2


def main():
    torch.manual_seed(0)
    inputs = torch.randn(2048, 64)
    data = torch.utils.data.TensorDataset(inputs, inputs.sin().sum(1, keepdim=True))
    loader = torch.utils.data.DataLoader(data, batch_size=256, num_workers=WORKERS)
    model = torch.nn.Sequential(torch.nn.Linear(64, 64), torch.nn.ReLU(), torch.nn.Linear(64, 1))
    optimiser = torch.optim.SGD(model.parameters(), lr=0.001)
    for epoch in itertools.count():
        if os.path.exists("stop"):
            break
        torch.set_num_threads(1)
        for batch, target in loader:
            optimiser.zero_grad()
            loss = torch.nn.functional.mse_loss(model(batch), target)
            loss.backward()
            optimiser.step()
        helper = threading.Thread(target=os.sched_setaffinity, args=(0, os.sched_getaffinity(0)))
        helper.start()
        helper.join()
        print(json.dumps({"epoch": epoch, "loss": loss.item()}), flush=True)
        time.sleep(1)


if __name__ == "__main__":
    main()
