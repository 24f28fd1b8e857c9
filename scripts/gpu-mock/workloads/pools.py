"""Private pools: those of CUDA graphs, and MemPool."""

from __future__ import annotations

import torch
from recorder import Recorder
from torch import Tensor, nn, optim

from .common import get_batch, loss_of, on_gpu, raw
from .models import MLP


def capture(
    model: nn.Module, optimizer: optim.Optimizer, x: Tensor, y: Tensor
) -> tuple[torch.cuda.CUDAGraph, Tensor]:
    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(2):
            optimizer.zero_grad()
            loss_of(model, x, y, autocast=False).backward()
            optimizer.step()
    optimizer.zero_grad()

    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        loss = loss_of(model, x, y, autocast=False)
        loss.backward()
        optimizer.step()
    return graph, loss.detach()


def graphed(recorder: Recorder, drops: bool = False) -> None:
    recorder.start()
    model = on_gpu(MLP)
    optimizer = optim.AdamW(model.parameters(), capturable=True)
    x, y = get_batch(model, 4096)
    graph, loss = capture(model, optimizer, x, y)
    recorder.mark("captured")
    for step in range(4):
        x.copy_(get_batch(model, 4096)[0])
        graph.replay()
        recorder.mark(f"step {step}")
    if drops:
        optimizer.zero_grad()
        del graph, loss
        torch.cuda.empty_cache()
    recorder.save()


def pooled(recorder: Recorder, **options: bool) -> None:
    recorder.start()
    pool = torch.cuda.MemPool(**options)
    model = on_gpu(MLP)
    for step in range(4):
        with torch.cuda.use_mem_pool(pool):
            scratch = [raw(300), raw(3), raw(5.5)]
            del scratch
            _kept = [raw(100 + step), raw(2), raw(0.3)]
        loss_of(model, *get_batch(model, 2048)).backward()
        recorder.mark(f"step {step}")
    recorder.save()
