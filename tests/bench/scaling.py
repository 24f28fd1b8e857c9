"""The rows that give memviz ten times the input, and the files for them."""

from __future__ import annotations

import pickle
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from inputs import MILLION, Record, distinct_stacks, job, kept, recorded
from measure import Program
from row import Row

KIB, MIB = 1 << 10, 1 << 20
FIRST_ADDRESS = 1 << 44
SMALL_SEGMENT = 2 * MIB

Stack = list[Record]

MAIN = {"filename": "train.py", "line": 1, "name": "main"}
FORWARD = [{"filename": "train.py", "line": 2, "name": "forward"}, MAIN]
OPTIMIZER = [{"filename": "torch/optim/sgd.py", "line": 1, "name": "step"}, MAIN]


class Device:
    """Writes a log, and the heap that it leaves. Its user chooses the addresses."""

    def __init__(self) -> None:
        self.events: list[Record] = []
        self.segments: dict[int, int] = {}
        self.blocks: dict[int, Record] = {}
        self.next_address = self.end_address = FIRST_ADDRESS

    def log(self, action: str, size: int, frames: Stack, **fields: int) -> None:
        event = {"action": action, **fields, "size": size, "stream": 0}
        self.events.append({**event, "time_us": len(self.events), "frames": frames})

    def reserve(self, address: int, size: int, frames: Stack) -> None:
        self.segments[address] = size
        self.log("segment_alloc", size, frames, addr=address)

    def release(self, address: int, frames: Stack) -> None:
        self.log("segment_free", self.segments.pop(address), frames, addr=address)

    def allocate(self, address: int, size: int, frames: Stack) -> None:
        self.blocks[address] = {"size": size, "state": "active_allocated", "frames": frames}
        self.log("alloc", size, frames, addr=address)

    def append(self, size: int, frames: Stack) -> int:
        """Allocates after the last such block, or in a new segment if it does not fit there."""
        if self.next_address + size > self.end_address:
            self.next_address = self.end_address
            self.end_address += SMALL_SEGMENT
            self.reserve(self.next_address, SMALL_SEGMENT, frames)
        self.allocate(self.next_address, size, frames)
        self.next_address += size
        return self.next_address - size

    def free(self, address: int, frames: Stack) -> None:
        size = self.blocks.pop(address)["size"]
        self.log("free_requested", size, frames, addr=address)
        self.log("free_completed", size, frames, addr=address)

    def end_step(self) -> None:
        self.next_address = self.append(512, OPTIMIZER)
        self.free(self.next_address, OPTIMIZER)

    def blocks_between(self, address: int, end: int) -> Iterator[Record]:
        """Only a segment's last block can be free."""
        while address < end:
            block = self.blocks.get(address, {"size": end - address, "state": "inactive"})
            yield {"address": address, **block}
            address += block["size"]

    def write(self, path: Path) -> None:
        segments = [
            {
                "device": 0,
                "address": address,
                "total_size": size,
                "segment_type": "small" if size == SMALL_SEGMENT else "large",
                "blocks": list(self.blocks_between(address, address + size)),
            }
            for address, size in sorted(self.segments.items())
        ]
        path.write_bytes(pickle.dumps({"segments": segments, "device_traces": [self.events]}, 4))


def stacks_of(count: int) -> list[Stack]:
    return [stack[::-1] for stack in distinct_stacks(count)]


def heap(blocks: int, stack_count: int) -> Path:
    """Live blocks, and the log of their allocation."""

    def write(path: Path) -> None:
        device, stacks = Device(), stacks_of(stack_count)
        for index in range(blocks):
            device.append(32 * KIB, stacks[index % stack_count])
        device.write(path)

    return kept(f"blocks-{blocks}-stacks-{stack_count}.pickle", write)


