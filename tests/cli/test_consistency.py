"""One rule and one shape in every command: the worst device and rank, dimensions, notes, tables."""

from __future__ import annotations

import re

from support import TESTDATA, Record, block, folded_total, frame, segment, snapshot
from test_many_files import MIB, WEIGHTS, JobTest, column, dump, joined
from test_reports import leaking, oom, worked_example
from test_terminal import widest

DIMENSIONS = ("site", "file", "function", "category", "stream", "device", "pool")


def failing(mib: int, seconds: int = 0, device: int = 0) -> Record:
    document = dump({WEIGHTS: mib}, device=device)
    document["device_traces"][device].append(oom(seconds))
    return document


class TheWorst(JobTest):
    def test_the_device_with_the_last_oom_leads_everywhere(self):
        name = self.save("both", joined(failing(200, 1), failing(100, 2, device=1)))
        self.assertEqual(self.document("top", name, "--at", "oom")["device"], 1)
        self.assertEqual(self.document("stats", name)["spread"]["worst"]["device"], 1)
        self.assertIn("failed on device 1", self.prose("report", name, "--format", "markdown"))

    def save_job(self) -> None:
        for rank, document in enumerate((dump({WEIGHTS: 900}), failing(100), failing(200))):
            self.save(f"job/rank{rank}.pickle", document)

    def test_a_rank_with_an_oom_is_worse_than_a_higher_one(self):
        self.save_job()
        spread = self.document("stats", "job")["spread"]
        self.assertEqual((spread["worst"]["rank"], spread["highest"]["rank"]), (2, 0))

        page = self.prose("report", "job", "--format", "markdown")
        self.assertEqual(re.findall(r"worst (?:is|file,) `?rank ?(\d)", page), ["2", "2"])
        self.assertIn("worst file, rank2.pickle", self.prose("oom", "job"))

    def test_oom_takes_a_folder(self):
        self.save_job()
        self.save("job/rank3.pickle", b"\x80\x02}")
        document = self.document("oom", "job", status=2)
        self.assertEqual(
            column(document["ooms"], "rank", "file", "allocated"),
            [(1, "job/rank1.pickle", 100 * MIB), (2, "job/rank2.pickle", 200 * MIB)],
        )
        self.assertEqual(column(document["unreadable"], "file"), ["job/rank3.pickle"])
        self.assertIn("Memory ran out in 2 of 3 files", self.prose("oom", "job", status=2))

    def test_no_oom_is_said_only_of_files_with_a_log(self):
        self.save("job/rank0.pickle", dump({WEIGHTS: 1}))
        self.save("job/rank1.pickle", dump({WEIGHTS: 1}, history=False))
        self.assertIn("in the logs of 1 file. 1 file has no history", self.prose("oom", "job"))

    def test_a_rank_without_the_moment_is_shown_at_its_end(self):
        self.save_job()
        document = self.document("stats", "job", "--at", "oom")
        self.assertEqual([file["devices"][0]["at_event"] for file in document["files"]], [2, 2, 2])
        self.assertIn("rank0.pickle: the log of device 0 does not have", document["notes"][0])


def keys_of(value: object, path: str = "") -> set[str]:
    if isinstance(value, dict):
        return {
            key
            for name, each in value.items()
            for key in {f"{path}.{name}", *keys_of(each, f"{path}.{name}")}
        }
    return (
        {key for each in value for key in keys_of(each, path)} if isinstance(value, list) else set()
    )


