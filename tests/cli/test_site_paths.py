"""Files that share a base name stay apart, with as much of their path as that takes."""

from __future__ import annotations

import json

from support import Picture, Record, block, frame, segment, snapshot
from test_many_files import MIB, JobTest, column, dump

ENCODER = "/ci/1/encoder/model.py:10:forward"
DECODER = "/ci/1/decoder/model.py:10:forward"
PACKAGES = "/env/site-packages"


def moved(sites: dict[str, int]) -> dict[str, int]:
    """The same code in another checkout."""
    return {site.replace("/ci/1/", "/ci/2/"): size for site, size in sites.items()}


class Names(JobTest):
    def sites(self, *paths: str, line: int = 1, args: tuple = ()) -> list[str]:
        """The names of one block in each file, in that order. `line` 0 gives each its own."""
        blocks = [
            block((len(paths) - index) * MIB, frame(path, line or index + 1, "f"))
            for index, path in enumerate(paths)
        ]
        name = self.save("snapshot", snapshot(segment(*blocks)))
        return [row["site"].split(":")[0] for row in self.document("top", name, *args)["rows"]]

    def test_as_much_of_the_path_as_tells_them_apart(self):
        for paths, expected in (
            (["/p/a/m.py", "/p/b/m.py", "/p/n.py"], ["a/m.py", "b/m.py", "n.py"]),
            (["/p/a/x/m.py", "/p/b/x/m.py", "/p/y/m.py"], ["a/x/m.py", "b/x/m.py", "y/m.py"]),
            (["/p/m.py", "/p/lib/m.py"], ["m.py", "lib/m.py"]),
            (["/p/m.py", "/p/p/m.py"], ["m.py", "p/p/m.py"]),
            (["/p/a/m.py", "/p/b/a/m.py"], ["a/m.py", "b/a/m.py"]),
            (["/p/ab/m.py", "/p/b/m.py"], ["ab/m.py", "b/m.py"]),
            (["m.py", "lib/m.py"], ["m.py", "lib/m.py"]),
            (["p\\a\\m.py", "p\\b\\m.py"], ["a\\m.py", "b\\m.py"]),
        ):
            with self.subTest(paths):
                self.assertEqual(self.sites(*paths), expected)
                self.assertEqual(self.sites(*paths, line=0), expected)

    def test_a_library_file_gets_longer_only_if_its_label_would_be_equal(self):
        paths = ("/p/utils.py", f"{PACKAGES}/x/utils.py", f"{PACKAGES}/y/utils.py")
        apart = ["utils.py", "x/utils.py", "y/utils.py"]
        self.assertEqual(self.sites(*paths, line=0), ["utils.py"] * 3)
        self.assertEqual(self.sites(*paths), apart)
        self.assertEqual(self.sites(*paths, line=0, args=("--by", "file")), apart)

    def test_pictures_tell_them_apart_and_folded_text_keeps_base_names(self):
        name = self.save("snapshot", dump({ENCODER: 2, DECODER: 100}))
        self.assertIn("encoder/model.py:10:forward", Picture(self.output("memory", name)).names)
        self.assertEqual(self.output("folded", name).count(";model.py:10:forward "), 2)

    def test_the_annotation_is_on_the_file_that_holds_the_most(self):
        name = self.save("snapshot", dump({ENCODER: 2, DECODER: 100}))
        result = self.memviz("check", name, "--max-allocated", "1MiB", "--format", "github")
        self.assertRegex(result.out, r"\A::error file=\S*decoder/model.py,line=10")


class AcrossSnapshots(JobTest):
    def test_diff_matches_a_file_that_only_one_side_must_name_in_full(self):
        before = self.save("before", dump({ENCODER: 2}))
        after = self.save("after", dump(moved({ENCODER: 2, DECODER: 5})))
        for pair, delta in (((before, after), 5 * MIB), ((after, before), -5 * MIB)):
            rows = self.document("diff", *pair)["rows"]
            self.assertEqual(
                column(rows, "site", "delta"), [("decoder/model.py:10:forward", delta)]
            )

    def test_a_series_follows_a_site_whose_name_gets_longer(self):
        for step in range(4):
            self.save(
                f"job/step{step}.pickle", dump({ENCODER: 10 + step, DECODER: 50 * (step > 1)})
            )
        (series,) = self.document("leaks", "job")["series"]
        self.assertEqual(
            column(series["sites"], "site", "growth"), [("encoder/model.py:10:forward", 3 * MIB)]
        )

    def grown(self, baseline: Record, sites: dict[str, int]) -> list[tuple]:
        args = (
            "--baseline",
            self.write("baseline.json", json.dumps(baseline)),
            "--max-growth",
            "0%",
        )
        document = self.document("check", self.save("new", dump(moved(sites))), *args, status=1)
        return column(document["checks"][0]["sites"], "site", "bytes")

    def test_a_stored_baseline_tells_them_apart(self):
        baseline = self.document("stats", self.save("old", dump({ENCODER: 2, DECODER: 100})))
        self.assertEqual(
            self.grown(baseline, {ENCODER: 3, DECODER: 100}), [("encoder/model.py:10:forward", MIB)]
        )

    def test_a_baseline_with_base_names_is_compared_with_their_sum(self):
        baseline = self.document("stats", self.save("old", dump({ENCODER: 102})))
        self.assertEqual(
            self.grown(baseline, {ENCODER: 3, DECODER: 100}), [("model.py:10:forward", MIB)]
        )

    def annotation(self, baseline: str) -> str:
        new = self.save("new", dump(moved({ENCODER: 50, DECODER: 20})))
        args = ("--baseline", baseline, "--max-growth", "1%", "--format", "github")
        return self.memviz("check", new, *args).out.splitlines()[0]

    def test_growth_in_a_second_file_of_that_name_is_annotated_there(self):
        line = self.annotation(self.save("old", dump({ENCODER: 50})))
        self.assertRegex(line, r"\A::error file=\S*decoder/model.py,line=10")

    def test_no_file_is_annotated_for_a_sum_of_two(self):
        stats = self.document("stats", self.save("old", dump({ENCODER: 50})))
        line = self.annotation(self.write("baseline.json", json.dumps(stats)))
        self.assertIn("model.py:10:forward gained the most", line)
        self.assertNotIn("file=", line)

    def test_ranks_that_each_have_one_of_the_files(self):
        self.save("job/rank0.pickle", dump({ENCODER: 50}))
        self.save("job/rank1.pickle", dump({DECODER: 54}))
        self.assertEqual(
            column(self.document("stats", "job")["spread"]["rows"], "site", "delta"),
            [("decoder/model.py:10:forward", 54 * MIB), ("encoder/model.py:10:forward", -50 * MIB)],
        )
