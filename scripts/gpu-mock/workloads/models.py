"""Ordinary small models. Their values are never computed, so their widths cost nothing."""

from __future__ import annotations

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

HEAD_WIDTH = 64
MLP_WIDTH = 2500


class GrowingCache:
    """Keys and values, regrown with torch.cat at each token."""

    def __init__(self) -> None:
        self.layers: dict[nn.Module, tuple[Tensor, Tensor]] = {}

    def update(self, layer: nn.Module, k: Tensor, v: Tensor) -> tuple[Tensor, Tensor]:
        old_k, old_v = self.layers.get(layer, (k[:, :, :0], v[:, :, :0]))
        self.layers[layer] = torch.cat([old_k, k], 2), torch.cat([old_v, v], 2)
        return self.layers[layer]


class Attention(nn.Module):
    def __init__(self, width: int, is_fused: bool) -> None:
        super().__init__()
        self.is_fused = is_fused
        self.qkv = nn.Linear(width, 3 * width)
        self.out = nn.Linear(width, width)

    def forward(self, x: Tensor, past: GrowingCache | None) -> Tensor:
        batch, length, width = x.shape
        q, k, v = self.qkv(x).view(batch, length, 3, -1, HEAD_WIDTH).permute(2, 0, 3, 1, 4)
        if past is not None:
            k, v = past.update(self, k, v)
        if self.is_fused:
            y = F.scaled_dot_product_attention(q, k, v, is_causal=length > 1)
        else:
            y = (q @ k.transpose(-1, -2) / HEAD_WIDTH**0.5).softmax(-1) @ v
        return self.out(y.transpose(1, 2).reshape(batch, length, width))


class Block(nn.Module):
    def __init__(self, width: int, is_fused: bool) -> None:
        super().__init__()
        self.norm1 = nn.LayerNorm(width)
        self.norm2 = nn.LayerNorm(width)
        self.attention = Attention(width, is_fused)
        self.up = nn.Linear(width, 4 * width)
        self.down = nn.Linear(4 * width, width)

    def forward(self, x: Tensor, past: GrowingCache | None = None) -> Tensor:
        x = x + self.attention(self.norm1(x), past)
        return x + self.down(F.gelu(self.up(self.norm2(x))))


class GPT(nn.Module):
    def __init__(
        self,
        width: int = 1024,
        layers: int = 3,
        vocabulary: int = 50257,
        is_fused: bool = True,
        recomputes: bool = False,
    ) -> None:
        super().__init__()
        self.recomputes = recomputes
        self.tokens = nn.Embedding(vocabulary, width)
        self.positions = nn.Embedding(4096, width)
        self.blocks = nn.ModuleList(Block(width, is_fused) for _ in range(layers))
        self.norm = nn.LayerNorm(width)
        self.head = nn.Linear(width, vocabulary, bias=False)
        self.register_buffer("position_ids", torch.arange(4096))

    def forward(self, tokens: Tensor, past: GrowingCache | None = None) -> Tensor:
        x = self.tokens(tokens) + self.positions(self.position_ids[: tokens.shape[1]])
        for block in self.blocks:
            x = checkpoint(block, x, use_reentrant=False) if self.recomputes else block(x, past)
        return self.head(self.norm(x))


class ConvNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        stages = []
        for before, after in ((3, 64), (64, 128), (128, 256), (256, 512)):
            stages += [nn.Conv2d(before, after, 3, padding=1), nn.BatchNorm2d(after)]
            stages += [nn.ReLU(inplace=True), nn.MaxPool2d(2)]
        self.stages = nn.Sequential(*stages)
        self.head = nn.Linear(512, 1000)

    def forward(self, images: Tensor) -> Tensor:
        return self.head(self.stages(images).mean((2, 3)))


class MLP(nn.Module):
    def __init__(self, width: int = MLP_WIDTH) -> None:
        super().__init__()
        self.first = nn.Linear(width, 3 * width)
        self.second = nn.Linear(3 * width, width)
        self.head = nn.Linear(width, 100)

    def forward(self, x: Tensor) -> Tensor:
        return self.head(self.second(self.first(x).relu()).relu())


class MessagePassing(nn.Module):
    """Two nested loops inside one call."""

    def __init__(self, width: int = 512) -> None:
        super().__init__()
        self.message = nn.Linear(width, width)
        self.update = nn.Linear(2 * width, width)

    def exchange(self, nodes: Tensor, edges: Tensor) -> Tensor:
        messages = self.message(nodes[edges]).relu()
        both = torch.cat([nodes, torch.zeros_like(nodes).index_add(0, edges, messages)], 1)
        return self.update(both).relu()

    def forward(self, nodes: Tensor, edges: Tensor, rounds: int = 5, hops: int = 3) -> Tensor:
        summary = nodes.mean(0)
        for _ in range(rounds):
            for _ in range(hops):
                nodes = self.exchange(nodes * summary, edges)
            summary = self.message(nodes.mean(0)).sigmoid() + summary
        return nodes.sum()
