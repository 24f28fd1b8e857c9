"""Peaks under settings that are only in the string, that changed, or that belong to a pool."""

from __future__ import annotations

import json

from scripted_log import MIB, Log, mib
from support import CliTest

MEM_POOL = (0, 1)


class PeakTest(CliTest):
    def device(self, log: Log) -> dict:
        report = json.loads(self.output("stats", "--format", "json", stdin=log.json()))
        return report["files"][0]["devices"][0]

    def assert_peak(self, log: Log, low: float, high: float | None = None) -> None:
        device = self.device(log)
        got = device["peak"]["allocated"], device["peak_allocated_at_most"], device["peak_exact"]
        self.assertEqual(got, (mib(low), mib(high or low), high is None))


class SettingsString(PeakTest):
    def test_a_block_over_the_limit_keeps_as_much_as_the_string_allows(self):
        log = Log("max_split_size_mb:256, max_non_split_rounding_mb:1024")
        cached = log.free(log.filled(1024))
        log.alloc(cached, 512)
        log.free(log.filled(600))
        log.free(cached)
        self.assert_peak(log, 1624)

    def test_fragmentation_and_pins_follow_the_large_segment_size(self):
        log = Log("expandable_segments:True,large_segment_size_mb:128")
        log.alloc(log.segment(128, expandable=True), 28)
        device = self.device(log)
        self.assertAlmostEqual(device["peak_fragmentation"], 100 / 128, 3)
        self.assertAlmostEqual(device["fragmentation"], 100 / 128, 3)
        self.assertIn("100.0 MiB", self.output("allocations", "--pins", stdin=log.json()))

    def test_an_odd_string_still_opens(self):
        for conf in ("new_key:[1:2,3],max_split_size_mb:", "[[[,::", "large_segment_size_mb:0"):
            log = Log(conf)
            log.free(log.filled(30))
            self.assert_peak(log, 30)

    def test_one_division_may_turn_rounding_off(self):
        log = Log("roundup_power2_divisions:1")
        first = log.alloc(log.segment(2), 1000 / MIB)
        log.free(log.alloc(first + 1000, 700 / MIB))
        self.assert_peak(log, 1700 / MIB)


class ChangedSettings(PeakTest):
    def test_splitting_follows_the_setting_and_not_the_segment(self):
        log = Log("expandable_segments:True")
        older = log.free(log.filled(100))
        log.filled(20, expandable=True)
        log.free(log.alloc(older, 99.5))
        self.assert_peak(log, 119.5)

    def test_a_limit_that_was_lifted_leaves_a_range_and_a_note(self):
        log = Log()
        log.alloc(log.segment(102), 100.5, block=102)
        cached = log.free(log.filled(60))
        log.alloc(cached, 50)
        log.free(log.filled(30))
        log.free(cached)
        self.assert_peak(log, 182, 192)
        self.assert_warned(self.memviz("stats", stdin=log.json()), "settings changed", "10.0 MiB")
        self.assertNotEqual(
            self.memviz("check", "-", "--max-peak", "185MiB", stdin=log.json()).status, 0
        )

    def test_a_free_block_that_was_passed_over_shows_an_earlier_limit(self):
        log = Log()
        cached = log.free(log.filled(300))
        log.filled(30)
        log.free(log.alloc(cached, 290))
        self.assert_peak(log, 320, 330)

    def test_a_neighbour_gives_the_size_under_earlier_divisions(self):
        log = Log()
        first = log.alloc(log.segment(20), 4.5)
        log.alloc(first + 5 * MIB, 2)
        log.free(first)
        self.assert_peak(log, 7)


class Pools(PeakTest):
    def reuse(self, log: Log, pool: tuple = MEM_POOL) -> int:
        """A 300 MiB segment serves 100 MiB while another 400 are live."""
        cached = log.free(log.filled(300, pool=pool))
        log.alloc(cached, 100)
        log.free(log.filled(400))
        return log.free(cached)

    def test_a_final_block_shows_that_a_pool_never_splits(self):
        log = Log()
        log.alloc(log.segment(20, pool=MEM_POOL), 2, block=20)
        self.reuse(log)
        self.assert_peak(log, 720)

    def test_a_final_block_shows_that_a_pool_splits(self):
        log = Log()
        log.alloc(log.segment(20, pool=MEM_POOL), 2)
        self.reuse(log)
        self.assert_peak(log, 502)

    def test_a_pool_that_shows_neither_leaves_a_range_and_a_note(self):
        log = Log()
        self.reuse(log)
        self.assert_peak(log, 500, 700)
        self.assert_warned(self.memviz("stats", stdin=log.json()), "no_split")

    def test_so_does_one_that_was_deleted(self):
        log = Log()
        log.release(self.reuse(log), "delete_pool")
        self.assert_peak(log, 500, 700)

    def test_an_emptied_cache_and_a_graphs_own_pool_leave_no_doubt(self):
        emptied, graph = Log(), Log()
        cached = emptied.free(emptied.filled(300))
        emptied.alloc(cached, 100)
        emptied.free(emptied.filled(400))
        emptied.release(emptied.free(cached), "empty_cache")
        self.reuse(graph, pool=(1, 0))
        self.assert_peak(emptied, 500)
        self.assert_peak(graph, 500)
