"""Copies of an allocator's own blocks at chosen events: what a replay has to arrive at."""

from __future__ import annotations

from collections.abc import Container
from typing import NamedTuple

from .allocator import DeviceAllocator
from .blocks import INACTIVE, Block
from .recording import Frames
from .snapshot import mapped_runs


class BlockState(NamedTuple):
    segment: int  # the address of its segment, or of its mapped run in an expandable one
    stream: int
    address: int
    size: int
    state: str
    requested: int = 0
    frames: Frames | None = None
    born: int = 0


State = list[BlockState]  # in address order, inactive blocks included


def state_of(allocator: DeviceAllocator) -> State:
    return [_copy(run[0].address, block) for run in mapped_runs(allocator) for block in run]


def watch(allocator: DeviceAllocator, events: Container[int]) -> dict[int, State]:
    """Return a table that the coming run fills. Events count from the start of the run."""
    states = {-1: state_of(allocator)}

    def observe() -> None:
        event = allocator.ledger.event_total() - 1
        if event in events:
            states[event] = state_of(allocator)

    allocator.ledger.observer = observe
    return states


def _copy(segment: int, block: Block) -> BlockState:
    place = (segment, block.segment.arena.stream, block.address, block.size, block.state)
    if block.state == INACTIVE:
        return BlockState(*place)
    return BlockState(*place, block.requested, block.frames, block.born)
