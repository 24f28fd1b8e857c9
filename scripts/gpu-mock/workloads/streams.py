"""Training on several streams or devices."""

from __future__ import annotations

import torch
import torch.nn.functional as F
from recorder import Recorder

from .common import get_batch, loss_of, on_gpu, varied
from .models import MLP


def streams(recorder: Recorder, window_step: int | None = None) -> None:
    """Batches arrive on one side stream, and gradients leave on another."""
    recorder.start()
    model = on_gpu(MLP)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9)
    main, upload, download = torch.cuda.current_stream(), torch.cuda.Stream(), torch.cuda.Stream()
    for step, batch in enumerate(varied(10, 1000, 9000)):
        with torch.cuda.stream(upload):
            x, y = get_batch(model, batch)
        main.wait_stream(upload)
        x.record_stream(main)
        y.record_stream(main)
        loss = loss_of(model, x, y)
        loss.backward()
        for parameter in model.parameters():
            parameter.grad.record_stream(download)
        optimizer.step()
        optimizer.zero_grad()
        recorder.mark(f"step {step}")
        if step == window_step:
            recorder.begin_window()
    recorder.save()


def two_devices(recorder: Recorder) -> None:
    recorder.start()
    first, second = on_gpu(MLP), MLP(100).to("cuda:1")
    optimizer = torch.optim.AdamW([*first.parameters(), *second.parameters()])
    for step in range(5):
        x, y = get_batch(first, 4096)
        F.cross_entropy(second(first(x).to("cuda:1")), y.to("cuda:1")).backward()
        optimizer.step()
        optimizer.zero_grad()
        recorder.mark(f"step {step}")
    recorder.save()
