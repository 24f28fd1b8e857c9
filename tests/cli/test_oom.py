"""`oom`: each verdict, from an allocator that really ran out in that way."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

from edits import edited, no_times, without_event_keys
from simulated import (
    GIB,
    MIB,
    STREAMS,
    ChurnOptions,
    DeviceAllocator,
    Machine,
    OutOfMemoryError,
    Recorder,
    ReportTest,
    Run,
    Settings,
    run_of,
    site_of,
)
from support import Record, frame

CAPACITY = 8 * GIB
CHUNK = 200 * MIB  # whole granules, so that expandable segments fill up in the same way
GRAPH_POOL = (1, 0)
FIGURES = ("event", "request", "device_free", "allocated", "reserved", "largest_usable_free")
Scenario = Callable[[DeviceAllocator], None]


def stack(name: str) -> list[Record]:
    return [frame("/workspace/gpt/job.py", 7, name)]


def fail(allocator: DeviceAllocator, size: int, name: str) -> None:
    with suppress(OutOfMemoryError):
        allocator.malloc(size, stack(name))


def fill(allocator: DeviceAllocator, chunks: int, **where: object) -> list:
    return [allocator.malloc(CHUNK, stack("fill"), **where) for _ in range(chunks)]


def release(allocator: DeviceAllocator, blocks: list) -> None:
    for block in blocks:
        allocator.free(block, stack("release"))


def full(allocator: DeviceAllocator) -> None:
    blocks = fill(allocator, 40)
    fail(allocator, GIB, "full")
    release(allocator, blocks)  # the exception unwinds, so the dump shows an empty device


def fragmented(allocator: DeviceAllocator) -> None:
    """Half of one huge segment is free, in pieces."""
    release(allocator, [allocator.malloc(40 * CHUNK, stack("warm_up"))])
    release(allocator, fill(allocator, 40)[::2])
    fail(allocator, GIB, "fragmented")


def stranded(allocator: DeviceAllocator) -> None:
    """One small block pins a huge segment of another stream."""
    release(allocator, [allocator.malloc(20 * CHUNK, stack("warm_up"), STREAMS[1])])
    fill(allocator, 1, stream=STREAMS[1])
    fill(allocator, 20)
    fail(allocator, GIB, "stranded")


def private_pool(allocator: DeviceAllocator) -> None:
    release(allocator, [allocator.malloc(20 * CHUNK, stack("capture"), pool=GRAPH_POOL)])
    fill(allocator, 20)
    fail(allocator, GIB, "private_pool")


def external_limit(allocator: DeviceAllocator) -> None:
    allocator.limit = CAPACITY // 2
    fill(allocator, 20)
    fail(allocator, GIB, "external_limit")


def larger_than_the_device(allocator: DeviceAllocator) -> None:
    fill(allocator, 1)
    fail(allocator, 3 * CAPACITY, "full")


def full_with_scraps(allocator: DeviceAllocator) -> None:
    """Another stream and a private pool have free memory, but far too little to matter."""
    allocator.malloc(2 * MIB, stack("side"), STREAMS[1])
    allocator.malloc(2 * MIB, stack("capture"), pool=GRAPH_POOL)
    full(allocator)


def full_for_want_of_a_segment(allocator: DeviceAllocator) -> None:
    """The driver has more than the request, but less than the 20 MiB segment that it needs."""
    allocator.malloc(CAPACITY - 10 * MIB, stack("fill"))
    fail(allocator, 3 * MIB, "full")


def private_pool_on_a_side_stream(allocator: DeviceAllocator) -> None:
    """Graphs are captured on a side stream, but it is the pool that keeps the memory."""
    release(allocator, fill(allocator, 20, stream=STREAMS[1], pool=GRAPH_POOL))
    fill(allocator, 20)
    fail(allocator, GIB, "private_pool")


def ragged_granules(allocator: DeviceAllocator) -> None:
    """Expandable segments cannot unmap free pieces that are smaller than a granule."""
    blocks = [allocator.malloc(10 * MIB, stack("fill")) for _ in range(810)]
    release(allocator, blocks[::2])
    fail(allocator, GIB, "fragmented")


def twice(allocator: DeviceAllocator) -> None:
    full(allocator)
    allocator.empty_cache(stack("tidy"))
    stranded(allocator)


class Scripted(Machine):
    """Each device plays one scenario; the last device goes first."""

    def __init__(self, scenarios: tuple[Scenario, ...], expandable: bool, entries: int | None):
        settings = Settings(CAPACITY, expandable)
        super().__init__(Recorder(max_entries=entries), settings, len(scenarios), host=False)
        self._scenarios = scenarios

    def run(self) -> None:
        self.recorder.enabled = True
        for scenario, allocator in reversed(list(zip(self._scenarios, self.devices))):
            scenario(allocator)


def play(*scenarios: Scenario, expandable: bool = False, entries: int | None = None) -> Run:
    return Run(lambda: Scripted(scenarios, expandable, entries))


def suggests_expandable_segments(oom: Record) -> bool:
    return any("expandable_segments:True" in advice for advice in oom["advice"])


class OomTest(ReportTest):
    def ooms(self, run: Run, data: bytes | None = None) -> list[Record]:
        """The program's OOMs, once their figures have been held to the true ones."""
        ooms = self.report(data or run.data, "oom")["ooms"]
        self.assertTrue(ooms)
        for device in run.devices:
            own = [oom for oom in ooms if oom["device"] == device.number]
            self.assertEqual(len(own), len(device.truth["ooms"]))
            for oom, true in zip(own, device.truth["ooms"]):
                self.assertEqual([oom[key] for key in FIGURES], [true[key] for key in FIGURES])
                self.assertEqual(oom["site"], site_of(device.events[true["event"]]["frames"]))
                self.assertTrue(oom["advice"])
        return ooms


