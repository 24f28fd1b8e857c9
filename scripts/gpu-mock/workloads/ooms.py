"""Ways to run out of a device of 4 GiB. A tensor that gets no name is freed at once."""

from __future__ import annotations

import torch
from recorder import Recorder

from job import MIB

from .common import get_batch, loss_of, on_gpu, raw
from .models import GPT, MLP


def request(recorder: Recorder, mib: float) -> None:
    """The request that is to fail. Under other settings it may succeed."""
    _granted = raw(mib)
    recorder.save()


def huge(recorder: Recorder) -> None:
    recorder.start()
    _model = on_gpu(MLP)
    request(recorder, 30000)


def holes(recorder: Recorder) -> None:
    recorder.start()
    raw(3000)
    pieces = [raw(100) for _ in range(30)]
    del pieces[::2]
    request(recorder, 1500)


def small_request(recorder: Recorder) -> None:
    """Gigabytes are free in the large pool, but the driver has no 2 MiB left for the small one."""
    recorder.start()
    raw(torch.cuda.mem_get_info()[0] // MIB)
    _pin = raw(30)
    request(recorder, 0.5)


def split_limit(recorder: Recorder) -> None:
    """Each cached segment is pinned by a block of half its size."""
    recorder.start()
    pieces = [raw(120) for _ in range(30)]
    del pieces
    _pins = [raw(61) for _ in range(30)]
    request(recorder, 500)


def free_on_side_stream(recorder: Recorder) -> None:
    recorder.start()
    with torch.cuda.stream(torch.cuda.Stream()):
        raw(3000)
        _pin = raw(8)
    request(recorder, 2000)


def free_on_main_stream(recorder: Recorder) -> None:
    recorder.start()
    raw(3000)
    _pin = raw(8)
    with torch.cuda.stream(torch.cuda.Stream()):
        request(recorder, 2000)


def free_in_graph_pool(recorder: Recorder) -> None:
    recorder.start()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        _result = raw(2600).sum(dtype=torch.uint8)
    request(recorder, 2000)


def free_in_mem_pool(recorder: Recorder) -> None:
    recorder.start()
    pool = torch.cuda.MemPool()
    with torch.cuda.use_mem_pool(pool):
        raw(2600)
    request(recorder, 2000)


def inside_mem_pool(recorder: Recorder) -> None:
    """The request is the pool's, and the free memory is the default pool's, on the same stream."""
    recorder.start()
    raw(3000)
    _pin = raw(8)
    pool = torch.cuda.MemPool()
    with torch.cuda.use_mem_pool(pool):
        request(recorder, 2000)


def inside_capture(recorder: Recorder) -> None:
    """Cached segments cannot go back to the driver during a capture, even the capture's own."""
    recorder.start()
    with torch.cuda.graph(torch.cuda.CUDAGraph()):
        pieces = [raw(1200), raw(1300)]
        del pieces
        request(recorder, 2000)


def retries(recorder: Recorder) -> None:
    """The batch is halved until it fits."""
    recorder.start()
    model = on_gpu(GPT, layers=2)
    optimizer = torch.optim.AdamW(model.parameters())
    batch, steps = 64, 0
    while steps < 4:
        try:
            optimizer.zero_grad()
            loss_of(model, *get_batch(model, batch, 512)).backward()
            optimizer.step()
            steps += 1
        except torch.cuda.OutOfMemoryError:
            batch //= 2
    recorder.save()
