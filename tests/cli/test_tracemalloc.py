"""Dumps of Python's tracemalloc give the figures that tracemalloc itself gives."""

from __future__ import annotations

import os
import pickle
import subprocess
import sys
import tempfile
import tracemalloc
from collections import Counter
from pathlib import Path

import writers
from support import HANG_SECONDS, HAVE_ZSTD, Picture, folded_total
from test_many_files import MIB, JobTest, column

JOB = """\
import ctypes, json, sys, tracemalloc
tracemalloc.start(int(sys.argv[1]))
cache, records = [], []
def remember():
    cache.append(bytes(1 << 20))
def parse():
    records.append(json.loads("[" + "1.5," * 5000 + "0]"))
weights = bytes(8 << 20)
draining = [bytes(1 << 19) for _ in range(4)]
ctypes.pythonapi.PyTraceMalloc_Track(389047, ctypes.c_size_t(4096), ctypes.c_size_t(5 << 30))
for step in range(4):
    remember()
    parse()
    draining.pop()
    if step == 1:
        warm = bytes(4 << 20)
    tracemalloc.take_snapshot().dump(f"host-{sys.argv[1]}-{step}.pickle")
"""
LEAK, PARSE, WEIGHTS, DRAINING, OTHER_DOMAIN = (f"job.py:{line}" for line in (5, 7, 8, 9, 10))
INNERMOST = ("--user-code", ".", "--full-paths", "-n", 10_000)


def site_of(statistic: tracemalloc.Statistic | tracemalloc.StatisticDiff) -> str:
    return str(statistic.traceback[-1])


def total_of(snapshot: tracemalloc.Snapshot) -> int:
    return sum(statistic.size for statistic in snapshot.statistics("filename"))


def made_up(*traces: tuple) -> bytes:
    return pickle.dumps(tracemalloc.Snapshot(traces, 25))


class DumpTest(JobTest):
    """A real job has dumped four times with stacks, and again with tracemalloc's one frame."""

    @classmethod
    def setUpClass(cls):
        directory = tempfile.TemporaryDirectory()
        cls.addClassCleanup(directory.cleanup)
        cls.home = home = Path(directory.name)
        (home / "job.py").write_text(JOB)
        for frames in ("25", "1"):
            command = [sys.executable, "-S", "job.py", frames]
            subprocess.run(command, cwd=home, check=True, timeout=HANG_SECONDS)
        cls.files = sorted(home.glob("host-25-*"))
        cls.shallow = sorted(home.glob("host-1-*"))
        cls.last = cls.files[-1]
        cls.snapshot = tracemalloc.Snapshot.load(cls.last)

    def assert_agrees(self, path: Path) -> None:
        snapshot = tracemalloc.Snapshot.load(path)
        report = self.document("top", path, *INNERMOST)
        self.assertEqual((report["device"], report["total"]), (-1, total_of(snapshot)))
        self.assertCountEqual(
            column(report["rows"], "site", "bytes", "count"),
            [(site_of(line), line.size, line.count) for line in snapshot.statistics("lineno")],
        )


