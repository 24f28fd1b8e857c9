"""The rows that give memviz ten times the input, and the files for them."""

from __future__ import annotations

import pickle
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from inputs import MILLION, Record, distinct_stacks, kept, recorded
from measure import Program
from row import Row

BLOCKS_IN_A_SEGMENT = 64


def heap(blocks: int, stack_count: int) -> Path:
    """Live blocks, and the log of their allocation."""

    def write(path: Path) -> None:
        stacks = [stack[::-1] for stack in distinct_stacks(stack_count)]
        segments: list[Record] = []
        events: list[Record] = []
        size, total = 32768, 32768 * BLOCKS_IN_A_SEGMENT
        for index in range(blocks // BLOCKS_IN_A_SEGMENT * BLOCKS_IN_A_SEGMENT):
            address, frames = (1 << 40) + index * size, stacks[index % stack_count]
            event = {"addr": address, "stream": 0, "time_us": index, "frames": frames}
            if index % BLOCKS_IN_A_SEGMENT == 0:
                segments.append({"device": 0, "address": address, "total_size": total})
                events.append({"action": "segment_alloc", "size": total, **event})
            events.append({"action": "alloc", "size": size, **event})
            segments[-1].setdefault("blocks", []).append(
                {"address": address, "size": size, "state": "active_allocated", "frames": frames}
            )
        path.write_bytes(pickle.dumps({"segments": segments, "device_traces": [events]}, 4))

    return kept(f"blocks-{blocks}-stacks-{stack_count}.pickle", write)


def rows(memviz: Path) -> Iterator[Row]:
    def program(command: str, make_input: Callable[[int], Path], size: int) -> Program:
        ending = b"allocated" if command == "stats" else b"</svg>"
        return Program((memviz, *command.split(), make_input(size)), ending)

    sizes: list[tuple[str, int, Callable[[int], Path]]] = [
        ("events", MILLION // 10, recorded),
        ("blocks", 50_000, lambda count: heap(count, 2_000)),
        ("stacks", 20_000, lambda count: heap(count, count)),
    ]
    for what, usual, make_input in sizes:
        for command in ("memory --at peak", "stats"):
            yield Row(
                f"`{command}`, {10 * usual:,} {what}",
                f"{usual:,} {what}",
                partial(program, command, make_input, 10 * usual),
                partial(program, command, make_input, usual),
                faster=1 / 12,
                smaller=1 / 11,
            )