def caught_ooms(count: int) -> Path:
    """With each OOM come ten live blocks and two free ones, and with every third a new stack."""

    def write(path: Path) -> None:
        device, stacks = Device(), stacks_of(count // 3)
        capacity = (2 * count + 1) * SMALL_SEGMENT
        for index in range(10 * count):
            device.append(400 * KIB, stacks[index % len(stacks)])
            if index % 10 == 0:
                device_free = capacity - len(device.segments) * SMALL_SEGMENT
                device.log(
                    "oom", device_free + 20 * MIB, stacks[index % 7], device_free=device_free
                )
        device.write(path)

    return kept(f"ooms-{count}.pickle", write)


def segments(order: str, count: int) -> Path:
    """Segments of one block, at `falling` or `random` addresses. Half of them are given back."""

    def write(path: Path) -> None:
        device, stacks, size = Device(), stacks_of(100), 20 * MIB
        addresses = [FIRST_ADDRESS - index * size for index in range(count)]
        if order == "random":
            random.Random(0).shuffle(addresses)

        for index, address in enumerate(addresses):
            device.reserve(address, size, stacks[index % len(stacks)])
            device.allocate(address, size, stacks[index % len(stacks)])
        for address in addresses[::2]:
            device.free(address, stacks[0])
        for address in addresses[::2]:
            device.release(address, [{"filename": "memory.py", "line": 1, "name": "empty_cache"}])
        device.write(path)

    return kept(f"segments-{count}-{order}.pickle", write)


def steps(count: int) -> Path:
    """For every ten steps there is a stack that keeps three blocks throughout. One more leaks."""

    def write(path: Path) -> None:
        device = Device()
        for stack in stacks_of(count // 10):
            for _ in range(3):
                device.append(512, stack)
        for _ in range(count):
            device.append(512, FORWARD)
            device.end_step()
        device.write(path)

    return kept(f"steps-{count}.pickle", write)


def ranks(count: int) -> Path:
    """Each rank has 300 stacks that keep a block and 100 that leak, and one that holds the most."""

    def write(path: Path) -> None:
        device, stacks = Device(), stacks_of(400)
        for stack in stacks[100:]:
            device.append(32 * KIB, stack)
        for _ in range(5):
            for stack in stacks[:100] + 100 * stacks[:1]:
                device.append(32 * KIB, stack)
            device.end_step()
        device.write(path)

    return job(kept("rank.pickle", write), count)


@dataclass(frozen=True)
class Growth:
    what: str
    usual: int
    make_input: Callable[[int], Path]
    commands: tuple[str, ...]
    most_times_the_memory: float = 11

    def program(self, memviz: Path, command: str, size: int) -> Program:
        return Program((memviz, *command.split(), self.make_input(size)), PROOFS[command])


# What each command prints only if it did its work.
PROOFS = {
    "memory": b"</svg>",
    "memory --at peak": b"</svg>",
    "segments": b"</svg>",
    "report": b"</html>",
    "stats": b"allocated",
    "oom --format json": b'"verdict"',
    "whatif --format json": b'"runs"',
    "leaks --format json": b'"suspects"',
}
REPLAYS = ("memory --at peak", "stats")
SIMULATIONS = ("report", "whatif --format json")

GROWTHS = (
    Growth("events", MILLION // 10, recorded, REPLAYS),
    Growth("blocks", 50_000, lambda count: heap(count, 2_000), REPLAYS),
    Growth("stacks", 20_000, lambda count: heap(count, count), REPLAYS),
    Growth("OOMs", 600, caught_ooms, ("oom --format json", *SIMULATIONS)),
    Growth("falling segments", 10_000, partial(segments, "falling"), REPLAYS + SIMULATIONS),
    Growth("random segments", 10_000, partial(segments, "random"), REPLAYS + SIMULATIONS),
    Growth("steps", 20_000, steps, ("leaks --format json",)),
    Growth("ranks", 100, ranks, ("memory", "segments"), most_times_the_memory=1.5),
    Growth("ranks", 100, ranks, ("leaks --format json",)),
)


def rows(memviz: Path) -> Iterator[Row]:
    for growth in GROWTHS:
        for command in growth.commands:
            yield Row(
                f"`{command}`, {10 * growth.usual:,} {growth.what}",
                f"{growth.usual:,} {growth.what}",
                partial(growth.program, memviz, command, 10 * growth.usual),
                partial(growth.program, memviz, command, growth.usual),
                faster=1 / 12,
                smaller=1 / growth.most_times_the_memory,
            )
