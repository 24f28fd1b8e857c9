"""Whole runs: the snapshot must be well formed and agree with the true figures."""

import sys
import unittest
from bisect import bisect_right, insort
from dataclasses import replace
from functools import cache
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "scripts"))

from simulate.churn import Churn, ChurnOptions
from simulate.sizes import MIB, Settings

TIGHT = ChurnOptions(settings=Settings(capacity=300 * MIB), streams=2)
COMPLETE_LOGS = [
    ChurnOptions(),
    ChurnOptions(seed=1, devices=2, streams=3, pools=3),
    ChurnOptions(seed=2, settings=Settings(expandable=True)),
    TIGHT,
    replace(TIGHT, settings=Settings(capacity=300 * MIB, expandable=True)),
]
OTHERS = [
    ChurnOptions(host=True),
    replace(TIGHT, max_entries=300),
    replace(TIGHT, record_from_call=130),
    replace(TIGHT, record_from_call=9999),
    replace(TIGHT, settings=Settings(max_split_size=24 * MIB, roundup_divisions=4)),
]


@cache
def run(options):
    job = Churn(options)
    job.run()
    return job.snapshot(), job.truth()


def devices(options):
    """Each device's segments, events and true figures."""
    snapshot, truth = run(options)
    segments = snapshot["segments"] + snapshot["host_segments"]
    for key, figures in truth["devices"].items():
        device = int(key)
        events = snapshot["host_traces"] if device < 0 else snapshot["device_traces"][device]
        yield [s for s in segments if s["device"] == device], events, figures


def totals(blocks):
    active = [block for block in blocks if block["state"] != "inactive"]
    return {
        "allocated": sum(b["size"] for b in active if b["state"] == "active_allocated"),
        "active": sum(block["size"] for block in active),
        "requested": sum(block["requested_size"] for block in active),
        "reserved": sum(block["size"] for block in blocks),
    }


def walk(events, expandable):
    """Counters before and after each event of a complete log, from addresses alone."""
    now = dict.fromkeys(("allocated", "active", "requested", "reserved"), 0)
    states = [dict(now)]
    block_sizes = {}
    walls = []  # where a free block must end: starts of active blocks and ends of segments
    for event in events:
        action, address, size = event["action"], event.get("addr"), event["size"]
        if action in ("segment_alloc", "segment_map"):
            now["reserved"] += size
            insort(walls, address + size)
        elif action in ("segment_free", "segment_unmap"):
            now["reserved"] -= size
            if not expandable:
                walls.remove(address + size)
        elif action == "alloc":
            block = (size + 511) // 512 * 512
            if block > MIB and not expandable:
                room = walls[bisect_right(walls, address)] - address
                block = room if room - block <= MIB else block
            block_sizes[address] = block
            insort(walls, address)
            now["allocated"] += block
            now["active"] += block
            now["requested"] += size
        elif action == "free_requested":
            now["allocated"] -= block_sizes[address]
        elif action == "free_completed":
            now["active"] -= block_sizes.pop(address)
            now["requested"] -= size
            walls.remove(address)
        states.append(dict(now))
    return states


class Consistency(unittest.TestCase):
    def each_device(self, all_options, check):
        for options in all_options:
            with self.subTest(options):
                for segments, events, truth in devices(options):
                    check(options, segments, events, truth)

    def test_blocks_tile_their_segments(self):
        def check(options, segments, events, truth):
            address = 0
            for segment in segments:
                self.assertGreaterEqual(segment["address"], address)
                address, previous_state = segment["address"], None
                for block in segment["blocks"]:
                    self.assertEqual(block["address"], address)
                    self.assertNotEqual((previous_state, block["state"]), ("inactive",) * 2)
                    address, previous_state = address + block["size"], block["state"]
                keys = ("allocated_size", "active_size", "requested_size", "total_size")
                self.assertEqual([segment[k] for k in keys], [*totals(segment["blocks"]).values()])

        self.each_device(COMPLETE_LOGS + OTHERS, check)

    def test_truth_agrees_with_the_segments(self):
        def check(options, segments, events, truth):
            self.assertEqual(truth["end"], totals([b for s in segments for b in s["blocks"]]))
            self.assertEqual((truth["segments"], truth["events"]), (len(segments), len(events)))
            self.assertLessEqual(truth["run_peak"]["reserved"], options.settings.capacity)

        self.each_device(COMPLETE_LOGS + OTHERS, check)

    def test_truth_agrees_with_a_walk_of_the_log(self):
        def check(options, segments, events, truth):
            states = walk(events, options.settings.expandable)
            self.assert_figures(truth, events, states)
            self.assertEqual(truth["run_peak"], truth["peak"])

        self.each_device(COMPLETE_LOGS, check)

    def test_partial_log_is_a_suffix_of_the_complete_one(self):
        _, whole, _ = next(devices(TIGHT))
        for change in ({"max_entries": 300}, {"record_from_call": 130}):
            _, events, truth = next(devices(replace(TIGHT, **change)))
            missing = truth["events_before_log"]
            self.assertGreater(missing, 0)
            self.assertEqual(events, whole[missing:])
            self.assert_figures(truth, events, walk(whole, False)[missing:])

    def assert_figures(self, truth, events, states):
        self.assertEqual((truth["start"], truth["end"]), (states[0], states[-1]))
        for name, peak in truth["peak"].items():
            values = [state[name] for state in states]
            self.assertEqual(peak, max(values))
            self.assertEqual(truth["peak_event"][name], values.index(peak) - 1)
        ooms = [index for index, event in enumerate(events) if event["action"] == "oom"]
        self.assertEqual([oom["event"] for oom in truth["ooms"]], ooms)
        for oom in truth["ooms"]:
            event = events[oom["event"]]
            logged = {"request": event["size"], "device_free": event["device_free"]}
            self.assertLessEqual({**logged, **states[oom["event"] + 1]}.items(), oom.items())
            self.assertLess(oom["largest_usable_free"], oom["request"])
        for index, event in enumerate(events):
            if event["action"] == "snapshot":
                self.assertEqual(event["size"], states[index]["active"])
