"""Jobs that run out of memory, and that can each follow the advice that they get."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.checkpoint import checkpoint

MIB = 1 << 20


@dataclass
class Attempt:
    """One run of a job. `cure` is the kind of advice that it follows, if any."""

    cure: str = ""
    progress: int = 0  # Layers, passes and optimizer steps that it has got through.

    def batch(self, size: int) -> int:
        return size // 2 if self.cure == "batch" else size

    def build(self, make: Callable[[], nn.Module]) -> nn.Module:
        if self.cure == "weights":
            torch.set_default_dtype(torch.bfloat16)
        with torch.device("cuda"):
            return make()


class Mixing(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(512)
        self.tokens = nn.Linear(256, 256)
        self.up, self.down = nn.Linear(512, 2048), nn.Linear(2048, 512)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        x = x + self.tokens(self.norm(x).transpose(1, 2)).transpose(1, 2)
        return x + self.down(F.gelu(self.up(self.norm(x))))


class Residual(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.first, self.second = (nn.Conv2d(64, 64, 3, padding=1) for _ in range(2))
        self.norm = nn.GroupNorm(8, 64)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        hidden = F.silu(self.norm(self.first(x)))
        return x + self.second(hidden)


class Layered(nn.Module):
    def __init__(
        self, attempt: Attempt, first: nn.Module, layers: Iterable[nn.Module], last: nn.Module
    ) -> None:
        super().__init__()
        self.attempt = attempt
        self.first, self.layers, self.last = first, nn.ModuleList(layers), last

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        x = self.first(x)
        for layer in self.layers:
            if self.attempt.cure == "checkpointing":
                x = checkpoint(layer, x, use_reentrant=False)
            else:
                x = layer(x)
            self.attempt.progress += 1
        return self.last(x)


def mixer(attempt: Attempt, count: int = 10) -> nn.Module:
    layers = (Mixing() for _ in range(count))
    return attempt.build(lambda: Layered(attempt, nn.Linear(768, 512), layers, nn.Linear(512, 10)))


def encoder(attempt: Attempt, count: int = 6, words: int = 16384) -> nn.Module:
    layers = (nn.TransformerEncoderLayer(512, 8, batch_first=True) for _ in range(count))
    return attempt.build(
        lambda: Layered(attempt, nn.Embedding(words, 512), layers, nn.Linear(512, words))
    )


def floats(*shape: int) -> torch.Tensor:
    return torch.empty(*shape, device="cuda")


def tokens(*shape: int) -> torch.Tensor:
    return torch.zeros(*shape, dtype=torch.long, device="cuda")


def train(
    attempt: Attempt, model: nn.Module, batches: Iterable[torch.Tensor], autocast: bool = False
) -> None:
    optimizer = torch.optim.Adam(model.parameters(), fused=attempt.cure == "optimizer" or None)
    for batch in batches:
        with torch.autocast("cuda", torch.bfloat16, enabled=autocast):
            loss = model(batch).float().logsumexp(-1).mean()
        attempt.progress += 1
        loss.backward()
        attempt.progress += 1
        optimizer.step()
        optimizer.zero_grad()
        attempt.progress += 1


def deep_model(attempt: Attempt) -> None:
    train(attempt, mixer(attempt), (floats(attempt.batch(64), 256, 768) for _ in range(4)))


def large_vocabulary(attempt: Attempt) -> None:
    train(attempt, encoder(attempt), (tokens(attempt.batch(16), 512) for _ in range(4)), True)


def large_images(attempt: Attempt) -> None:
    layers = (Residual() for _ in range(8))
    model = attempt.build(
        lambda: Layered(attempt, nn.Conv2d(3, 64, 1), layers, nn.Conv2d(64, 3, 1))
    )
    train(attempt, model, (floats(attempt.batch(16), 3, 192, 192) for _ in range(4)))


def wide_model(attempt: Attempt) -> None:
    model = attempt.build(lambda: nn.Sequential(*(nn.Linear(4096, 4096) for _ in range(8))))
    train(attempt, model, (floats(attempt.batch(64), 4096) for _ in range(4)))


def ragged_batches(attempt: Attempt) -> None:
    generator = random.Random(5)
    lengths = [generator.randint(200, 900) for _ in range(14)]
    train(attempt, encoder(attempt), (tokens(attempt.batch(12), n) for n in lengths), True)


def kept_batches(attempt: Attempt) -> None:
    kept = []

    def load() -> torch.Tensor:
        batch = floats(attempt.batch(32), 256, 768)
        if attempt.cure != "leak":
            kept.append(batch * 2)
        return batch

    train(attempt, mixer(attempt, 3), (load() for _ in range(80)))


def held_logits(attempt: Attempt) -> None:
    torch.set_grad_enabled(False)
    model = encoder(attempt, 2, 50_000).eval()
    for _ in range(5):
        logits = model(tokens(attempt.batch(16), 512))
        logits.argmax(-1).cpu()
        attempt.progress += 1
        if attempt.cure == "stale":
            del logits


def evaluation_with_graph(attempt: Attempt) -> None:
    model = mixer(attempt).eval()
    for size in 16, 16, 16, 16, 64, 64:
        with torch.set_grad_enabled(attempt.cure != "no_grad"):
            model(floats(attempt.batch(size), 256, 768)).argmax(-1).cpu()


def side_stream(attempt: Attempt) -> None:
    stream = torch.cuda.current_stream() if attempt.cure == "streams" else torch.cuda.Stream()
    with torch.cuda.stream(stream):
        floats(600 * MIB)
        result = floats(3 * MIB)
    floats(400 * MIB)
    attempt.progress += 1
    del result


def graph_capture(attempt: Attempt) -> None:
    floats(700 * MIB)
    if attempt.cure == "pools":
        torch.cuda.empty_cache()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.stream(torch.cuda.Stream()):
        graph.capture_begin()
        floats(400 * MIB)
        graph.capture_end()
    attempt.progress += 1


# Each with its device's size, in MiB.
JOBS: dict[Callable[[Attempt], None], int] = {
    deep_model: 3000,
    large_vocabulary: 2400,
    large_images: 3500,
    wide_model: 2300,
    ragged_batches: 4200,
    kept_batches: 2000,
    held_logits: 3000,
    evaluation_with_graph: 3000,
    side_stream: 3600,
    graph_capture: 3600,
}
