"""A training script that knows nothing of memviz, for `memviz record` to run.

    python -m workloads.unchanged [OPTIONS]

Each process prints what it counted itself, on a line that begins with "truth ".
"""

from __future__ import annotations

import argparse
import contextlib
import json
import os
import sys
import time
from collections.abc import Iterable

import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, TensorDataset

from .common import loss_of, on_gpu, raw
from .models import GPT

TOO_MUCH_MIB = 1 << 20


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    option = parser.add_argument
    option("--steps", type=int, default=4)
    option("--batch", type=int, default=4)
    option("--first-batch", type=int, help="the size of the first batch alone")
    option("--fraction", type=float, help="for set_per_process_memory_fraction()")
    option("--workers", type=int, default=0, help="of the DataLoader")
    option("--start-method", help="of the DataLoader's workers, and of --processes")
    option("--processes", type=int, help="train in this many children")
    option("--leaks", action="store_true", help="keep a tensor of each step")
    option("--resets-peaks", action="store_true", help="after each step")
    option("--caught-ooms", type=int, default=0)
    option("--own-dump", help="record, dump to this file and stop recording, after the first step")
    option("--compiles", action="store_true", help="the optimizer's step")
    option("--failing-rank", type=int, help="runs out of memory while the others wait for it")
    option("--waits", action="store_true", help="for a signal, after the last step")
    return parser.parse_args()


def weigh(tensors: Iterable[Tensor | None]) -> int:
    return sum(each.nbytes for each in tensors if each is not None and each.is_cuda)


def batches(options: argparse.Namespace) -> Iterable[list[Tensor]]:
    sizes = [options.first_batch or options.batch] + [options.batch] * (options.steps - 1)
    loader: Iterable[list[Tensor]] = DataLoader(
        TensorDataset(torch.zeros(max(sizes), 512, dtype=torch.long)),
        batch_sampler=[list(range(size)) for size in sizes],
        num_workers=options.workers,
        multiprocessing_context=options.start_method if options.workers else None,
    )
    return loader


def print_truth(model: nn.Module, optimizer: torch.optim.Optimizer, peak: int) -> None:
    truth = {
        "pid": os.getpid(),
        "peak": peak,
        "parameters": weigh((*model.parameters(), *model.buffers())),
        "gradients": weigh(each.grad for each in model.parameters()),
        "optimizer_state": weigh(v for state in optimizer.state.values() for v in state.values()),
    }
    sys.stdout.write(f"truth {json.dumps(truth)}\n")
    sys.stdout.flush()


def train(rank: int, options: argparse.Namespace) -> None:
    if options.own_dump:
        torch.cuda.memory._record_memory_history(max_entries=10)
    if options.fraction:
        torch.cuda.set_per_process_memory_fraction(options.fraction)
    model = on_gpu(GPT, layers=2)
    optimizer = torch.optim.AdamW(model.parameters())
    update = torch.compile(optimizer.step, backend="eager") if options.compiles else optimizer.step
    for _ in range(options.caught_ooms):
        with contextlib.suppress(torch.cuda.OutOfMemoryError):
            raw(TOO_MUCH_MIB)

    peak, kept = 0, []
    for step, (tokens,) in enumerate(batches(options)):
        optimizer.zero_grad()
        loss_of(model, tokens.cuda(), tokens.cuda()).backward()
        update()
        if options.leaks:
            kept.append(raw(64))
        peak = max(peak, torch.cuda.max_memory_allocated())
        if options.resets_peaks:
            torch.cuda.reset_peak_memory_stats()
        if options.own_dump and step == 0:
            torch.cuda.memory._dump_snapshot(options.own_dump)
            torch.cuda.memory._record_memory_history(None)

    print_truth(model, optimizer, peak)
    if torch.distributed.is_initialized():
        torch.distributed.barrier()
    if rank == options.failing_rank:
        raw(TOO_MUCH_MIB)
    while options.waits or options.failing_rank is not None:
        time.sleep(1)


def main() -> None:
    options = parse_arguments()
    if options.processes:
        torch.multiprocessing.start_processes(
            train, (options,), options.processes, start_method=options.start_method
        )
    elif "RANK" in os.environ:
        torch.distributed.init_process_group("gloo")
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
        train(torch.distributed.get_rank(), options)
        torch.distributed.destroy_process_group()
    else:
        train(0, options)


if __name__ == "__main__":
    main()