class RealDumps(DumpTest):
    def test_top_equals_statistics_by_line(self):
        for path in (self.files[0], self.last, self.shallow[-1]):
            with self.subTest(path.name):
                self.assert_agrees(path)

    def test_top_equals_statistics_by_file(self):
        rows = self.document("top", self.last, "--by", "file", *INNERMOST)["rows"]
        files = self.snapshot.statistics("filename")
        self.assertCountEqual(
            column(rows, "site", "bytes", "count"),
            [(file.traceback[-1].filename, file.size, file.count) for file in files],
        )

    def test_stacks_equal_statistics_by_traceback_outermost_first(self):
        stacks = Counter()
        for line in self.output("folded", self.last, "--full-paths").splitlines():
            stack, _, size = line.removeprefix("stream_0;active_allocated;").rpartition(" ")
            stacks[stack] += int(size)
        expected = self.snapshot.statistics("traceback")
        self.assertEqual(stacks, {";".join(map(str, s.traceback)): s.size for s in expected})

    def test_a_site_is_the_innermost_line_of_ones_own_code(self):
        sizes = dict(column(self.document("top", self.last)["rows"], "site", "bytes"))
        self.assertEqual(list(sizes)[:2], [OTHER_DOMAIN, WEIGHTS])
        self.assertEqual(sizes[OTHER_DOMAIN] // MIB, 5 << 10)
        self.assertGreater(sizes[PARSE], 4 * 5000 * 24)
        self.assertEqual({site.partition(":")[0] for site in sizes}, {"job.py"})

    def test_memory_draws_the_lines(self):
        picture = Picture(self.output("memory", self.last, "--focus", "job.py:12"))
        self.assertIn("4.0 MiB", picture[LEAK].detail)
        self.assertEqual(picture[LEAK].width, picture["job.py:12"].width)
        self.assertIn(OTHER_DOMAIN, self.output("memory", self.last, "--format", "tree"))

    def test_stats(self):
        (file,) = self.document("stats", self.last)["files"]
        (host,) = file["devices"]
        self.assertEqual((file["producer"], host["device"]), ("tracemalloc", -1))
        self.assertEqual(set(host["end"].values()), {total_of(self.snapshot)})
        self.assertEqual(sum(column(host["sizes"], "count")), len(self.snapshot.traces))
        self.assertEqual(column([host], "history", "fragmentation"), [("none", None)])
        self.assertEqual(host["largest_size"], 5 << 30)

    def test_diff_equals_compare_to(self):
        for paths in (self.files[::3], self.files[::-3], self.shallow[1:3]):
            with self.subTest([path.name for path in paths]):
                before, after = map(tracemalloc.Snapshot.load, paths)
                report = self.document("diff", *paths, *INNERMOST)
                self.assertEqual(report["delta"], total_of(after) - total_of(before))
                self.assertCountEqual(
                    column(report["rows"], "site", "after", "delta", "after_count", "before_count"),
                    [
                        (site_of(d), d.size, d.size_diff, d.count, d.count - d.count_diff)
                        for d in after.compare_to(before, "lineno")
                        if d.size_diff
                    ],
                )

    def test_leaks_names_what_keeps_growing_and_not_what_is_large(self):
        report = self.document("leaks", *self.files)
        self.assertIs(report["conclusive"], True)
        first, *others = report["suspects"]
        self.assertEqual(column([first], "site", "device", "evidence"), [(LEAK, -1, "series")])
        self.assertAlmostEqual(first["growth_per_step"], MIB, delta=100)
        large = [row["site"] for row in others if row["growth_per_step"] > 10_000]
        self.assertEqual(large, [PARSE])
        (series,) = report["series"]
        totals = [total_of(tracemalloc.Snapshot.load(path)) for path in self.files]
        self.assertEqual(column(series["checkpoints"], "allocated"), totals)

    def test_filtered_snapshots(self):
        filters = {
            "one domain": [tracemalloc.DomainFilter(True, 389047)],
            "a library": [tracemalloc.Filter(True, "*/json/*", all_frames=True)],
            "no filter": [],
            "nothing left": [tracemalloc.Filter(True, "absent.py")],
        }
        for name, chosen in filters.items():
            with self.subTest(name):
                self.snapshot.filter_traces(chosen).dump(self.dir / "filtered")
                self.assert_agrees(self.dir / "filtered")

    def test_every_protocol_and_compression(self):
        expected = self.memviz("folded", self.files[0]).data
        first = tracemalloc.Snapshot.load(self.files[0])
        files = {f"protocol {number}": pickle.dumps(first, number) for number in range(6)}
        files["gzip"] = writers.gzipped(self.files[0].read_bytes())
        if HAVE_ZSTD:
            files["zstd"] = writers.zstd(self.files[0].read_bytes())
        for name, data in files.items():
            with self.subTest(name):
                self.assert_prints(self.memviz("folded", stdin=data), expected)

    def test_what_needs_a_history_or_segments_says_so(self):
        lacks = {
            "no history": ["timeline", "trace", "memory --at peak", "top --at start"],
            "segments": ["segments", "stats --map", f"compare {self.files[0].name}"],
        }
        self.write(self.files[0].name, self.files[0].read_bytes())
        for lack, commands in lacks.items():
            for command in commands:
                with self.subTest(command):
                    result = self.memviz(*command.split(), self.last)
                    self.assert_refused(result, "tracemalloc snapshot", lack)
        self.assert_refused(self.memviz("profile", self.last), "not a torch.profiler trace")
        self.assert_refused(self.memviz("top", self.last, "--device", 0), "-1")
        self.assertIn("Leaks cannot be found", self.prose("leaks", self.last))

    def test_check_answers_only_what_a_dump_can_tell(self):
        total = total_of(self.snapshot)
        for options, status in (
            (["--max-allocated", total], 0),
            (["--max-allocated", total - 1], 1),
            (["--max-peak", "1TiB"], 2),
            (["--max-fragmentation", "50%"], 2),
        ):
            with self.subTest(options):
                self.assertEqual(self.memviz("check", self.last, *options).status, status)

    def test_convert_refuses_it(self):
        self.assert_refused(self.memviz("convert", self.last), "tracemalloc")

    def test_a_dump_that_is_cut_short(self):
        data = self.last.read_bytes()
        for length in (40, len(data) // 2, len(data) - 1):
            with self.subTest(length):
                self.assert_refused(self.memviz("top", stdin=data[:length]), "cut short")


class MadeUpDumps(JobTest):
    def test_a_line_is_never_taken_to_have_moved(self):
        before = self.write("before", made_up((0, 4096, (("a.py", 10),), 1)))
        after = self.write("after", made_up((0, 4096, (("a.py", 11),), 1)))
        rows = self.document("diff", before, after)["rows"]
        self.assertCountEqual(
            column(rows, "site", "delta", "moved_from"),
            [("a.py:11", 4096, None), ("a.py:10", -4096, None)],
        )

    def test_traces_of_python_3_8_have_no_frame_count(self):
        text = self.output("folded", stdin=made_up((0, 64, (("b.py", 2), ("a.py", 1)))))
        self.assertEqual(text, "stream_0;active_allocated;a.py:1;b.py:2 64\n")

    def test_frames_without_a_file_and_blocks_without_a_size(self):
        names = ("<unknown>", "<string>", "<frozen importlib._bootstrap>", "é.py", "a.so", "b.cpp")
        traces = [(0, 8, ((name, 0), ("main.py", 1)), 2) for name in names]
        data = made_up(*traces, (0, 0, (("é.py", 0),), 1))
        rows = self.document("top", *INNERMOST, stdin=data)["rows"]
        lines = pickle.loads(data).statistics("lineno")
        self.assertCountEqual(
            column(rows, "site", "bytes", "count"),
            [(site_of(line), line.size, line.count) for line in lines],
        )

    def test_leaks_follows_the_numbers_in_the_names_and_not_a_shells_order(self):
        for step in range(12):
            self.write(f"host-{step}.pickle", made_up((0, MIB * (step + 1), (("a.py", 1),), 1)))
        report = self.document("leaks", *sorted(os.listdir(self.dir)))
        self.assertEqual(column(report["suspects"], "site", "growth_per_step"), [("a.py:1", MIB)])

    def test_nothing_is_imported_or_run(self):
        class Call:
            def __reduce__(self):
                return os.mkdir, ("ran",)

        self.write("tracemalloc.py", "open('imported', 'w')")
        snapshot = tracemalloc.Snapshot([(0, 64, (("a.py", 1),), 1)], 1)
        snapshot.extra = Call()
        self.assertEqual(folded_total(self.output("folded", stdin=pickle.dumps(snapshot))), 64)
        self.assert_refused(self.memviz("folded", stdin=made_up(Call())), "traces[0]")
        self.assertEqual(os.listdir(self.dir), ["tracemalloc.py"])

    def test_other_objects_of_tracemalloc_are_refused(self):
        snapshot = tracemalloc.Snapshot([(0, 64, (("a.py", 1),), 1)], 1)
        for value in (snapshot.statistics("lineno"), snapshot.traces):
            self.assert_refused(self.memviz("top", stdin=pickle.dumps(value)))

    def test_a_damaged_trace_is_refused_with_its_place(self):
        stack = (("a.py", 1),)
        for trace in (
            (0, 64),
            (0, -1, stack, 1),
            (0, "64", stack, 1),
            (0, 64, None, 1),
            (0, 64, (("a.py",),), 1),
            (0, 64, ((1, "a.py"),), 1),
            (0, 2**63 - 64, stack, 1),
        ):
            with self.subTest(trace):
                result = self.memviz("top", stdin=made_up((0, 64, stack, 1), trace))
                self.assert_refused(result, "traces[1]")
