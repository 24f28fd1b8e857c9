"""Whole runs: the snapshot must be well formed and agree with the true figures."""

import sys
import unittest
from bisect import bisect_right, insort
from dataclasses import replace
from functools import cache
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "scripts"))

from simulate.options import Options
from simulate.sizes import MIB
from simulate.training import NoDumpError, simulate

SMALL = Options(layers=2, width=640, vocabulary=9000, steps=4)
TIGHT = replace(SMALL, steps=12, leak=20 * MIB, capacity=840 * MIB)
COMPLETE_LOGS = [
    SMALL,
    replace(SMALL, dump_at="forward", stacks="all"),
    replace(SMALL, dump_at="backward", devices=2, host=True, private_pool=True, snapshot_every=1),
    replace(SMALL, dump_at="optimizer", expandable=True),
    TIGHT,
    replace(TIGHT, expandable=True),
    replace(TIGHT, dump_at="oom"),
    replace(SMALL, capacity=30 * MIB),
]
OTHERS = [
    replace(TIGHT, max_entries=700),
    replace(SMALL, record_from_step=3, dump_at="backward"),
    replace(SMALL, record_from_step=99),
    replace(TIGHT, max_split_size=24 * MIB, roundup_divisions=4),
]

run = cache(simulate)


def devices(options):
    """Each device's segments, events and true figures."""
    snapshot, truth = run(options)
    segments = snapshot["segments"] + snapshot["host_segments"]
    for key, figures in truth["devices"].items():
        device = int(key)
        events = snapshot["host_traces"] if device < 0 else snapshot["device_traces"][device]
        yield [s for s in segments if s["device"] == device], events, figures


def blocks_of(snapshot):
    return [block for segment in snapshot["segments"] for block in segment["blocks"]]


def live_bytes(options, function):
    blocks = blocks_of(run(options)[0])
    return sum(b["requested_size"] for b in blocks if function in [f["name"] for f in b["frames"]])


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
            self.assertLessEqual(truth["run_peak"]["reserved"], options.capacity)

        self.each_device(COMPLETE_LOGS + OTHERS, check)

    def test_truth_agrees_with_a_walk_of_the_log(self):
        def check(options, segments, events, truth):
            states = walk(events, options.expandable)
            self.assert_figures(truth, events, states)
            self.assertEqual(truth["run_peak"], truth["peak"])

        self.each_device(COMPLETE_LOGS, check)

    def test_partial_log_is_a_suffix_of_the_complete_one(self):
        _, whole, _ = next(devices(TIGHT))
        for change in ({"max_entries": 700}, {"record_from_step": 3}):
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


class Behaviour(unittest.TestCase):
    def test_activations_are_live_only_inside_a_step(self):
        self.assertGreater(live_bytes(replace(SMALL, dump_at="forward"), "swiglu"), 0)
        self.assertEqual(live_bytes(SMALL, "swiglu"), 0)

    def test_adam_state_is_twice_the_weights(self):
        weights = live_bytes(SMALL, "build_model") - live_bytes(SMALL, "rotary_tables")
        self.assertEqual(live_bytes(SMALL, "_init_group"), 2 * weights)

    def test_leak_grows_with_each_step(self):
        self.assertEqual(live_bytes(replace(SMALL, leak=1000), "record_step"), 4000)

    def test_late_recording_leaves_older_blocks_without_stacks(self):
        self.assertEqual(live_bytes(replace(SMALL, record_from_step=1), "build_model"), 0)

    def test_events_sets_the_length_to_within_a_step(self):
        events = run(replace(SMALL, events=5000))[0]["device_traces"][0]
        self.assertTrue(5000 <= len(events) < 5600, len(events))

    def test_oom_skips_a_batch_unless_it_is_the_dump(self):
        _, _, survived = next(devices(TIGHT))
        _, events, stopped = next(devices(replace(TIGHT, dump_at="oom")))
        self.assertGreater(survived["run_ooms"], 1)
        self.assertEqual((stopped["run_ooms"], events[-1]["action"]), (1, "oom"))

    def test_dump_at_oom_needs_an_oom(self):
        self.assertRaises(NoDumpError, simulate, replace(SMALL, dump_at="oom"))

    def test_annotations_nest_even_after_an_oom(self):
        open_ranges = []
        annotations = run(TIGHT)[0]["external_annotations"]
        for annotation in annotations:
            if annotation["stage"] == "START":
                open_ranges.append(annotation["name"])
            else:
                self.assertEqual(open_ranges.pop(), annotation["name"])
        self.assertEqual((open_ranges, annotations[-1]["name"]), ([], "ProfilerStep#12"))

    def test_autograd_thread_has_no_python_frames(self):
        blocks = blocks_of(run(replace(SMALL, stacks="all", dump_at="optimizer"))[0])
        stacks = [b["frames"] for b in blocks if b["frames"]]
        threads = {
            (stack[-1]["name"], any(frame["filename"].endswith(".py") for frame in stack))
            for stack in stacks
        }
        self.assertEqual(threads, {("_start", True), ("__clone", False)})
