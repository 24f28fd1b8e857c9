"""`compare`: the segments that only one side has."""

from __future__ import annotations

import json

from simulated import ChurnOptions, run_of, sum_by
from support import CliTest, Picture, Record, block, frame, segment, snapshot

OLD, NEW = frame("/work/t.py", 1, "old"), frame("/work/t.py", 2, "new")
SHARED = segment(block(512, OLD), address=1000)
BEFORE = snapshot(SHARED, segment(block(1024, OLD), address=2000))
AFTER = snapshot(
    SHARED,
    segment(
        block(2048, NEW, requested_size=2000),
        block(1024, state="inactive"),
        address=9000,
        stream=7,
    ),
)


class Compare(CliTest):
    def files(self, before: Record = BEFORE, after: Record = AFTER) -> tuple[str, str]:
        return self.write("a.json", json.dumps(before)), self.write("b.json", json.dumps(after))

    def folded(self, files: tuple[str, str], *args: object) -> list[str]:
        return self.output("compare", *files, "--format", "folded", *args).splitlines()

    def segments(self, files: tuple[str, str], *args: object) -> dict[str, int]:
        """The bytes under each `root;seg_ADDRESS`."""
        rows = (row.rpartition(" ") for row in self.folded(files, *args))
        return sum_by((";".join(stack.split(";")[:3:2]), int(size)) for stack, _, size in rows)

    def test_each_side_s_own_segments_are_shown_in_full(self):
        expected = [
            "only_before;stream_0;seg_2000;active_allocated;t.py:1:old 1024",
            "only_after;stream_7;seg_9000;active_allocated;t.py:2:new 2000",
            "only_after;stream_7;seg_9000;active_allocated;<gaps> 48",
            "only_after;stream_7;seg_9000;inactive;<gaps> 1024",
        ]
        self.assertCountEqual(self.folded(self.files()), expected)

    def test_the_same_address_with_another_size_is_on_both_sides(self):
        files = self.files(snapshot(SHARED), snapshot(segment(block(1024, OLD), address=1000)))
        expected = {"only_before;seg_1000": 512, "only_after;seg_1000": 1024}
        self.assertEqual(self.segments(files), expected)

    def test_the_same_size_at_another_address_is_on_both_sides(self):
        for first in (1000, 2**63):
            sides = (snapshot({**SHARED, "address": address}) for address in (first, first + 1))
            expected = {f"only_before;seg_{first}": 512, f"only_after;seg_{first + 1}": 512}
            self.assertEqual(self.segments(self.files(*sides)), expected)

    def test_a_change_inside_a_segment_is_not_shown(self):
        refilled = segment(block(256, NEW), block(256, state="inactive"), address=1000, stream=7)
        files = self.files(snapshot(SHARED), snapshot(refilled))
        self.assertEqual(self.folded(files), [])
        self.assertIn("Nothing to draw", " ".join(Picture(self.output("compare", *files)).texts))

    def test_filters_choose_among_the_unshared_segments(self):
        files = self.files()
        self.assertEqual(self.segments(files, "--stream", 7), {"only_after;seg_9000": 3072})
        self.assertEqual(self.segments(files, "--state", "inactive"), {"only_after;seg_9000": 1024})
        self.assertEqual(self.segments(files, "--focus", "old"), {"only_before;seg_2000": 1024})

    def test_one_device(self):
        other = segment(block(512, NEW), address=5000, device=1)
        files = self.files(
            snapshot(*BEFORE["segments"], other), snapshot(SHARED, {**other, "address": 6000})
        )
        expected = {"only_before;seg_5000": 512, "only_after;seg_6000": 512}
        self.assertEqual(self.segments(files, "--device", 1), expected)
        self.assertEqual(self.segments(files), {**expected, "only_before;seg_2000": 1024})

    def test_the_graph_and_the_tree_have_both_roots(self):
        picture = Picture(self.output("compare", *self.files()))
        self.assertIn("1,024 bytes", picture["only_before"].detail)
        self.assertIn("3,072 bytes", picture["only_after"].detail)
        tree = self.output("compare", *self.files(), "--format", "tree")
        self.assertRegex(tree, r"(?s)3\.0 KiB[^\n]*only_after.*1\.0 KiB[^\n]*only_before")

    def test_simulated_runs_at_the_end_and_at_their_peaks(self):
        runs = run_of(ChurnOptions(calls=100)), run_of(ChurnOptions(calls=300))
        files = self.write("a.pickle", runs[0].data), self.write("b.pickle", runs[1].data)
        for moment in ("end", "peak"):
            sides = []
            for (device,) in (run.devices for run in runs):
                event = device.last if moment == "end" else device.truth["peak_event"]["allocated"]
                sizes = sum_by((f"seg_{item.segment}", item.size) for item in device.state(event))
                sides.append(set(sizes.items()))
            before, after = sides
            expected = {f"only_before;{name}": size for name, size in before - after}
            expected |= {f"only_after;{name}": size for name, size in after - before}
            self.assertTrue(before & after and expected)
            self.assertEqual(self.segments(files, "--at", moment), expected)

    def test_refusals(self):
        before, after = self.files()
        for arguments, phrase in (
            ([before], "two files"),
            ([before, after, after], "two files"),
            ([before, "missing.json"], "missing.json"),
            ([self.write("cut.json", json.dumps(BEFORE)[:50]), after], "cut.json"),
            ([before, after, "--at", "peak"], "no history"),
            ([before, after, "--format", "csv"], "csv"),
            ([before, after, "--exact-lines"], "--exact-lines"),
        ):
            with self.subTest(arguments):
                self.assert_refused(self.memviz("compare", *arguments), phrase)
