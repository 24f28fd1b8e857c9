"""An ordinary training loop, with the variations that people give it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import torch
from recorder import Recorder, tensors_of
from torch import nn, optim

from job import Record

from .common import get_batch, loss_of, on_gpu
from .models import GPT, ConvNet

OPTIMIZERS: dict[str, Callable[..., optim.Optimizer]] = {
    "adamw": optim.AdamW,
    "adamw_fused": partial(optim.AdamW, fused=True),
    "adamw_loop": partial(optim.AdamW, foreach=False),
    "sgd": partial(optim.SGD, lr=0.1, momentum=0.9),
    "rmsprop": partial(optim.RMSprop, momentum=0.9),
    "adagrad": optim.Adagrad,
}


@dataclass(frozen=True)
class Options:
    net: type[nn.Module] = GPT
    shape: Record = field(default_factory=dict)
    from_cpu: bool = False
    compile_with: str | None = None
    batch: int = 8
    sizes: Sequence[int] = (512,) * 4  # one for each step
    accumulate: int = 1
    optimizer: str = "adamw"
    clip: bool = False
    keep_grads: bool = False

    empty_cache: bool = False
    fraction: float | None = None
    switch_to: str | None = None  # the allocator's settings from halfway on

    late: int = 0  # recording starts with this step, counted from 1
    window_step: int | None = None
    annotate: bool = False
    weigh: bool = False  # the last step's tensors

    def phase(self, name: str) -> Any:
        return torch.profiler.record_function(f"## {name} ##") if self.annotate else nullcontext()


def build(options: Options) -> nn.Module:
    if options.from_cpu:
        return options.net(**options.shape).to("cuda")
    return on_gpu(options.net, **options.shape)


def update(options: Options, model: nn.Module, optimizer: optim.Optimizer, is_last: bool) -> None:
    """The last step keeps its gradients, so that they can be weighed."""
    with options.phase("optimizer"):
        if options.clip:
            nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        if not is_last:
            optimizer.zero_grad(set_to_none=not options.keep_grads)
    if options.empty_cache:
        torch.cuda.empty_cache()


def train(recorder: Recorder, **arguments: Any) -> None:
    options = Options(**arguments)
    if options.fraction:
        torch.cuda.set_per_process_memory_fraction(options.fraction)
    if not options.late:
        recorder.start()
    model = build(options)
    optimizer = OPTIMIZERS[options.optimizer](model.parameters())
    call = torch.compile(model, backend=options.compile_with) if options.compile_with else model

    for step, size in enumerate(options.sizes):
        if step + 1 == options.late:
            recorder.start()
        if options.switch_to and step == len(options.sizes) // 2:
            torch.cuda.memory._set_allocator_settings(options.switch_to)
        is_last = step == len(options.sizes) - 1
        weighs = options.weigh and is_last

        for _ in range(options.accumulate):
            x, y = get_batch(model, options.batch, size)
            with options.phase("forward"):
                loss = loss_of(call, x, y, autocast=options.net is not ConvNet)
            recorder.mark(f"forward {step}", tensors_of(model, optimizer, x, y) if weighs else None)
            if step == options.window_step:
                recorder.begin_window()
            with options.phase("backward"):
                loss.backward()
            recorder.mark(f"backward {step}")

        update(options, model, optimizer, is_last)
        recorder.mark(f"step {step}", tensors_of(model, optimizer, x, y) if weighs else None)
    recorder.save()