class Shapes(JobTest):
    def test_one_file_and_many_have_the_same_keys(self):
        for name in ("one/rank0.pickle", "two/rank0.pickle", "two/rank1.pickle"):
            self.save(name, leaking())
        for command in ("leaks", "stats", "oom"):
            with self.subTest(command):
                one, two = (keys_of(self.document(command, name)) for name in ("one", "two"))
                self.assertEqual(one, two)

        one, two = (self.output("leaks", name, "--format=csv").split() for name in ("one", "two"))
        self.assertCountEqual(one[0].split(","), two[0].split(","))
        self.assertTrue(
            one[0].startswith("site,bytes,count,growth_per_step,growth_per_second,oldest")
        )
        self.assertTrue(
            two[0].startswith("site,bytes,count,growth_per_step,growth_per_second,evidence")
        )

    def test_a_note_begins_with_its_file(self):
        late = dump({WEIGHTS: 1})
        late["device_traces"][0].pop(0)
        self.save("late", late)
        self.save("fine", dump({WEIGHTS: 1}))
        for line in (
            "stats late",
            "stats late fine",
            "diff fine late --at peak",
            "report fine --baseline late",
        ):
            with self.subTest(line):
                self.assertRegex(self.memviz(*line.split()).err, r"\Amemviz: late: note: the log")


class Dimensions(JobTest):
    def test_a_table_and_a_flame_graph_agree_in_each(self):
        name = self.save("snapshot", worked_example())
        args = ("--at", "peak", "--state", "active_allocated")
        for dimension in DIMENSIONS:
            with self.subTest(dimension):
                rows = self.document("top", name, *args, "--by", dimension)["rows"]
                lines = self.output("folded", name, *args, "--group-by", dimension).splitlines()
                for row in rows:
                    own = [line for line in lines if line.startswith(row["site"] + ";")]
                    self.assertEqual(folded_total("\n".join(own)), row["bytes"])
                self.assertEqual(sum(column(rows, "bytes")), 28 * MIB + 1024)

                series = self.document("timeline", name, "--by", dimension)["series"]
                self.assertCountEqual(series, column(rows, "site"))

    def test_an_allocation_has_the_pool_of_its_segment(self):
        rows = self.document("top", self.save("s", worked_example()), "--churn", "--by", "pool")[
            "rows"
        ]
        self.assertEqual(column(rows, "site", "count"), [("pool_0_1", 1), ("pool_0_0", 3)])

    def test_free_memory_is_the_category_free(self):
        name = self.save("snapshot", worked_example())
        rows = self.document("top", name, "--by", "category", "--state", "inactive")["rows"]
        self.assertEqual(column(rows, "site"), ["free"])
        self.assertIn("\nfree;", self.output("folded", name, "--group-by", "category"))


class TextTables(JobTest):
    def test_every_table_fits_80_columns(self):
        files = [
            TESTDATA / name
            for name in (
                "training.pickle",
                "recordings/b_full_leak_expandable.pickle.gz",
                "two-devices.json.gz",
            )
        ]
        lines = ["top --at peak", "trace", "oom", "stats --map", "leaks", "allocations --at peak"]
        lines += ["allocations --pins", "allocations --all", "check --max-peak 1GiB --no-leaks"]
        runs = [(*line.split(), file) for line in lines for file in files]
        runs += [("stats", *files), ("oom", *files), ("diff", *files[:2], "--format", "text")]
        for args in runs:
            with self.subTest(args):
                self.assertIn(widest(self.memviz(*args).out), range(40, 81))

    def test_a_cell_that_does_not_fit_goes_below_its_row_in_one_piece(self):
        name = "long_" * 12
        blocks = [block(MIB, frame("a.py", 1, function)) for function in ("f", "g", name)]
        lines = self.output("top", self.save("snapshot", snapshot(segment(*blocks)))).splitlines()
        self.assertEqual(
            lines[-5:],
            [
                "  bytes  share  blocks  site      via",
                "1.0 MiB  33.3%       1  a.py:1:f",
                "1.0 MiB  33.3%       1  a.py:1:g",
                "1.0 MiB  33.3%       1",
                f"  site: a.py:1:{name}",
            ],
        )

    def test_a_figure_keeps_its_unit_on_its_line(self):
        for name in (
            "training.pickle",
            "recordings/b_full_leak_expandable.pickle.gz",
            "two-devices.json.gz",
        ):
            text = self.output("stats", TESTDATA / name) + self.output("oom", TESTDATA / name)
            self.assertNotRegex(text, r"\d\n *(B|[KMG]iB|us|ms|s)\b")
