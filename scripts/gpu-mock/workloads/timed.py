"""Trains for long enough to fill a log of a million events, and prints what that cost as JSON."""

from __future__ import annotations

import atexit
import json
import resource
import time

import torch

from .common import get_batch, loss_of, on_gpu
from .models import GPT

STEPS = 400
costs: dict[str, float] = {}


def note_costs(moment: str) -> None:
    costs[f"{moment}_seconds"] = time.process_time()
    costs[f"{moment}_mib"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def print_costs() -> None:
    note_costs("dumped")
    print("truth", json.dumps(costs))


def main() -> None:
    atexit.register(print_costs)  # Before CUDA starts, so that it runs after the last dump.
    model = on_gpu(GPT, layers=16)
    optimizer = torch.optim.AdamW(model.parameters())
    for step in range(STEPS + 1):
        if step == 1:
            note_costs("warm")
        optimizer.zero_grad()
        loss_of(model, *get_batch(model, 2, 256)).backward()
        optimizer.step()
    note_costs("trained")
    costs["steps"] = STEPS
    costs["events"] = 3 * torch.cuda.memory_stats()["allocation.all.allocated"] / (STEPS + 1)


if __name__ == "__main__":
    main()
