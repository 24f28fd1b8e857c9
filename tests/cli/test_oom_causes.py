"""`oom`: the driver's reserve, near misses, private pools, held frees and recorded settings."""

from __future__ import annotations

import json

from scripted_log import MIB, Log
from support import CliTest

MEM_POOL, GRAPH_POOL, SIDE = (0, 1), (1, 0), 7


def with_holes(log: Log) -> Log:
    """400 MiB are free, in two pieces."""
    for _ in range(2):
        log.alloc(log.segment(10000), 9800)
    return log


class CauseTest(CliTest):
    def judge(self, log: Log, verdict: str, cause: str) -> str:
        """Returns the advice and the remarks."""
        (oom,) = json.loads(self.output("oom", "--format", "json", stdin=log.json()))["ooms"]
        self.assertEqual((oom["verdict"], oom["cause"]), (verdict, cause))
        return "\n".join(oom["advice"] + oom["remarks"])


class OrdinaryRequests(CauseTest):
    def test_a_driver_keeps_its_last_few_mib(self):
        for device_free, verdict, cause in (
            (13.5, "full", "full"),
            (60, "external_limit", "limit"),
        ):
            log = Log()
            log.filled(8000)
            log.oom(0.5, device_free)
            self.judge(log, verdict, cause)

    def test_the_new_segment_follows_the_large_segment_size(self):
        log = Log("large_segment_size_mb:128")
        log.filled(8000)
        log.oom(4, 60)
        self.judge(log, "full", "full")

    def test_a_near_miss_is_fragmentation(self):
        log = with_holes(Log())
        log.oom(1000, 600)
        self.judge(log, "fragmented", "pieces")
        log.events[-1]["device_free"] -= MIB
        self.judge(log, "full", "full")

    def test_expandable_segments_that_do_not_work_are_not_advised(self):
        log = with_holes(Log("expandable_segments:True", expandable_segments=False))
        log.oom(300, 0)
        advice = self.judge(log, "fragmented", "pieces")
        self.assertIn("Windows", advice)
        self.assertNotIn("expandable_segments:True", advice)

    def test_an_npu_has_its_own_variable(self):
        log = with_holes(Log())
        log.settings = {}
        log.alloc(log.segment(2), 512 / MIB, block=1024 / MIB)
        log.oom(300, 0)
        self.assertIn("PYTORCH_NPU_ALLOC_CONF", self.judge(log, "fragmented", "pieces"))

    def test_a_recorded_fraction_is_named_only_if_it_can_be_the_limit(self):
        for fraction, is_named in (("0.1", True), ("0.9", False)):
            log = Log(f"per_process_memory_fraction:{fraction}")
            log.filled(7000)
            log.oom(2000, 70000)
            advice = self.judge(log, "external_limit", "limit")
            self.assertEqual(f"per_process_memory_fraction:{fraction}" in advice, is_named)

    def test_a_free_that_only_the_failing_call_completed(self):
        log = Log()
        held = log.alloc(log.segment(4000), 3000)
        log.alloc(held + 3000 * MIB, 1000)
        log.free(held, completed_by="fail")
        log.oom(2000, 100)
        self.assertIn("record_stream", self.judge(log, "stranded", "record_stream"))


class PrivateRequests(CauseTest):
    """Each holds whether or not events name their pool."""

    def logs(self) -> list[Log]:
        return [Log(names_pools=True), Log()]

    def test_the_ordinary_cache_could_have_been_emptied(self):
        for log in self.logs():
            log.free(log.filled(6000))
            log.oom(1000, 100, SIDE, GRAPH_POOL)
            advice = self.judge(log, "private_pool", "ordinary_pool")
            self.assertRegex(advice, r"\A5.9 GiB: Call torch.cuda.empty_cache")

    def test_a_live_block_pins_the_ordinary_cache(self):
        for log in self.logs():
            log.alloc(log.free(log.filled(6000)), 2)
            log.oom(1000, 100, pool=MEM_POOL)
            advice = self.judge(log, "private_pool", "ordinary_pool")
            self.assertIn("--pins", advice)
            self.assertNotIn("share", advice)

    def test_the_first_request_of_a_capture(self):
        for log in self.logs():
            log.alloc(log.free(log.filled(6000)), 2)
            log.alloc(log.segment(2, SIDE), 512 / MIB, function="capture_begin")
            log.oom(1000, 100, SIDE, GRAPH_POOL)
            self.judge(log, "private_pool", "ordinary_pool")

    def test_a_capture_keeps_its_own_empty_segments(self):
        for log in self.logs():
            for size in (1200, 1300):
                log.free(log.filled(size, stream=SIDE, pool=GRAPH_POOL))
            log.oom(2000, 1000, SIDE, GRAPH_POOL)
            self.judge(log, "fragmented", "capture_cache")

    def test_so_does_a_mem_pool(self):
        for log in self.logs():
            for size in (1200, 1300):
                log.free(log.alloc(log.segment(size, pool=MEM_POOL), size, function="fail"))
            log.oom(2000, 1000, pool=MEM_POOL)
            self.assertIn("use_mem_pool", self.judge(log, "private_pool", "pool_cache"))

    def test_a_release_that_makes_room_is_no_limit(self):
        log = Log("max_split_size_mb:128", max_split_size=128 * MIB)
        log.filled(3000)
        log.release(log.free(log.filled(164, pool=MEM_POOL)), "fail")
        log.oom(165, 200, pool=MEM_POOL)
        self.judge(log, "private_pool", "not_retried")

    def test_a_pool_that_was_deleted_before_the_dump(self):
        log = Log()
        cached = log.free(log.filled(2600, pool=MEM_POOL))
        log.oom(2000, 1000)
        log.release(cached, "delete_pool")
        self.judge(log, "private_pool", "unnamed_pool")


class NoOom(CliTest):
    def test_a_late_log_cannot_rule_out_an_earlier_one(self):
        for missed in (0, 1):
            log = Log()
            log.filled(100)
            del log.events[:missed]
            name = self.write("rank0.json", log.json())
            other = self.write("rank1.json", log.json())
            for files in ([name], [name, other]):
                text = " ".join(self.output("oom", *files).split())
                self.assertEqual("cannot rule out an earlier OOM" in text, bool(missed))
                self.assertEqual("No OOM:" in text, not missed)
                report = json.loads(self.output("oom", *files, "--format", "json"))
                self.assertEqual(report["complete"], not missed)
