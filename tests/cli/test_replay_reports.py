"""Moments, stats, top, trace and timeline, against the simulator's own figures."""

from __future__ import annotations

from dataclasses import replace

from recorded import final_sites, snapshot_of
from replay_checks import path_of, read_folded
from simulated import (
    ALLOCATED,
    INACTIVE,
    MIB,
    PENDING,
    ChurnOptions,
    Device,
    ReportTest,
    Settings,
    bytes_by_name,
    run_of,
    site_of,
    sum_by,
)
from support import Record, folded_total

COMPLETE = ChurnOptions(seed=1, streams=3)
# Expandable segments make even a partial log exact.
WRAPPED = ChurnOptions(seed=2, streams=2, max_entries=300, settings=Settings(expandable=True))
LATE = replace(WRAPPED, max_entries=None, record_from_call=350)
DEVICES = ChurnOptions(seed=1, devices=2, host=True, streams=2)


def device_of(options: ChurnOptions) -> Device:
    return run_of(options).devices[0]


def seconds(device: Device, event: int) -> float:
    return (device.events[event]["time_us"] - device.events[0]["time_us"]) / 1e6


def changes(device: Device, action: str, events: range) -> list[int]:
    """By how much each such event moved allocated bytes: the size of its block."""
    return [
        abs(device.counters(event)["allocated"] - device.counters(event - 1)["allocated"])
        for event in events
        if device.events[event]["action"] == action
    ]


class Moments(ReportTest):
    def assert_same_moment(self, device: Device, moment: str, event: int, *args: object) -> None:
        named = self.output("folded", "--at", moment, *args, stdin=device.run.data)
        self.assertEqual(named, self.output("folded", *device.at(event), stdin=device.run.data))
        self.assertEqual(folded_total(named), device.counters(event)["reserved"])

    def test_peaks_are_the_first_maxima(self):
        for device in map(device_of, (COMPLETE, WRAPPED)):
            peak_event = device.truth["peak_event"]
            self.assert_same_moment(device, "peak", peak_event["allocated"])
            self.assert_same_moment(device, "peak-reserved", peak_event["reserved"])

    def test_a_time_means_the_last_event_before_it(self):
        device = device_of(WRAPPED)
        gaps = [i for i in range(device.last) if seconds(device, i + 1) > seconds(device, i)]
        for event in gaps[::40]:
            self.assert_same_moment(device, f"time:{seconds(device, event) + 1e-6:.6f}", event)
            self.assert_same_moment(device, f"time:{seconds(device, event):.6f}", event)

    def test_oom_is_the_last_one(self):
        device = device_of(ChurnOptions(seed=1, streams=2, settings=Settings(capacity=300 * MIB)))
        _, *_, last = device.truth["ooms"]
        self.assert_same_moment(device, "oom", last["event"])

    def test_default_device_has_the_highest_peak(self):
        winners = set()
        for seed in range(4):
            gpus = run_of(replace(DEVICES, seed=seed, calls=100)).devices[:2]
            device = max(gpus, key=lambda each: each.truth["peak"]["allocated"])
            self.assert_same_moment(device, "peak", device.truth["peak_event"]["allocated"])
            winners.add(device.number)
        self.assertEqual(winners, {0, 1})

    def test_moments_that_the_log_lacks_are_refused(self):
        device = device_of(COMPLETE)
        for moment in ("oom", f"event:{device.last + 1}", "event:x", "time:soon", "noon"):
            with self.subTest(moment):
                self.assert_refused(self.memviz("folded", "--at", moment, stdin=device.run.data))

    def test_every_flame_graph_takes_a_moment(self):
        device = device_of(COMPLETE)
        at = ("--at", "peak", "--format", "folded")
        reserved = device.counters(device.truth["peak_event"]["allocated"])["reserved"]
        for command in ("memory", "segments"):
            text = self.output(command, *at, stdin=device.run.data)
            self.assertEqual(folded_total(text), reserved)

    def test_a_lost_stack_gives_way_to_the_place_that_freed_the_block(self):
        device = device_of(WRAPPED)
        options = ("--view", "segments", *device.at(-1))
        _, drawn = read_folded(self.output("folded", *options, stdin=device.run.data))
        frees = [event for event in device.events if event["action"] == "free_requested"]
        first_free = {event["addr"]: event["frames"] for event in reversed(frees)}
        lost = [block.address for block in device.blocks(-1, ALLOCATED) if device.is_lost(block)]
        self.assertTrue(lost)
        for address in lost:
            expected = f"<before-log>;<freed-at>;{path_of(first_free[address])}"
            self.assertEqual(drawn[address].path, expected)


