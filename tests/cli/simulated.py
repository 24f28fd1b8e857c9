"""Runs the simulator in this process, and puts its bookkeeping beside the program's answers."""

from __future__ import annotations

import json
import pickle
import random
import sys
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache, cached_property
from pathlib import Path

from support import CliTest, Record

sys.path.append(str(Path(__file__).resolve().parents[2] / "scripts"))

from simulate.allocator import DeviceAllocator, OutOfMemoryError
from simulate.churn import STREAMS, Churn, ChurnOptions
from simulate.machine import Machine
from simulate.recording import COUNTERS, Recorder
from simulate.sizes import GIB, KIB, MIB, Settings
from simulate.stacks import PROJECT
from simulate.states import BlockState, State, state_of, watch

# Tests import the simulator from here, where it has been put on the path.
__all__ = [
    "COUNTERS",
    "GIB",
    "KIB",
    "MIB",
    "STREAMS",
    "BlockState",
    "ChurnOptions",
    "DeviceAllocator",
    "Machine",
    "OutOfMemoryError",
    "Recorder",
    "Settings",
]

ALLOCATED, PENDING, INACTIVE = "active_allocated", "active_pending_free", "inactive"


class Run:
    """A finished simulation. `build` is called again to look at blocks in mid-run."""

    def __init__(self, build: Callable[[], Machine]) -> None:
        self._build = build
        machine = build()
        machine.run()
        self.snapshot = machine.snapshot()
        self.devices = [Device(self, allocator) for allocator in machine.allocators]

    @cached_property
    def data(self) -> bytes:
        return pickle.dumps(self.snapshot)

    @cached_property
    def states(self) -> dict[int, dict[int, State]]:
        machine = self._build()
        states = {
            device.number: watch(allocator, {device.missed + event for event in device.samples})
            for device, allocator in zip(self.devices, machine.allocators)
        }
        machine.run()
        return states


@cache
def run_of(options: ChurnOptions) -> Run:
    return Run(lambda: Churn(options))


class Device:
    """The truth about one device. Events count from the start of the log, which is -1."""

    def __init__(self, run: Run, allocator: DeviceAllocator) -> None:
        self.run = run
        self.number = allocator.device
        self.settings = allocator.settings
        self.events = list(allocator.ledger.events)
        self.last = len(self.events) - 1
        self.missed = allocator.ledger.events_before_log()
        self.truth = allocator.ledger.truth()
        self.final = state_of(allocator)
        self._history = allocator.ledger.history()
        self._survivors = {block.born for block in self.final if block.state != INACTIVE}

    def counters(self, event: int) -> Record:
        return self._history[event + 1]

    def state(self, event: int) -> State:
        """Known only for the events in `samples`."""
        return self.run.states[self.number][self.missed + event]

    def blocks(self, event: int, *states: str) -> State:
        return [block for block in self.state(event) if block.state in states]

    @cached_property
    def samples(self) -> list[int]:
        """Both ends, the peaks, and one event of each kind."""
        shuffled = list(enumerate(self.events))
        random.Random(len(shuffled)).shuffle(shuffled)
        by_action = {event["action"]: index for index, event in shuffled}
        return sorted({-1, self.last, *self.truth["peak_event"].values(), *by_action.values()})

    def is_old(self, block: BlockState) -> bool:
        return block.born < self.missed

    def is_lost(self, block: BlockState) -> bool:
        """Whether neither an `alloc` event nor a final block describes it."""
        return self.is_old(block) and block.born not in self._survivors

    def doubt(self, block: BlockState) -> int:
        """By how much a replay may underrate the block."""
        if not self.is_lost(block):
            return 0
        return min(MIB, block.size - self.settings.rounded(block.requested))

    def total_doubt(self, event: int) -> int:
        return sum(doubt for done, doubt in self._doubts if event < done)

    @cached_property
    def _doubts(self) -> list[tuple[int, int]]:
        if not self.missed:
            return []
        done = {
            event["addr"]: index
            for index, event in reversed(list(enumerate(self.events)))
            if event["action"] == "free_completed"
        }
        blocks = self.blocks(-1, ALLOCATED, PENDING)
        return [(done[block.address], self.doubt(block)) for block in blocks if self.doubt(block)]

    def site(self, block: BlockState) -> str:
        if self.is_lost(block) or (self.is_old(block) and not block.frames):
            return "<before-log>"
        return site_of(block.frames)

    def at(self, event: int) -> list[object]:
        """The options that select this device just after the event."""
        return ["--device", self.number, "--at", "start" if event < 0 else f"event:{event}"]


def label(frame: Record) -> str:
    return f"{frame['filename'].rpartition('/')[2]}:{frame['line']}:{frame['name']}"


def site_of(frames: list[Record] | None) -> str:
    own = (label(frame) for frame in frames or () if frame["filename"].startswith(PROJECT))
    return next(own, "<non-python>")


def sum_by(pairs: Iterable[tuple[str, int]]) -> dict[str, int]:
    sums: Counter[str] = Counter()
    for key, amount in pairs:
        sums[key] += amount
    return dict(sums)


def bytes_by_name(top: Record) -> dict[str, int]:
    return {row["site"]: row["bytes"] for row in top["rows"]}


class ReportTest(CliTest):
    def report(self, data: bytes | Record, *args: object) -> Record:
        stdin = data if isinstance(data, bytes) else pickle.dumps(data)
        document = json.loads(self.output(*args, "--format", "json", stdin=stdin))
        self.assertEqual(document["schema"], 1)
        return document

    def stats(self, data: bytes | Record, *args: object) -> dict[int, Record]:
        (file,) = self.report(data, "stats", *args)["files"]
        return {device["device"]: device for device in file["devices"]}

    def top(self, data: bytes | Record, *args: object) -> Record:
        return self.report(data, "top", "-n", 1000, *args)

    def trace(self, data: bytes | Record, device: int, *args: object) -> list[Record]:
        document = self.report(data, "trace", "--device", device, *args)
        self.assertEqual(document["device"], device)
        return document["events"]

    def assert_between(self, low: float, value: float, high: float, note: object = "") -> None:
        self.assertTrue(low <= value <= high, f"{value} is not in {low}..{high}: {note}")
