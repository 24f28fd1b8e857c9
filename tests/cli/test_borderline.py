"""Verdicts and leaks in the cases that lie between the plain ones."""

from __future__ import annotations

import csv
import io
import json

from support import TESTDATA, CliTest, block, frame, segment, snapshot

MIB = 1 << 20


def event(action: str, size: int, **fields: object) -> dict:
    return {"action": action, "size": size, "stream": 0, **fields}


class Borderline(CliTest):
    def failure(self, blocks: list, request: int, device_free: int = 0) -> dict:
        trace = [event("oom", request, device_free=device_free)]
        data = snapshot(segment(*blocks, segment_type="large"), device_traces=[trace])
        (oom,) = json.loads(self.output("oom", "--format", "json", stdin=json.dumps(data)))["ooms"]
        return oom

    def test_crumbs_of_free_memory_are_not_fragmentation(self):
        blocks = [block(980 * MIB), block(20 * MIB, state="inactive")]
        self.assertEqual(self.failure(blocks, 100 * MIB, 70 * MIB)["verdict"], "full")

    def test_a_block_that_fitted_is_not_fragmentation(self):
        blocks = [block(20 * MIB), block(400 * MIB, state="inactive")]
        self.assertEqual(self.failure(blocks, 100 * MIB)["verdict"], "external_limit")

    def test_a_request_larger_than_the_device_is_blamed_alone(self):
        (advice,) = self.failure([block(20 * MIB)], 9000 * MIB, 1000 * MIB)["advice"]
        self.assertIn("alone is larger", advice)

    def test_pending_frees_that_would_have_sufficed_are_named(self):
        blocks = [block(500 * MIB), block(400 * MIB, state="active_pending_free")]
        self.assertIn("record_stream", " ".join(self.failure(blocks, 100 * MIB)["advice"]))

    def test_a_loop_that_frees_nothing_is_too_short_to_tell_in_every_format(self):
        site = frame("a.py", 3, "make")
        trace = [event("alloc", 512, addr=4096 + 512 * i, frames=[site]) for i in range(50)]
        data = json.dumps(snapshot(segment(*[block(512, site)] * 50), device_traces=[trace]))

        self.assertIn("too short to tell", self.output("leaks", stdin=data))
        result = self.memviz("leaks", "--format", "csv", stdin=data)
        self.assert_warned(result, "too short to tell")
        self.assertEqual(len(result.out.splitlines()), 1)

    def test_the_series_of_a_csv_timeline_add_up_to_its_peaks(self):
        text = self.output(
            "timeline",
            TESTDATA / "recordings/b_full_leak_expandable.pickle.gz",
            "--by=category",
            "--format=csv",
        )
        header, *rows = csv.reader(io.StringIO(text))
        first, peak = header.index("ooms") + 1, header.index("peak_allocated")
        self.assertIn("activations", header[first:])
        self.assertEqual([sum(map(int, r[first:])) for r in rows], [int(r[peak]) for r in rows])

    def test_a_segment_that_wraps_the_address_space_cannot_be_replayed(self):
        data = json.dumps(snapshot(segment(block(1024), address=2**64 - 512)))
        self.assert_refused(self.memviz("stats", stdin=data), "segments[0].address")

    def test_a_snapshot_from_a_profile_is_not_rounded_and_says_what_is_invented(self):
        trace = [
            event("alloc", 100, addr=4096, category="gradient"),
            event("free_completed", 100, addr=4096),
        ]
        data = snapshot(segment(block(9000, state="inactive")), device_traces=[trace])
        result = self.memviz("stats", "--format", "json", stdin=json.dumps(data))
        self.assert_warned(result, "made from a profile")
        self.assertEqual(json.loads(result.out)["files"][0]["devices"][0]["peak"]["allocated"], 100)