class Stats(ReportTest):
    def test_final_figures_and_counts(self):
        run = run_of(DEVICES)
        stats = self.stats(run.data)
        self.assertEqual(set(stats), {-1, 0, 1})
        for device in run.devices:
            free = [block.size for block in device.final if block.state == INACTIVE]
            live = [block for block in device.final if block.state in (ALLOCATED, PENDING)]
            actions = [event["action"] for event in device.events]
            expected = {
                "segments": len({block.segment for block in device.final}),
                "free": sum(free),
                "largest_free": max(free),
                "rounding_waste": sum(block.size - block.requested for block in live),
                "allocations": actions.count("alloc"),
                "frees": actions.count("free_requested"),
            }
            self.assertEqual({key: stats[device.number][key] for key in expected}, expected)


class Top(ReportTest):
    def test_sites_at_sampled_events(self):
        for device in map(device_of, (COMPLETE, WRAPPED, LATE)):
            for event in device.samples:
                blocks = device.blocks(event, ALLOCATED)
                top = self.top(device.run.data, *device.at(event))
                counts = {row["site"]: row["count"] for row in top["rows"]}
                expected = sum_by((device.site(block), block.size) for block in blocks)
                self.assertEqual(bytes_by_name(top), expected, event)
                self.assertEqual(counts, sum_by((device.site(block), 1) for block in blocks))
                self.assertEqual(top["total"], device.counters(event)["allocated"])

    def test_no_stack_in_a_complete_log_is_non_python(self):
        recorded = snapshot_of("d_adamw")
        expected = final_sites(recorded)
        self.assertIn("<non-python>", expected)
        self.assertEqual(bytes_by_name(self.top(recorded)), expected)

    def test_rows_beyond_the_limit_become_other(self):
        data = device_of(COMPLETE).run.data
        sizes = [row["bytes"] for row in self.top(data, "--at", "peak")["rows"]]
        self.assertEqual(sizes, sorted(sizes, reverse=True))
        top = self.report(data, "top", "-n", 3, "--at", "peak")
        self.assertEqual([row["bytes"] for row in top["rows"]], sizes[:3])
        self.assertEqual((top["other"], top["total"]), (sum(sizes[3:]), sum(sizes)))

    def test_other_groupings(self):
        device = device_of(COMPLETE)
        event = device.truth["peak_event"]["allocated"]
        blocks = device.blocks(event, ALLOCATED)

        def by(key: str) -> dict[str, int]:
            return bytes_by_name(self.top(device.run.data, "--by", key, *device.at(event)))

        files = sum_by((device.site(block).partition(":")[0], block.size) for block in blocks)
        self.assertEqual(by("file"), files)
        self.assertEqual(by("function"), {f"{file}:make": size for file, size in files.items()})
        streams = {name.removeprefix("stream_"): size for name, size in by("stream").items()}
        self.assertEqual(streams, sum_by((str(block.stream), block.size) for block in blocks))

    def test_the_end_covers_every_device_but_not_the_host(self):
        run = run_of(DEVICES)
        first, second, host = (device.truth["end"]["allocated"] for device in run.devices)
        self.assertEqual(self.top(run.data)["total"], first + second)
        self.assertEqual(self.top(run.data, "--device", -1)["total"], host)

    def test_churn_weighs_every_allocation_in_the_log(self):
        for device in map(device_of, (COMPLETE, WRAPPED)):
            sites = [site_of(e["frames"]) for e in device.events if e["action"] == "alloc"]
            sizes = changes(device, "alloc", range(len(device.events)))
            top = self.top(device.run.data, "--churn")
            self.assertEqual(bytes_by_name(top), sum_by(zip(sites, sizes)))
            self.assertEqual(top["total"], sum(sizes))


