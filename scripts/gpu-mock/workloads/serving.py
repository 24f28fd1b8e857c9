"""Inference with KV caches."""

from __future__ import annotations

import torch
from recorder import Recorder

from .common import get_batch, on_gpu, varied
from .models import GPT, GrowingCache

IN_FLIGHT = 3


def serve(
    recorder: Recorder,
    requests: int = 10,
    tokens: int = 3,
    keeps: bool = False,
    window_step: int | None = None,
) -> None:
    """Several requests at once. Each has a cache, which goes with its answer unless `keeps`."""
    torch.set_grad_enabled(False)
    recorder.start()
    model = on_gpu(GPT, width=2048, layers=2, vocabulary=32000).half()
    running, sessions = [], []
    lengths, batches = varied(requests, 100, 3000, 2), varied(requests, 1, 8, 3)
    for step, (length, batch) in enumerate(zip(lengths, batches)):
        running.append((batch, GrowingCache()))
        model(get_batch(model, batch, length)[0], running[-1][1])
        if step == window_step:
            recorder.begin_window()
        for _ in range(tokens):
            for batch, cache in running[-2:]:
                model(get_batch(model, batch, 1)[0], cache).argmax(-1).cpu()
        if len(running) >= IN_FLIGHT:
            if keeps:
                sessions.append(running[0])
            del running[0]
        recorder.mark(f"step {step}")
    recorder.save()


def generate(recorder: Recorder, lengths: list[int]) -> None:
    """One conversation after another. The cache grows with each token and is then dropped."""
    torch.set_grad_enabled(False)
    recorder.start()
    model = on_gpu(GPT, layers=2, vocabulary=32000).half()
    for step, length in enumerate(lengths):
        cache = GrowingCache()
        model(get_batch(model, 4, 256)[0], cache)
        for _ in range(length):
            model(get_batch(model, 4, 1)[0], cache).argmax(-1).cpu()
        recorder.mark(f"step {step}")
    recorder.save()
