"""Holds the program's replay of one device to the simulator's own counters and blocks."""

from __future__ import annotations

from typing import NamedTuple

from simulated import (
    ALLOCATED,
    COUNTERS,
    INACTIVE,
    PENDING,
    BlockState,
    Device,
    ReportTest,
    label,
    sum_by,
)
from support import Record

UNCERTAIN = ("allocated", "active")  # the counters that weigh block sizes
BLOCK_ACTIONS = ("alloc", "free_requested", "free_completed")


class Drawn(NamedTuple):
    """A live block, as the lines of `folded --view segments` show it."""

    size: int
    state: str
    requested: int
    path: str


def read_folded(text: str) -> tuple[dict[str, int], dict[int, Drawn]]:
    """Segment sizes by prefix, and live blocks by the address that the order of lines implies."""
    segments: dict[str, int] = {}
    blocks: dict[int, Drawn] = {}
    for line in text.splitlines():
        stack, _, number = line.rpartition(" ")
        stream, segment, state, path = stack.split(";", 3)
        prefix, weight = f"{stream};{segment}", int(number)
        offset = segments.get(prefix, 0)
        segments[prefix] = offset + weight
        if state != INACTIVE and path == "<gaps>":
            address, block = blocks.popitem()
            blocks[address] = block._replace(size=block.size + weight)
        elif state != INACTIVE:
            blocks[int(segment.removeprefix("seg_")) + offset] = Drawn(weight, state, weight, path)
    return segments, blocks


def path_of(frames: list[Record] | None) -> str:
    return ";".join(map(label, reversed(frames or ()))) or "<non-python>"


class ReplayTest(ReportTest):
    def check_device(self, data: bytes, device: Device) -> None:
        with self.subTest("stats"):
            self.check_stats(self.stats(data)[device.number], device)
        with self.subTest("trace"):
            self.check_trace(self.trace(data, device.number), device)
        with self.subTest("blocks"):
            for event in device.samples:
                self.check_blocks(data, device, event)

    def check_counters(self, got: Record, device: Device, event: int) -> None:
        for name, true in device.counters(event).items():
            doubt = device.total_doubt(event) if name in UNCERTAIN else 0
            self.assert_between(true - doubt, got[name], true, f"{name} at event {event}")

    def check_stats(self, stats: Record, device: Device) -> None:
        truth = device.truth
        self.assertEqual(stats["history"], "partial" if device.missed else "complete")
        self.assertEqual((stats["events"], stats["end"]), (truth["events"], truth["end"]))
        self.check_counters(stats["start"], device, -1)
        true_peak, peak = truth["peak"]["allocated"], stats["peak"]["allocated"]
        doubt = device.total_doubt(truth["peak_event"]["allocated"])
        self.assert_between(true_peak - doubt, peak, true_peak, "peak")
        self.assertGreaterEqual(stats["peak_allocated_at_most"], true_peak)
        if not device.missed or device.settings.expandable:
            self.assertIs(stats["peak_exact"], True)
        if stats["peak_exact"]:
            self.assertEqual((peak, stats["peak_allocated_at_most"]), (true_peak, true_peak))
        for name in COUNTERS:
            if name not in UNCERTAIN or not device.total_doubt(-1):
                got = (stats["peak"][name], stats["peak_event"][name])
                self.assertEqual(got, (truth["peak"][name], truth["peak_event"][name]), name)

    def check_trace(self, rows: list[Record], device: Device) -> None:
        self.assertEqual([row["event"] for row in rows], list(range(len(device.events))))
        for index, (row, event) in enumerate(zip(rows, device.events)):
            self.assertEqual(row["action"], event["action"], index)
            self.check_counters(row, device, index)
            if event["action"] in BLOCK_ACTIONS:
                got = (int(row["address"], 0), int(row["stream"], 0), row["requested_size"])
                self.assertEqual(got, (event["addr"], event["stream"], event["size"]), index)
            if event["action"] == "alloc":
                growth = device.counters(index)["active"] - device.counters(index - 1)["active"]
                self.assertEqual(row["size"], growth, f"block size at event {index}")

    def check_blocks(self, data: bytes, device: Device, event: int) -> None:
        options = ("--view", "segments", "--frames", "all", *device.at(event))
        segments, drawn = read_folded(self.output("folded", *options, stdin=data))
        state = device.state(event)
        true_segments = sum_by((f"stream_{b.stream};seg_{b.segment}", b.size) for b in state)
        self.assertEqual(segments, true_segments, f"event {event}")
        live = device.blocks(event, ALLOCATED, PENDING)
        self.assertEqual(sorted(drawn), [block.address for block in live], f"event {event}")
        for block in live:
            self.check_block(drawn[block.address], block, device, event)

    def check_block(self, drawn: Drawn, block: BlockState, device: Device, event: int) -> None:
        note = f"block {block.address:#x} at event {event}"
        self.assertEqual((drawn.state, drawn.requested), (block.state, block.requested), note)
        self.assert_between(block.size - device.doubt(block), drawn.size, block.size, note)
        if device.is_lost(block):
            self.assertRegex(drawn.path, r"\A<before-log>(;<freed-at>;.+)?\Z", note)
        elif device.is_old(block) and not block.frames:
            self.assertEqual(drawn.path, "<before-log>", note)
        else:
            self.assertEqual(drawn.path, path_of(block.frames), note)

    def check_views_add_up(self, data: bytes, device: int) -> None:
        """All that can be asked of a log whose truth is lost."""
        rows = self.trace(data, device)
        for row in [*rows[:: len(rows) // 5 + 1], rows[-1]]:
            at = ("--device", device, "--at", f"event:{row['event']}")
            lines = self.output("folded", *at, stdin=data).splitlines()
            weights = [int(line.rpartition(" ")[2]) for line in lines]
            self.assertEqual(sum(weights), row["reserved"], f"event {row['event']}")
            self.assertEqual([weight for weight in weights if weight < 0], [])
            top = self.report(data, "top", *at)
            shown = sum(each["bytes"] for each in top["rows"]) + top["other"]
            self.assertEqual((shown, top["total"]), (row["allocated"],) * 2, row["event"])
        for row in rows:
            self.assert_between(0, row["allocated"], row["active"], row)
            self.assert_between(0, row["requested"], row["active"], row)
