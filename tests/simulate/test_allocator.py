"""The allocator's rules, against values worked out by hand."""

import sys
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "scripts"))

from simulate.allocator import DeviceAllocator, HostAllocator, OutOfMemoryError
from simulate.recording import Recorder
from simulate.sizes import KIB, MIB, Settings, segment_size
from simulate.snapshot import segment_records

LIVE, PENDING, FREE = "active_allocated", "active_pending_free", "inactive"


def new_recorder(max_entries=None):
    recorder = Recorder(max_entries=max_entries)
    recorder.enabled = True
    return recorder


def new_allocator(**settings):
    return DeviceAllocator(new_recorder(), 0, Settings(**settings))


def layout(allocator):
    """Each segment as a list of (state, size)."""
    segments = segment_records(allocator, [])
    return [[(b["state"], b["size"]) for b in segment["blocks"]] for segment in segments]


def log(allocator):
    return [(event["action"], event["size"]) for event in allocator.ledger.events]


def fill(allocator, *mebibytes):
    """Cut one segment into consecutive live blocks of these sizes."""
    allocator.free(allocator.malloc(sum(mebibytes) * MIB, None), None)
    return [allocator.malloc(size * MIB, None) for size in mebibytes]


class SizeRules(unittest.TestCase):
    def test_requests_round_up_to_512(self):
        rounded = [Settings().rounded(size) for size in (1, 512, 513, MIB + 1)]
        self.assertEqual(rounded, [512, 512, 1024, MIB + 512])

    def test_divisions_round_between_powers_of_two(self):
        rounded = [Settings(roundup_divisions=4).rounded(n) for n in (1200, 4097, 9 * MIB, MIB)]
        self.assertEqual(rounded, [1536, 5120, 10 * MIB, MIB])

    def test_segment_sizes(self):
        requests = (MIB, MIB + 512, 10 * MIB - 512, 10 * MIB, 10 * MIB + 512)
        self.assertEqual([segment_size(size) // MIB for size in requests], [2, 20, 20, 10, 12])


class Blocks(unittest.TestCase):
    def test_small_request_takes_the_low_end(self):
        allocator = new_allocator()
        allocator.malloc(1000, None)
        self.assertEqual(layout(allocator), [[(LIVE, 1024), (FREE, 2 * MIB - 1024)]])
        self.assertEqual(log(allocator), [("segment_alloc", 2 * MIB), ("alloc", 1000)])
        self.assertEqual(allocator.ledger.counters(), (1024, 1024, 1000, 2 * MIB))

    def test_large_remainder_is_split_only_above_one_mebibyte(self):
        self.assertEqual(new_allocator().malloc(11 * MIB, None).size, 12 * MIB)
        self.assertEqual(new_allocator().malloc(11 * MIB - 512, None).size, 11 * MIB - 512)

    def test_best_fit_beats_first_fit(self):
        allocator = new_allocator()
        wide, _, narrow, _ = fill(allocator, 8, 2, 4, 6)
        allocator.free(wide, None)
        allocator.free(narrow, None)
        allocator.malloc(2 * MIB, None)
        expected = [(FREE, 8), (LIVE, 2), (LIVE, 2), (FREE, 2), (LIVE, 6)]
        self.assertEqual(layout(allocator), [[(state, n * MIB) for state, n in expected]])

    def test_streams_pools_and_size_classes_share_nothing(self):
        allocator = new_allocator()
        allocator.malloc(2 * MIB, None)
        allocator.malloc(2 * MIB, None, stream=7)
        allocator.malloc(2 * MIB, None, pool=(1, 0))
        allocator.malloc(MIB, None)
        self.assertEqual(allocator.ledger.reserved, (20 + 20 + 20 + 2) * MIB)

    def test_merged_block_keeps_the_stale_request(self):
        allocator = new_allocator()
        left, middle, right, _ = fill(allocator, 2, 3, 4, 11)
        for block in (left, right, middle):
            allocator.free(block, [])
        merged = segment_records(allocator, [])[0]["blocks"][0]
        self.assertEqual((merged["size"], merged["requested_size"]), (9 * MIB, 3 * MIB))

    def test_stale_request_can_exceed_the_block(self):
        allocator = new_allocator()
        allocator.free(allocator.malloc(30 * MIB, None), None)
        allocator.malloc(26 * MIB, None)
        rest = segment_records(allocator, [])[0]["blocks"][1]
        self.assertEqual((rest["size"], rest["requested_size"]), (4 * MIB, 30 * MIB))

    def test_max_split_size_keeps_large_blocks_whole(self):
        allocator = new_allocator(max_split_size=32 * MIB)
        allocator.free(allocator.malloc(60 * MIB, None), None)
        sizes = [allocator.malloc(size * MIB, None).size // MIB for size in (30, 40, 42)]
        self.assertEqual(sizes, [30, 40, 60])
        self.assertEqual(allocator.ledger.reserved, 130 * MIB)

    def test_double_free_is_refused(self):
        allocator = new_allocator()
        block = allocator.malloc(1, None)
        allocator.free(block, None)
        self.assertRaises(ValueError, allocator.free, block, None)

    def test_pending_free_completes_at_a_later_allocation(self):
        recorder = new_recorder()
        allocator = DeviceAllocator(recorder, 0, Settings())
        block = allocator.malloc(1000, None)
        allocator.record_stream(block, 10_000)
        allocator.free(block, None)
        allocator.malloc(512, None)
        self.assertEqual(layout(allocator)[0][:2], [(PENDING, 1024), (LIVE, 512)])
        self.assertEqual(allocator.ledger.counters(), (512, 1536, 1512, 2 * MIB))
        recorder.time_us += 10_000
        later_stack = [{"name": "later"}]
        allocator.malloc(1024, later_stack)
        self.assertEqual(log(allocator)[-2:], [("free_completed", 1000), ("alloc", 1024)])
        self.assertIs(allocator.ledger.events[-2]["frames"], later_stack)


class RunningOut(unittest.TestCase):
    def test_cache_is_released_before_a_retry(self):
        allocator = new_allocator(capacity=50 * MIB)
        block = allocator.malloc(30 * MIB, None)
        allocator.record_stream(block, 10**9)
        allocator.free(block, None)
        allocator.malloc(40 * MIB, None)
        release = [("free_completed", 30 * MIB), ("segment_free", 30 * MIB)]
        retry = [("segment_alloc", 40 * MIB), ("alloc", 40 * MIB)]
        self.assertEqual(log(allocator)[-4:], release + retry)

    def test_oom_figures(self):
        allocator = new_allocator(capacity=30 * MIB)
        allocator.malloc(4 * MIB, None)
        self.assertRaises(OutOfMemoryError, allocator.malloc, 17 * MIB - 100, None)
        self.assertNotIn("addr", allocator.ledger.events[-1])
        expected = {"request": 17, "device_free": 10, "largest_usable_free": 16, "reserved": 20}
        expected.update(allocated=4, active=4, requested=4)
        in_bytes = {key: value * MIB for key, value in expected.items()}
        self.assertEqual(allocator.ledger.truth()["ooms"], [{"event": 2, **in_bytes}])

    def test_private_pool_is_not_released(self):
        allocator = new_allocator(capacity=50 * MIB)
        allocator.free(allocator.malloc(30 * MIB, None, pool=(1, 0)), None)
        self.assertRaises(OutOfMemoryError, allocator.malloc, 30 * MIB, None)
        self.assertEqual(layout(allocator), [[(FREE, 30 * MIB)]])


class ExpandableSegments(unittest.TestCase):
    def test_growth_maps_only_what_the_free_tail_lacks(self):
        allocator = new_allocator(expandable=True)
        allocator.malloc(25 * MIB, None)
        allocator.malloc(35 * MIB - KIB, None)
        maps = [size for action, size in log(allocator) if action == "segment_map"]
        self.assertEqual(maps, [40 * MIB, 20 * MIB])
        blocks = [(LIVE, 25 * MIB), (LIVE, 35 * MIB - KIB), (FREE, KIB)]
        self.assertEqual(layout(allocator), [blocks])

    def test_unmapping_cuts_a_hole_that_mapping_fills(self):
        allocator = new_allocator(expandable=True)
        _, middle, _ = fill(allocator, 15, 55, 10)
        allocator.free(middle, None)
        allocator.empty_cache(None)
        self.assertEqual(log(allocator)[-1], ("segment_unmap", 40 * MIB))
        runs = [[(LIVE, 15 * MIB), (FREE, 5 * MIB)], [(FREE, 10 * MIB), (LIVE, 10 * MIB)]]
        self.assertEqual(layout(allocator), runs)
        allocator.malloc(50 * MIB, None)
        blocks = [(LIVE, 15 * MIB), (LIVE, 50 * MIB), (FREE, 5 * MIB), (LIVE, 10 * MIB)]
        self.assertEqual(layout(allocator), [blocks])


class Recording(unittest.TestCase):
    def test_ring_buffer_can_miss_the_peak(self):
        allocator = DeviceAllocator(new_recorder(max_entries=2), 0, Settings())
        for size in (4096, 1024):
            allocator.free(allocator.malloc(size, None), None)
        truth = allocator.ledger.truth()
        self.assertEqual(log(allocator), [("free_requested", 1024), ("free_completed", 1024)])
        self.assertEqual(truth["events_before_log"], 5)
        self.assertEqual((truth["peak"]["allocated"], truth["peak_event"]["allocated"]), (1024, -1))
        self.assertEqual(truth["run_peak"]["allocated"], 4096)

    def test_host_blocks_are_whole_powers_of_two(self):
        host = HostAllocator(new_recorder())
        host.free(host.malloc(3 * MIB, None), None)
        host.malloc(MIB + 1, None)
        self.assertEqual(layout(host), [[(FREE, 4 * MIB)], [(LIVE, 2 * MIB)]])
        self.assertEqual(log(host)[-1], ("alloc", 2 * MIB))
        kinds = {(s["device"], s["segment_type"]) for s in segment_records(host, [])}
        self.assertEqual(kinds, {(-1, "small")})
