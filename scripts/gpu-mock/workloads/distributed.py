"""One rank of four, on a process group that sends nothing.

The imports are inside the functions, as older releases lack them.
"""

from __future__ import annotations

import torch
from recorder import Recorder, tensors_of
from torch import nn

from .common import get_batch, loss_of, on_gpu
from .models import GPT

STEPS = 5


def replicated(model: nn.Module) -> nn.Module:
    from torch.distributed.algorithms.ddp_comm_hooks.debugging_hooks import noop_hook

    # Otherwise DDP rebuilds its buckets from indices that it reads back from the device.
    wrapped = nn.parallel.DistributedDataParallel(
        model, init_sync=False, find_unused_parameters=True
    )
    wrapped.register_comm_hook(None, noop_hook)  # The fake group's all_reduce returns nothing.
    return wrapped


def sharded(model: nn.Module) -> nn.Module:
    from torch.distributed.fsdp import fully_shard

    for part in (*model.blocks, model):
        fully_shard(part)
    return model


def distributed(recorder: Recorder, how: str) -> None:
    from torch.testing._internal.distributed.fake_pg import FakeStore

    torch.distributed.init_process_group("fake", rank=0, world_size=4, store=FakeStore())
    recorder.start()
    inner = on_gpu(GPT, layers=2)
    model = replicated(inner) if how == "ddp" else sharded(inner)
    optimizer = torch.optim.AdamW(model.parameters())
    for step in range(STEPS):
        optimizer.zero_grad()
        loss_of(model, *get_batch(inner, 4, 512)).backward()
        optimizer.step()
        recorder.mark(f"step {step}", tensors_of(model, optimizer) if step == STEPS - 1 else None)
    recorder.save()
