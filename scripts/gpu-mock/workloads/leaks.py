"""Leaks, and what only looks like one."""

from __future__ import annotations

import gc

import torch
from recorder import Recorder
from torch import Tensor, nn

from .common import get_batch, loss_of, on_gpu, varied
from .models import GPT, MLP, MessagePassing

# The values of `how`.
LEAKS = ("loss", "graph", "sum", "cache", "rare", "cat", "cat_before_step", "cycle", "gradient")
NOT_LEAKS = ("steady", "varied", "sorted", "warmup", "queue", "collected", "evaluation")


class Cycle:
    def __init__(self, tensor: Tensor) -> None:
        self.tensor, self.owner = tensor, self


class Keeper:
    """Holds what outlives a step."""

    def __init__(self, how: str, model: nn.Module) -> None:
        self.how, self.model = how, model
        self.kept: list[Tensor] = []
        self.total: Tensor = 0
        self.outputs = torch.empty(0, 100, device="cuda")

    def add_outputs(self, x: Tensor) -> None:
        self.outputs = torch.cat([self.outputs, self.model(x).detach()])

    def after_step(self, step: int, x: Tensor, y: Tensor, loss: Tensor) -> None:
        how = self.how
        if how == "gradient":
            self.kept.append(self.model.head.weight.grad)
        elif how == "loss":
            self.kept.append(loss)
        elif how == "graph":
            self.kept.append(loss_of(self.model, x, y))
        elif how == "sum":
            self.total = self.total + loss_of(self.model, x, y)
        elif how == "cache" or (how == "rare" and step % 4 == 0) or (how == "warmup" and step < 5):
            self.kept.append(x.half())
        elif how == "queue":
            self.kept = [*self.kept[-4:], x.half()]
        elif how == "cat":
            self.add_outputs(x)
        elif how in ("cycle", "collected"):
            Cycle(x.half())
            if how == "collected" and step % 5 == 4:
                gc.collect()
        elif how == "evaluation" and step % 5 == 4:
            with torch.no_grad():
                self.kept = [self.model(x) for _ in range(3)]


def loop(recorder: Recorder, how: str, steps: int = 14, late: bool = False) -> None:
    if not late:
        recorder.start()
    gc.disable()
    model = on_gpu(MLP)
    optimizer = torch.optim.AdamW(model.parameters())
    keeper = Keeper(how, model)
    batches = varied(steps, 500, 4000) if how in ("varied", "sorted") else [2048] * steps
    for step, batch in enumerate(sorted(batches) if how == "sorted" else batches):
        if late and step == 3:
            recorder.start()
        x, y = get_batch(model, batch)
        optimizer.zero_grad()
        loss = loss_of(model, x, y)
        loss.backward()
        if how == "cat_before_step":
            keeper.add_outputs(x)
        optimizer.step()
        keeper.after_step(step, x, y, loss)
        recorder.mark(f"step {step}")
    recorder.save()


def evaluate(recorder: Recorder) -> None:
    """No optimizer, so no annotations. The losses are kept with their graphs."""
    recorder.start()
    model = on_gpu(GPT, layers=2).eval()
    losses = []
    for step in range(12):
        losses.append(loss_of(model, *get_batch(model, 2, 512)))
        recorder.mark(f"step {step}")
    recorder.save()


def train_then_evaluate(recorder: Recorder) -> None:
    """A long, steady loop, and then a short one that keeps every output."""
    recorder.start()
    model = on_gpu(MLP)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    for _ in range(60):
        optimizer.zero_grad()
        loss_of(model, *get_batch(model, 1024)).backward()
        optimizer.step()

    outputs = []
    with torch.no_grad():
        for step in range(8):
            outputs.append(model(get_batch(model, 4096)[0]))
            recorder.mark(f"step {step}")
    recorder.save()


def rounds(recorder: Recorder) -> None:
    """Runs out in the middle of its first forward pass, which is a loop."""
    recorder.start()
    model = on_gpu(MessagePassing)
    nodes = torch.empty(20_000, 512, device="cuda")
    edges = torch.zeros(80_000, dtype=torch.long, device="cuda")
    _total = model(nodes, edges)
    recorder.save()


def stale_logits(recorder: Recorder) -> None:
    """Each step's logits are still held while the next step makes its own."""
    recorder.start()
    model = on_gpu(GPT, layers=2).eval()
    with torch.no_grad():
        for step in range(5):
            logits = model(get_batch(model, 8, 1024)[0])
            logits.argmax(-1).cpu()
            recorder.mark(f"step {step}")
    recorder.save()
