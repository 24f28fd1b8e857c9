"""The replay of logs from other writers, of logs with events left out, and of damaged ones."""

from __future__ import annotations

import random
from dataclasses import replace

import edits
from edits import Edit, edited, without_actions
from replay_checks import BLOCK_ACTIONS, ReplayTest
from simulated import COUNTERS, MIB, ChurnOptions, Device, Settings, run_of
from support import Record

PLAIN = ChurnOptions(seed=1)
STREAMS = ChurnOptions(seed=1, streams=3)
WRAPPED = ChurnOptions(seed=2, streams=3, max_entries=450)
EXPANDABLE = ChurnOptions(seed=1, settings=Settings(expandable=True))
NPU = ChurnOptions(seed=4, streams=2, settings=Settings(padding=32))
SEGMENT_ACTIONS = ("segment_alloc", "segment_free", "segment_map", "segment_unmap")


def kept_events(device: Device, *left_out: str) -> list[int]:
    return [index for index, event in enumerate(device.events) if event["action"] not in left_out]


class OtherWriters(ReplayTest):
    def check(self, options: ChurnOptions, *changes: Edit) -> None:
        run = run_of(options)
        with self.subTest(options=options):
            self.check_device(edited(run.data, *changes), run.devices[0])

    def test_log_without_times(self):
        self.check(WRAPPED, edits.no_times)
        data = edited(run_of(WRAPPED).data, edits.no_times)
        self.assertEqual({row["time"] for row in self.trace(data, 0)}, {None})
        self.assert_refused(self.memviz("folded", "--at", "time:0.001", stdin=data))

    def test_events_without_pools(self):
        self.check(replace(WRAPPED, pools=3), edits.without_event_keys("pool_id"))
        self.check(replace(EXPANDABLE, pools=2), edits.without_event_keys("pool_id"))

    def test_expandable_segments_without_settings(self):
        self.check(EXPANDABLE, edits.bare)

    def test_history_blocks_of_pytorch_2_0(self):
        self.check(STREAMS, edits.pytorch_2_0)
        self.check(WRAPPED, edits.pytorch_2_0)

    def test_npu_padding_is_inferred(self):
        self.check(NPU, edits.bare)
        self.check(replace(NPU, max_entries=400), edits.bare)
        self.check(replace(NPU, settings=Settings(padding=32, expandable=True)), edits.bare)

    def test_no_padding_is_inferred_where_there_is_none(self):
        self.check(STREAMS, edits.bare)

    def test_npu_workspace_is_a_constant(self):
        (device,) = run_of(NPU).devices
        data = edited(device.run.data, edits.bare, edits.npu_workspace)
        size = edits.WORKSPACE["size"]
        stats = self.stats(data)[0]
        for key in ("start", "peak", "end"):
            expected = {name: true + size for name, true in device.truth[key].items()}
            self.assertEqual(stats[key], expected, key)
        for event, row in enumerate(self.trace(data, 0)[-len(device.events) :]):
            self.check_counters({name: row[name] - size for name in COUNTERS}, device, event)
        self.check_views_add_up(data, 0)

    def test_sizes_need_no_stacks_on_events(self):
        (device,) = run_of(WRAPPED).devices
        data = edited(device.run.data, edits.without_event_keys("frames"))
        self.check_stats(self.stats(data)[0], device)
        self.check_trace(self.trace(data, 0), device)


class SkippedActions(ReplayTest):
    def check_totals(self, options: ChurnOptions, skipped: tuple[str, ...], **same: str) -> bytes:
        """After each event that is left, every keyword's total equals the true counter it names."""
        (device,) = run_of(options).devices
        data = edited(device.run.data, without_actions(*skipped))
        rows, events = self.trace(data, 0), kept_events(device, *skipped)
        self.assertEqual(len(rows), len(events))
        for row, event in zip(rows, events):
            expected = {name: device.counters(event)[true] for name, true in same.items()}
            self.assertEqual({name: row[name] for name in same}, expected, row)
        self.assertEqual(self.stats(data)[0]["end"], device.truth["end"])
        self.check_views_add_up(data, 0)
        return data

    def test_free_completed_stands_for_both_frees(self):
        for options in (PLAIN, EXPANDABLE):
            self.check_totals(options, ("free_requested",), **{name: name for name in COUNTERS})

    def test_delayed_frees_without_free_requested(self):
        same = {name: name for name in ("active", "requested", "reserved")}
        self.check_totals(STREAMS, ("free_requested",), **same)

    def test_free_requested_stands_for_both_frees(self):
        same = {"allocated": "allocated", "active": "allocated", "reserved": "reserved"}
        for options in (PLAIN, EXPANDABLE):
            self.check_totals(options, ("free_completed",), **same)

    def test_delayed_frees_without_free_completed(self):
        self.check_totals(STREAMS, ("free_completed",), reserved="reserved")

    def test_reserved_is_constant_without_segment_events(self):
        same = {name: name for name in ("allocated", "active", "requested")}
        options = replace(STREAMS, empties_cache=False)
        data = self.check_totals(options, SEGMENT_ACTIONS, **same)
        reserved = run_of(options).devices[0].truth["end"]["reserved"]
        self.assertEqual({row["reserved"] for row in self.trace(data, 0)}, {reserved})

    def test_blocks_in_segments_that_left_no_trace(self):
        for options in (STREAMS, EXPANDABLE):
            self.check_totals(options, SEGMENT_ACTIONS, requested="requested")

    def test_segment_events_alone_give_reserved_bytes(self):
        self.check_totals(PLAIN, (*BLOCK_ACTIONS, "snapshot"), reserved="reserved")

    def test_segment_events_alone_lead_to_the_final_blocks(self):
        (device,) = run_of(PLAIN).devices
        data = edited(device.run.data, without_actions(*BLOCK_ACTIONS, "snapshot"))
        last = self.trace(data, 0)[-1]
        self.assertEqual({name: last[name] for name in COUNTERS}, device.truth["end"])