class Trace(ReportTest):
    def test_times_and_sites(self):
        device = device_of(WRAPPED)
        rows = self.trace(device.run.data, 0)
        self.assertEqual(len(rows), len(device.events))
        for row, event in zip(rows, device.events):
            self.assertAlmostEqual(row["time"], seconds(device, row["event"]), places=6)
            if event["action"] == "alloc":
                self.assertEqual(row["site"], site_of(event["frames"]))

    def test_a_range_includes_both_ends_and_keeps_the_totals(self):
        device = device_of(COMPLETE)
        data, peak = device.run.data, device.truth["peak_event"]["allocated"]
        rows = self.trace(data, 0)
        self.assertEqual(self.trace(data, 0, "--from", "event:7", "--to", "event:9"), rows[7:10])
        self.assertEqual(self.trace(data, 0, "--from", "peak"), rows[peak:])
        self.assertEqual(self.trace(data, 0, "--from", "start", "--to", "peak"), rows[: peak + 1])

    def test_min_size_keeps_a_block_of_just_that_size(self):
        data = device_of(COMPLETE).run.data
        rows = self.trace(data, 0)
        self.assertIn(20 * MIB, [row["size"] for row in rows])
        expected = [row for row in rows if row["size"] >= 20 * MIB]
        self.assertEqual(self.trace(data, 0, "--min-size", "20MiB"), expected)


class Timeline(ReportTest):
    def check(self, device: Device, events: range, count: int, *args: object) -> None:
        options = ("--device", device.number, "--buckets", count, *args)
        buckets = self.report(device.run.data, "timeline", *options)["buckets"]
        self.assert_between(1, len(buckets), count)
        covered, latest = [], events.start - 1
        for bucket in buckets:
            own = range(0)
            if bucket["first_event"] is not None:
                own = range(bucket["first_event"], bucket["last_event"] + 1)
            self.check_bucket(bucket, device, latest, own)
            covered += own
            latest += len(own)
        self.assertEqual(covered, list(events))

    def check_bucket(self, bucket: Record, device: Device, before: int, events: range) -> None:
        allocs, frees = (changes(device, action, events) for action in ("alloc", "free_requested"))
        keys = ("allocations", "allocated_bytes", "frees", "freed_bytes")
        expected = [len(allocs), sum(allocs), len(frees), sum(frees)]
        self.assertEqual([bucket[key] for key in keys], expected, bucket)
        for name in ("allocated", "reserved"):
            entering, *levels = (device.counters(event)[name] for event in (before, *events))
            self.assertEqual(bucket[name], [entering, *levels][-1], bucket)
            # The level at which a bucket begins may count toward its peak.
            peaks = (max(levels, default=entering), max([entering, *levels]))
            self.assertIn(bucket[f"peak_{name}"], peaks, bucket)

    def test_buckets_share_out_the_events(self):
        for device in (device_of(COMPLETE), device_of(WRAPPED), run_of(DEVICES).devices[2]):
            for count in (1, 7, 2000):
                with self.subTest(device=device.number, buckets=count):
                    self.check(device, range(len(device.events)), count)

    def test_by_event_gives_each_bucket_equally_many(self):
        device = device_of(COMPLETE)

        def spread(*args: str) -> int:
            buckets = self.report(device.run.data, "timeline", "--buckets", 40, *args)["buckets"]
            counts = [
                0 if bucket["first_event"] is None else bucket["last_event"] - bucket["first_event"]
                for bucket in buckets
            ]
            return max(counts) - min(counts)

        self.assertLessEqual(spread("--by-event"), 1)
        self.assertGreater(spread(), 1)

    def test_a_range_of_events(self):
        self.check(device_of(COMPLETE), range(100, 301), 9, "--from=event:100", "--to=event:300")

    def test_thinning_keeps_a_peak_at_the_start(self):
        device = device_of(replace(WRAPPED, max_entries=1, seed=3))
        timeline = self.report(device.run.data, "timeline", "--buckets", 3)
        self.assertEqual(device.truth["peak_event"]["allocated"], -1)
        for name in ("allocated", "reserved"):
            peak = max(bucket[f"peak_{name}"] for bucket in timeline["buckets"])
            self.assertEqual(peak, device.truth["peak"][name])