class Verdicts(OomTest):
    def check(self, *scenarios: Scenario, **options: object) -> list[Record]:
        """A scenario fails in a function that is named after the right verdict."""
        ooms = self.ooms(play(*scenarios, **options))
        for oom in ooms:
            self.assertEqual(oom["verdict"], oom["site"].rpartition(":")[2], oom)
        return ooms

    def test_full(self):
        for scenario in (full, full_with_scraps, larger_than_the_device):
            with self.subTest(scenario.__name__):
                self.check(scenario)

    def test_free_memory_below_a_segment_is_no_external_limit(self):
        self.check(full_for_want_of_a_segment)

    def test_fragmented(self):
        (oom,) = self.check(fragmented)
        self.assertEqual(oom["largest_usable_free"], CHUNK)
        self.assertTrue(suggests_expandable_segments(oom), oom["advice"])

    def test_stranded(self):
        self.check(stranded)

    def test_private_pool(self):
        self.check(private_pool)
        self.check(private_pool_on_a_side_stream)

    def test_external_limit(self):
        self.check(external_limit)

    def test_wrapped_log_that_ends_at_the_oom(self):
        for entries in (1, 12):
            self.check(fragmented, stranded, private_pool, external_limit, entries=entries)

    def test_expandable_segments_are_not_suggested_when_they_are_on(self):
        for oom in self.check(full, ragged_granules, private_pool, external_limit, expandable=True):
            self.assertFalse(suggests_expandable_segments(oom), oom["advice"])

    def test_segments_show_that_they_are_expandable_where_no_settings_do(self):
        snapshot = play(ragged_granules, expandable=True).snapshot
        del snapshot["allocator_settings"]
        (oom,) = self.report(snapshot, "oom")["ooms"]
        self.assertEqual(oom["verdict"], "fragmented")
        self.assertFalse(suggests_expandable_segments(oom), oom["advice"])

    def test_pools_are_known_from_segments_where_events_name_none(self):
        run = play(private_pool, stranded)
        ooms = self.ooms(run, edited(run.data, without_event_keys("pool_id")))
        self.assertEqual([oom["verdict"] for oom in ooms], ["stranded", "private_pool"])


class SeveralOoms(OomTest):
    def test_order_is_by_time(self):
        ooms = self.ooms(play(twice, fragmented, external_limit))
        expected = [(2, "external_limit"), (1, "fragmented"), (0, "full"), (0, "stranded")]
        self.assertEqual([(oom["device"], oom["verdict"]) for oom in ooms], expected)

    def test_order_without_times_is_by_device_and_event(self):
        run = play(twice, fragmented, external_limit)
        ooms = self.ooms(run, edited(run.data, no_times))
        expected = [(0, "full"), (0, "stranded"), (1, "fragmented"), (2, "external_limit")]
        self.assertEqual([(oom["device"], oom["verdict"]) for oom in ooms], expected)

    def test_moment_oom_picks_the_device_that_ran_out(self):
        run = play(lambda allocator: fill(allocator, 40), external_limit)
        self.assertEqual(self.top(run.data, "--at", "oom")["total"], 20 * CHUNK)

    def test_figures_of_random_ooms(self):
        for extra in ({}, {"expandable": True}, {"max_split_size": 24 * MIB}):
            settings = Settings(capacity=300 * MIB, **extra)
            for pools in (1, 2):
                with self.subTest(settings=settings, pools=pools):
                    run = run_of(ChurnOptions(7, 300, settings, devices=2, streams=2, pools=pools))
                    verdicts = {oom["verdict"] for oom in self.ooms(run)}
                    self.assertNotIn("external_limit", verdicts)
                    self.assertEqual("private_pool" in verdicts, pools > 1)


class NoOom(ReportTest):
    def test_it_is_a_plain_statement(self):
        data = run_of(ChurnOptions(seed=1)).data
        self.assertEqual(self.report(data, "oom")["ooms"], [])
        self.assertRegex(self.output("oom", stdin=data), r"(?i)\bno\b.*(oom|out.of.memory)")
