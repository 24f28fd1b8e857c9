"""Allocations and frees at random, on three streams."""

from __future__ import annotations

import random
from contextlib import suppress

import torch
from recorder import Recorder

from job import MIB

from .common import raw

CALLS = 2500
MOST_LIVE = 120
# Sizes at which a rule of rounding, splitting or segment choice changes.
EDGES_MIB = (1, 2, 10, 19, 20, 64, 128)


def allocate(
    generator: random.Random, streams: list[torch.cuda.Stream], live: list[torch.Tensor]
) -> None:
    edge = generator.choice(EDGES_MIB) * MIB + generator.randint(-2000, 2000)
    size = edge if generator.random() < 0.3 else int(2 ** generator.uniform(0, 28.5))
    stream = generator.choice(streams[:1] * 3 + streams)
    with torch.cuda.stream(stream), suppress(torch.cuda.OutOfMemoryError):
        live.append(raw(size / MIB))
    if live and generator.random() < 0.15:
        live[-1].record_stream(generator.choice(streams))


def churn(recorder: Recorder, seed: int, window_step: int | None = None) -> None:
    recorder.start()
    generator = random.Random(seed)
    streams = [torch.cuda.current_stream(), torch.cuda.Stream(), torch.cuda.Stream()]
    live: list[torch.Tensor] = []
    for call in range(CALLS):
        if live and generator.random() < len(live) / MOST_LIVE:
            del live[generator.randrange(len(live))]
        else:
            allocate(generator, streams, live)
        if generator.random() < 0.002:
            torch.cuda.empty_cache()
        if call % 50 == 0:
            recorder.mark(f"op {call}")
        if call == window_step:
            recorder.begin_window()
    recorder.save()
