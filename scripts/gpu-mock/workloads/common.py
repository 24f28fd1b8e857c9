"""The steps that most workloads share."""

from __future__ import annotations

import random

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from job import MIB

from .models import GPT, MLP_WIDTH, ConvNet


def on_gpu(kind: type[nn.Module], **shape: object) -> nn.Module:
    with torch.device("cuda"):
        return kind(**shape)


def raw(mib: float) -> Tensor:
    return torch.empty(int(mib * MIB), dtype=torch.uint8, device="cuda")


def get_batch(model: nn.Module, batch: int, size: int = 0) -> tuple[Tensor, Tensor]:
    """Inputs and targets. `size` is the length of a text, or the side of an image."""
    if isinstance(model, GPT):
        tokens = torch.zeros(batch, size, dtype=torch.long)
        return tokens.cuda(), tokens.cuda()
    shape = (3, size, size) if isinstance(model, ConvNet) else (MLP_WIDTH,)
    return torch.empty(batch, *shape).cuda(), torch.zeros(batch, dtype=torch.long).cuda()


def loss_of(model: nn.Module, x: Tensor, y: Tensor, autocast: bool = True) -> Tensor:
    with torch.autocast("cuda", torch.bfloat16, enabled=autocast):
        return F.cross_entropy(model(x).flatten(0, -2), y.flatten())


def varied(count: int, low: int, high: int, seed: int = 1) -> list[int]:
    generator = random.Random(seed)
    return [generator.randint(low, high) for _ in range(count)]
