"""Jobs that torch.profiler watches too. Each leaves its trace beside the snapshot."""

from __future__ import annotations

import torch
from recorder import Recorder
from torch.profiler import ProfilerActivity, kineto_available, profile, schedule

from .common import get_batch, loss_of, on_gpu
from .models import GPT, MLP


def export(recorder: Recorder, trace: profile) -> None:
    """A build without Kineto writes a bare list of operators, which says nothing of memory."""
    if kineto_available():
        trace.export_chrome_trace(str(recorder.path("trace.json.gz")))


def profiled(recorder: Recorder) -> None:
    recorder.start()
    model = on_gpu(MLP)
    optimizer = torch.optim.AdamW(model.parameters())
    steps = schedule(wait=0, warmup=0, active=9)
    with profile(activities=[ProfilerActivity.CPU], profile_memory=True, schedule=steps) as trace:
        for step in range(5):
            optimizer.zero_grad()
            loss_of(model, *get_batch(model, 2048)).backward()
            optimizer.step()
            trace.step()
            recorder.mark(f"step {step}")
    export(recorder, trace)
    recorder.save()


def layers_traced(recorder: Recorder) -> None:
    """One forward pass, whose layers can look like steps in a trace without Python stacks."""
    recorder.start()
    model = on_gpu(GPT, layers=10, is_fused=False)
    with profile(activities=[ProfilerActivity.CPU], profile_memory=True) as trace:
        _logits = model(get_batch(model, 4, 512)[0])
    export(recorder, trace)
    recorder.save()
