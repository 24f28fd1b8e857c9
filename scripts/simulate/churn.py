"""Random allocations and frees, which reach the corners of the allocator."""

from __future__ import annotations

import random
from contextlib import suppress
from dataclasses import dataclass

from .allocator import DeviceAllocator, OutOfMemoryError
from .blocks import Block
from .machine import Machine
from .recording import DEFAULT_POOL, Frames, Recorder
from .sizes import KIB, MIB, Settings
from .stacks import StackTable, library, user

STREAMS = (0, 0x55D0_C3A1_7E40, 0x7F31_0000_0010)
POOLS = (DEFAULT_POOL, (1, 0), (0, 2))
# Sizes at which a rule of rounding, splitting or segment choice changes.
EDGES = (512, 4 * KIB, MIB, 2 * MIB, 9 * MIB, 10 * MIB, 19 * MIB, 20 * MIB, 24 * MIB)
NEAR_EDGE = (-512, -32, -31, -1, 0, 1, 512)


@dataclass(frozen=True)
class ChurnOptions:
    seed: int = 0
    calls: int = 500
    settings: Settings = Settings()
    devices: int = 1
    host: bool = False
    streams: int = 1  # with more than one, some frees have to wait
    pools: int = 1
    empties_cache: bool = True
    max_entries: int | None = None
    record_from_call: int = 0


class Churn(Machine):
    def __init__(self, options: ChurnOptions) -> None:
        recorder = Recorder(options.seed, options.max_entries)
        super().__init__(recorder, options.settings, options.devices, options.host)
        self.options = options
        self._random = random.Random(options.seed)
        self._stacks = StackTable()
        self._live: dict[int, list[Block]] = {each.device: [] for each in self.allocators}

    def run(self) -> None:
        for call in range(self.options.calls):
            self.recorder.enabled = call >= self.options.record_from_call
            # Growth and shrinkage alternate, so that the peak is seldom at the end.
            growing = call * 5 // self.options.calls % 2 == 0
            for allocator in self.allocators:
                self._act(allocator, 0.65 if growing else 0.35)

    def _act(self, allocator: DeviceAllocator, chance_to_allocate: float) -> None:
        draw = self._random.random()
        if draw < 0.02 and self.options.empties_cache:
            allocator.empty_cache(self._stack("tidy"))
        elif draw < 0.03 and allocator is not self.host:
            allocator.log_snapshot()
        elif draw < chance_to_allocate or not self._live[allocator.device]:
            self._allocate(allocator)
        else:
            self._free(allocator)

    def _allocate(self, allocator: DeviceAllocator) -> None:
        stream, pool = 0, DEFAULT_POOL
        if allocator is not self.host:
            stream = self._random.choice(STREAMS[: self.options.streams])
            pool = self._random.choice(POOLS[: self.options.pools])
        with suppress(OutOfMemoryError):
            block = allocator.malloc(self._size(), self._stack("make"), stream, pool)
            self._live[allocator.device].append(block)

    def _free(self, allocator: DeviceAllocator) -> None:
        live = self._live[allocator.device]
        block = live.pop(self._random.randrange(len(live)))
        if self.options.streams > 1 and self._random.random() < 0.3:
            allocator.record_stream(block, self._random.randrange(3000))
        allocator.free(block, self._stack("drop"))

    def _size(self) -> int:
        draw = self._random.random()
        if draw < 0.25:
            return max(1, self._random.choice(EDGES) + self._random.choice(NEAR_EDGE))
        low, high = (0, 20) if draw < 0.5 else (20, 26)
        return int(2 ** self._random.uniform(low, high))

    def _stack(self, function: str) -> Frames | None:
        """Many distinct stacks, so that a block shown with another's stack stands out."""
        line = self._random.randrange(1, 60)
        calls = user("main.py", 9, "<module>"), user(f"part{line % 3}.py", line, function)
        frames = self._stacks.capture(*calls, library("functional.py", 77, "einsum"))
        return frames if self.recorder.enabled else None