def orphan_allocs(snapshot: Record) -> None:
    """Allocs with neither a free nor a final block, at addresses that nothing else uses."""
    (trace,) = snapshot["device_traces"]
    for index in (300, 200, 100):
        orphan = {"action": "alloc", "addr": (1 << 40) + index * MIB, "size": 3 * MIB, "stream": 0}
        trace.insert(index, {**orphan, "time_us": trace[index]["time_us"]})


def double_free(snapshot: Record) -> None:
    (trace,) = snapshot["device_traces"]
    index = next(i for i in range(200, len(trace)) if trace[i]["action"] == "free_completed")
    trace.insert(index, trace[index])


def false_snapshot_event(snapshot: Record) -> None:
    event = next(event for event in snapshot["device_traces"][0] if event["action"] == "snapshot")
    event["size"] += 500 * MIB


def lost_segment(snapshot: Record) -> None:
    snapshot["segments"].remove(max(snapshot["segments"], key=lambda each: each["active_size"]))


def rotated(snapshot: Record) -> None:
    """What raising `max_entries` does to a ring that has wrapped."""
    (trace,) = snapshot["device_traces"]
    trace[:] = trace[300:] + trace[:300]


def random_damage(seed: int) -> Edit:
    def edit(snapshot: Record) -> None:
        chance = random.Random(seed)
        (trace,) = snapshot["device_traces"]
        for _ in range(30):
            index, other = chance.randrange(len(trace)), chance.choice(trace)
            key = chance.choice(("addr", "size", "action"))
            trace[index : index + 1] = chance.choice(
                ([], [trace[index], other], [{**trace[index], key: other[key]}])
            )

    return edit


class Contradictions(ReplayTest):
    def check(self, edit: Edit, options: ChurnOptions = STREAMS) -> Record:
        data = edited(run_of(options).data, edit)
        for command in (("stats",), ("folded", "--at", "peak"), ("timeline",), ("leaks",)):
            result = self.memviz(*command, stdin=data)
            self.assertEqual(result.status, 0, result.err)
            self.assertIn("warning", result.err, command)
        self.check_views_add_up(data, 0)
        return self.stats(data)[0]

    def check_end_survives(self, edit: Edit, options: ChurnOptions = STREAMS) -> Record:
        stats = self.check(edit, options)
        self.assertEqual(stats["end"], run_of(options).devices[0].truth["end"])
        return stats

    def test_no_allocs(self):
        self.assertIs(self.check_end_survives(without_actions("alloc"))["peak_exact"], False)

    def test_no_frees(self):
        stats = self.check_end_survives(without_actions("free_requested", "free_completed"))
        self.assertIs(stats["peak_exact"], False)

    def test_allocs_with_neither_a_free_nor_a_final_block(self):
        self.assertIs(self.check_end_survives(orphan_allocs)["peak_exact"], False)

    def test_a_block_freed_twice(self):
        self.check_end_survives(double_free)

    def test_a_snapshot_event_that_disagrees(self):
        self.check_end_survives(false_snapshot_event)

    def test_events_out_of_order(self):
        self.check_end_survives(rotated)

    def test_a_segment_missing_from_the_dump(self):
        self.check(lost_segment)

    def test_random_damage(self):
        for seed in range(12):
            with self.subTest(seed=seed):
                options = (STREAMS, WRAPPED, EXPANDABLE)[seed % 3]
                self.check_end_survives(random_damage(seed), options)

    def test_quiet_drops_the_warning(self):
        data = edited(run_of(STREAMS).data, orphan_allocs)
        result = self.memviz("stats", "--quiet", stdin=data)
        self.assertEqual((result.status, result.err), (0, ""))


class NoHistory(ReplayTest):
    def setUp(self):
        super().setUp()
        self.simulated = run_of(ChurnOptions(calls=100, record_from_call=100))

    def test_stats_gives_the_end_as_an_inexact_peak(self):
        stats, end = self.stats(self.simulated.data)[0], self.simulated.devices[0].truth["end"]
        got = [stats[key] for key in ("history", "peak_exact", "peak", "end")]
        self.assertEqual(got, ["none", False, end, end])

    def test_other_moments_name_the_call_that_records_a_log(self):
        for command in ("folded", "memory", "segments", "top"):
            result = self.memviz(command, "--at", "peak", stdin=self.simulated.data)
            self.assert_refused(result, "_record_memory_history")
