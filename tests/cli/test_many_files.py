"""Several files or a directory: names, order, bystanders, failed dumps, workers and ranks."""

from __future__ import annotations

import csv
import io
import json
import os
import pickle
import zipfile
from collections.abc import Iterable, Mapping

import writers
from support import CliTest, Picture, Record, block, folded_total, frame, segment, snapshot

MIB = 1 << 20
WEIGHTS = "model.py:10:build"
ACTIVATIONS = "model.py:50:forward"
CACHE = "cache.py:30:remember"
COMMANDS = (("stats",), ("leaks",), ("check", "--max-allocated", "1GiB"), ("folded",))


def frame_at(site: str) -> Record:
    filename, line, name = site.split(":", 2)
    return frame(filename, int(line), name)


def dump(
    kept: Mapping[str, int],
    borrowed: Mapping[str, int] | None = None,
    *,
    device: int = 0,
    history: bool = True,
    seconds: int = 0,
) -> Record:
    """Each site has a segment of so many MiB. The borrowed ones are gone again by the dump."""
    segments, events, releases = [], [], []
    for index, (site, mib) in enumerate([*kept.items(), *(borrowed or {}).items()]):
        if not mib:
            continue
        address, size, where = (index + 1) << 36, mib * MIB, frame_at(site)
        event = {"addr": address, "size": size, "stream": 0, "frames": [where]}
        event["time_us"] = (1_700_000_000 + seconds) * 10**6
        events += [{"action": action, **event} for action in ("segment_alloc", "alloc")]
        if index < len(kept):
            segments.append(segment(block(size, where), address=address, device=device))
        else:
            actions = ("free_requested", "free_completed", "segment_free")
            releases += [{"action": action, **event} for action in actions]
    log = events + releases if history else []
    return snapshot(*segments, device_traces=[[] for _ in range(device)] + [log])


def joined(first: Record, second: Record) -> Record:
    """One snapshot from a dump of device 0 and a dump of device 1."""
    logs = [first["device_traces"][0], second["device_traces"][1]]
    return snapshot(*first["segments"], *second["segments"], device_traces=logs)


def column(rows: Iterable[Record], *keys: str) -> list:
    return [row[keys[0]] if len(keys) == 1 else tuple(row[key] for key in keys) for row in rows]


class JobTest(CliTest):
    def save(self, name: str, content: Record | bytes | str) -> str:
        (self.dir / name).parent.mkdir(parents=True, exist_ok=True)
        return self.write(name, pickle.dumps(content) if isinstance(content, dict) else content)

    def document(self, *args: object, status: int = 0, stdin: bytes | str = b"") -> Record:
        result = self.memviz(*args, "--format", "json", stdin=stdin)
        self.assertEqual(result.status, status, result.err)
        return json.loads(result.out)

    def prose(self, *args: object, status: int = 0) -> str:
        """The output on one line, so that a phrase is found wherever it wraps."""
        result = self.memviz(*args)
        self.assertEqual(result.status, status, result.err)
        return " ".join(result.out.split())


SMALL = pickle.dumps(dump({WEIGHTS: 4}))


class Names(JobTest):
    def listed(self, names: Iterable[str], *args: str) -> list[tuple]:
        for name in names:
            self.save(name, SMALL)
        return column(self.document("stats", *args)["files"], "file", "rank", "step")

    def test_rank_and_step_come_from_the_usual_names_in_numeric_order(self):
        patterns = (
            "iteration_{step}/rank{rank}_memory_snapshot.pickle",
            "step_{step}/{rank}_step_{step}.pickle",
            "memory_snapshot-rank{rank}_iter{step}.pickle",
            "step{step}/after_update_rank{rank}_pid{pid}.pickle",
        )
        for directory, pattern in zip("abcd", patterns):
            expected = [
                (f"{directory}/" + pattern.format(rank=rank, step=step, pid=900 - rank), rank, step)
                for step in (0, 9, 100)
                for rank in (0, 2, 11)
            ]
            with self.subTest(pattern):
                self.assertEqual(self.listed([row[0] for row in expected], directory), expected)

    def test_names_with_a_rank_and_no_step(self):
        patterns = ("a/snapshot_{}.pickle", "b/1755000000.25-TP-{}-memory.pickle")
        for pattern in patterns:
            expected = [(pattern.format(rank), rank, None) for rank in (0, 2, 11)]
            with self.subTest(pattern):
                self.assertEqual(self.listed([row[0] for row in expected], pattern[0]), expected)

    def test_a_rank_in_the_file_name_beats_one_in_the_name_of_an_experiment(self):
        for name in ("rank3_memory_snapshot", "3_step_5", "17-TP-3-memory", "snapshot_3"):
            path = f"lora_rank16/{name}.pickle"
            with self.subTest(name):
                self.assertEqual(self.listed([path], path)[0][1], 3)

    def test_other_names_have_neither_and_are_in_natural_order(self):
        names = [f"job/{name}.pickle" for name in ("crank7", "dump2", "dump9", "dump10", "writer3")]
        self.assertEqual(self.listed(names, "job"), [(name, None, None) for name in names])

    def test_named_files_are_sorted_only_if_they_differ_in_numbers(self):
        for given, expected in (
            (["dump10", "dump100", "dump9"], ["dump9", "dump10", "dump100"]),
            (["warm", "cold", "hot"], ["warm", "cold", "hot"]),
        ):
            self.assertEqual([row[0] for row in self.listed(given, *given)], expected)


class Directories(JobTest):
    def found(self, *args: str) -> list[str]:
        return column(self.document("stats", *args)["files"], "file")

    def test_the_search_is_recursive_without_hidden_entries_or_linked_directories(self):
        for name in ("job/a/b/c/deep", "job/top", "job/.hidden", "job/.git/x", "other/x"):
            self.save(name, SMALL)
        (self.dir / "job/latest").symlink_to("../other")
        (self.dir / "job/link").symlink_to("../other/x")
        os.mkfifo(self.dir / "job/pipe")
        for spelling in ("job", "job/"):
            self.assertEqual(self.found(spelling), ["job/a/b/c/deep", "job/link", "job/top"])
        self.assertEqual(self.found("job/latest"), ["job/latest/x"])

    def test_every_encoding_is_found_by_its_content(self):
        content = dump({WEIGHTS: 4})
        for number, encode in enumerate(writers.ALL.values()):
            self.save(f"job/{number}.log", encode(content))
        files = self.document("stats", "job")["files"]
        allocated = [file["devices"][0]["end"]["allocated"] for file in files]
        self.assertEqual(allocated, [4 * MIB] * len(writers.ALL))

    def assert_skipped(self, bystanders: Mapping[str, bytes | str]) -> None:
        for number, (name, content) in enumerate(bystanders.items()):
            with self.subTest(name):
                dumped = self.save(f"{number}/snapshot_0.pickle", SMALL)
                self.save(f"{number}/{name}", content)
                result = self.memviz("stats", number, "--format", "json")
                self.assert_warned(result, "skipped 1 file", name)
                self.assertEqual(column(json.loads(result.out)["files"], "file"), [dumped])

    def test_logs_and_configurations_are_skipped(self):
        self.assert_skipped(
            {
                "rank0.log": "[rank0]:[W1225 10:00:00] step 1 loss 2.5\n",
                "train.log": "[2026-01-02 03:04:05] INFO starting\n",
                "loguru.log": "{time} | INFO | starting\n",
                "conda.log": "(base) $ python train.py\n",
                "rank0_memory.err": "",
                "blank.txt": "\n\n",
                "config.json": json.dumps({"layers": 12, "devices": [0, 1]}),
                "dataset.json": json.dumps({"segments": 4, "name": "speech"}),
                "transcript.json": json.dumps({"segments": [{"start": 0.5, "text": "hello"}]}),
                "losses.json": "[2.5, 2.25]",
                "history.json": json.dumps([{"step": 1, "loss": 2.5}]),
                "none.json": "[]",
                "nothing.json": "{}",
                "metrics.jsonl": '{"step": 1}\n{"step": 2}\n',
                "nan.json": '{"loss": NaN}',
                "trace.json.gz": writers.gzipped(b'{"traceEvents": [{"ph": "X", "ts": 1}]}'),
                "config.yaml": "layers: 12\n",
                "pyproject.toml": '[project]\nname = "gpt"\n',
                "train.py": "import torch\n",
                "metrics.csv": "step,loss\n1,2.5\n",
                "index.html": "<!DOCTYPE html><html><body>Results</body></html>",
            }
        )

    def test_checkpoints_and_other_binary_files_are_skipped(self):
        archive = io.BytesIO()
        with zipfile.ZipFile(archive, "w") as members:
            members.writestr(zipfile.ZipInfo("model/data.pkl"), pickle.dumps({"step": 1}))
        header = b'{"w":{"dtype":"F32","shape":[1],"data_offsets":[0,4]}}'
        self.assert_skipped(
            {
                "model.pt": archive.getvalue(),
                "legacy.pt": pickle.dumps(0x1950A86A20F9469CFC6C, 2) + pickle.dumps(1001, 2),
                "rank0_state.pkl": pickle.dumps({"step": 1, "rng": bytes(100)}),
                "losses.pickle": pickle.dumps([2.5, 2.25]),
                "args.pkl": pickle.dumps(range(3)),
                "flax.msgpack": writers.msgpack({"params": {"w": [1, 2]}}),
                "tokens.npy": b"\x93NUMPY\x01\x00v\x00{'descr': '<i8'}\n" + bytes(64),
                "loss.png": b"\x89PNG\r\n\x1a\n" + bytes(64),
                "zeros.bin": bytes(4096),
                # The first byte is the header's length, and so can be anything.
                **{
                    f"model{length}.safetensors": length.to_bytes(8, "little")
                    + header.ljust(length)
                    + bytes(4)
                    for length in (88, 120, 128, 136, 144, 152, 384, 640, 1152)
                },
            }
        )

    def test_outputs_of_memviz_are_skipped(self):
        outputs = {
            "memory": ("svg", "folded", "speedscope.json", "pb.gz"),
            "stats": ("json", "csv", "md", "txt"),
            "stats --map": ("json",),
            "top": ("json",),
            "trace": ("json",),
            "timeline": ("json",),
            "leaks": ("json",),
            "report": ("html",),
            "check --no-oom": ("json", "xml"),
        }
        self.save("job/dump", SMALL)
        for number, (command, extensions) in enumerate(outputs.items()):
            for extension in extensions:
                self.output(*command.split(), "job/dump", "-o", f"job/{number}.{extension}")
        self.assertEqual(self.found("job"), ["job/dump"])
        count = sum(map(len, outputs.values()))
        self.assert_warned(self.memviz("stats", "job"), f"skipped {count} files")
        self.assertEqual(self.memviz("stats", "job", "--quiet").err, "")

    def test_a_directory_without_snapshots_is_an_error(self):
        (self.dir / "job").mkdir()
        for command in COMMANDS:
            self.assert_refused(self.memviz(*command, "job"), "job", "no snapshot")

    def test_a_directory_without_snapshots_is_an_error_beside_one_that_has_some(self):
        self.save("node0/snapshot_0.pickle", SMALL)
        (self.dir / "node1").mkdir()
        result = self.memviz("check", "node0", "node1", "--no-oom")
        self.assertEqual(result.status, 2)
        self.assertIn("node1", result.err)


class Unreadable(JobTest):
    def test_failed_dumps_in_a_directory_are_reported(self):
        failures = {
            "empty.pickle": b"",
            "empty.pkl": b"",
            "two_bytes.pickle": SMALL[:2],
            "cut_early.pickle": SMALL[:20],
            "cut_in_half.pickle": SMALL[: len(SMALL) // 2],
            "cut_at_the_end.pickle": SMALL[:-1],
            "cut.pickle.gz": writers.gzipped(SMALL)[:-20],
            "cut.json": json.dumps(dump({WEIGHTS: 4}))[:-20],
            "rank1_memory_snapshot.pickle": bytes(4096),
            "1_step_5.pickle": bytes(4096),
            "update_rank1_pid7.pickle": bytes(4096),
        }
        for number, (name, content) in enumerate(failures.items()):
            with self.subTest(name):
                good = self.save(f"{number}/good.pickle", SMALL)
                bad = self.save(f"{number}/{name}", content)
                report = self.document("stats", number, status=2)
                self.assertEqual(column(report["files"], "file"), [good])
                self.assertEqual(column(report["unreadable"], "file"), [bad])

    def test_a_dangling_link_to_a_dump_is_reported(self):
        self.save("job/snapshot_0.pickle", SMALL)
        (self.dir / "job/snapshot_1.pickle").symlink_to("gone")
        report = self.document("stats", "job", status=2)
        self.assertEqual(column(report["unreadable"], "file"), ["job/snapshot_1.pickle"])

    def test_each_is_named_and_the_rest_are_still_reported(self):
        good = [self.save(name, SMALL) for name in ("first", "second")]
        bad = ["missing", self.save("notes", "hello\n"), self.save("cut", SMALL[:40])]
        for command in COMMANDS:
            with self.subTest(command[0]):
                result = self.memviz(*command, "-q", bad[0], good[0], bad[1], good[1], bad[2])
                self.assertEqual(result.status, 2)
                self.assertEqual([line.split(": ")[1] for line in result.err.splitlines()], bad)
                self.assertIn("first", result.out)

    def test_the_output_file_is_still_written(self):
        result = self.memviz("stats", self.save("good", SMALL), "missing", "-o", "out.json")
        self.assertEqual(result.status, 2)
        report = json.loads((self.dir / "out.json").read_text())
        self.assertEqual(column(report["files"], "file"), ["good"])

    def test_all_are_named_if_none_can_be_read(self):
        names = [self.save(f"job/snapshot_{rank}.pickle", b"") for rank in range(3)]
        result = self.memviz("stats", "job")
        self.assertEqual((result.status, result.out), (2, ""))
        self.assertEqual([line.split(": ")[1] for line in result.err.splitlines()], names)


class Workers(JobTest):
    def test_output_and_messages_are_the_same_for_any_number(self):
        for step in range(4):
            for rank in range(4):
                # The first file is much the slowest, so that others overtake it.
                filler = {f"layer.py:{n}:make": 2 for n in range(1, 2 if step + rank else 500)}
                content = dump({**filler, CACHE: 2 * rank * step}, {ACTIVATIONS: 20})
                self.save(f"job/step_{step}/{rank}_step_{step}.pickle", content)
        self.save("job/step_1/empty.pickle", b"")
        self.save("job/step_2/train.log", "loss 2.5\n")
        for command in (
            "stats",
            "stats --format json",
            "leaks --format json",
            "check --no-leaks --max-peak 30MiB --format junit",
            "memory",
            "report",
        ):
            with self.subTest(command):
                serial = self.memviz(*command.split(), "job", "--jobs", 1)
                self.assertTrue(serial.data, serial.err)
                for workers in (2, 40):
                    self.assertEqual(self.memviz(*command.split(), "job", "-j", workers), serial)

    def test_the_number_must_be_positive(self):
        for workers in ("0", "-1", "many", "1.5"):
            self.assert_refused(self.memviz("stats", "--jobs", workers, stdin=SMALL), "--jobs")


class Ranks(JobTest):
    def test_one_outlier_among_64_is_named_with_its_site(self):
        for rank in range(64):
            borrowed = {ACTIVATIONS: 18 if rank == 5 else 20, CACHE: 300 * (rank == 37)}
            self.save(f"job/snapshot_{rank}.pickle", dump({WEIGHTS: 100}, borrowed))

        spread = self.document("stats", "job")["spread"]
        self.assertEqual((spread["by"], spread["count"], spread["bytes"]), ("rank", 64, 302 * MIB))
        ends = column([spread["worst"], spread["lowest"]], "rank", "peak_allocated")
        self.assertEqual(ends, [(37, 420 * MIB), (5, 118 * MIB)])
        self.assertEqual(spread["median"]["peak_allocated"], 120 * MIB)
        self.assertEqual(column(spread["rows"], "site", "delta"), [(CACHE, 300 * MIB)])

        for form in ("text", "markdown"):
            text = self.prose("stats", "job", "--format", form)
            for phrase in ("highest of 64 ranks is rank 37", "spread is 302.0 MiB", CACHE):
                self.assertIn(phrase, text)

        checks = self.document("check", "job", "--max-peak", "120MiB", status=1)["checks"]
        failed = [(c["rank"], c["sites"][0]["site"]) for c in checks if not c["passed"]]
        self.assertEqual((len(checks), failed), (64, [(37, CACHE)]))

    def test_a_rank_counts_once_with_its_highest_peak(self):
        for rank, sizes in enumerate([(10, 50), (90, 20), (30, 30)]):
            for step, size in enumerate(sizes):
                self.save(f"job/step_{step}/{rank}_step_{step}.pickle", dump({WEIGHTS: size}))
        spread = self.document("stats", "job")["spread"]
        self.assertEqual((spread["count"], spread["bytes"]), (3, 60 * MIB))
        self.assertEqual(
            column([spread["worst"], spread["median"]], "rank", "step"), [(1, 0), (0, 1)]
        )

    def test_csv_has_a_row_for_each_device_of_each_file(self):
        self.save("job/rank0_iter7", joined(dump({WEIGHTS: 2}), dump({WEIGHTS: 4}, device=1)))
        self.save("job/rank1_iter7", dump({WEIGHTS: 6}, device=3))
        rows = csv.DictReader(io.StringIO(self.output("stats", "job", "--format", "csv")))
        found = [tuple(map(int, r)) for r in column(rows, "rank", "step", "device", "allocated")]
        self.assertEqual(found, [(0, 7, 0, 2 * MIB), (0, 7, 1, 4 * MIB), (1, 7, 3, 6 * MIB)])


class Graphs(JobTest):
    def test_each_file_has_a_level_as_wide_as_its_memory(self):
        self.save("job/small", dump({WEIGHTS: 10}))
        self.save("job/large", dump({WEIGHTS: 10, CACHE: 20}))
        for command in ("memory", "segments"):
            picture = Picture(self.output(command, "job"))
            self.assertEqual(picture["small"].y, picture["large"].y)
            self.assertAlmostEqual(picture["large"].width / picture["small"].width, 3, places=1)

    def save_large_job(self) -> list[int]:
        """Seventy ranks, each with a stream of its own. Returns their sizes in MiB."""
        sizes = [100 + rank * 37 % 70 for rank in range(70)]
        for rank, size in enumerate(sizes):
            used = block((size - 10) * MIB, frame_at(CACHE if size == 100 else WEIGHTS))
            free = {"size": 10 * MIB, "state": "inactive"}
            self.save(f"job/rank{rank}", snapshot(segment(used, free, stream=rank + 1)))
        return sizes

    def test_a_picture_has_a_level_only_for_the_64_largest_files(self):
        sizes = self.save_large_job()
        largest = {f"rank{rank}" for rank, size in enumerate(sizes) if size >= 106}
        for command in ("memory", "segments"):
            result = self.memviz(command, "job")
            self.assert_warned(result, "only the 64 largest files are drawn apart")
            picture = Picture(result.out)
            self.assertEqual({name for name in picture.names if name.startswith("rank")}, largest)
            self.assertEqual(sum(name.startswith("stream_") for name in picture.names), 64)
            self.assertIn(f"{sum(range(100, 106)) * MIB:,} bytes", picture["6 other files"].detail)
            self.assertIn(f"{90 * MIB:,} bytes", picture[CACHE].detail)
            self.assertIn(f"{sum(sizes) * MIB:,} bytes", picture["all"].detail)

    def test_the_other_files_have_no_segments_and_hide_the_largest_free_block(self):
        self.save_large_job()
        names = Picture(self.output("segments", "job")).names
        self.assertEqual(sum(name.startswith("seg_") for name in names), 64)
        self.assertEqual(sum(name.startswith("free block") for name in names), 64)
        self.assertEqual(names.count("inactive"), 65)
        self.assertNotIn("Largest free", self.output("segments", "job", "--format", "tree"))
        self.assertIn("Largest free", self.output("segments", "job/rank0", "--format", "tree"))

    def test_the_other_files_keep_the_levels_that_were_asked_for(self):
        self.save_large_job()
        names = Picture(self.output("segments", "job", "--group-by", "stream")).names
        self.assertEqual(sum(name.startswith("stream_") for name in names), 70)
        self.assertEqual(sum(name.startswith("seg_") for name in names), 64)

    def test_folded_text_has_every_file(self):
        self.save_large_job()
        lines = self.output("folded", "job").splitlines()
        self.assertEqual(len({line.partition(";")[0] for line in lines}), 70)

    def test_a_moment_is_found_in_each_file(self):
        self.save("a", dump({WEIGHTS: 10}, {ACTIVATIONS: 6}))
        self.save("b", dump({WEIGHTS: 30}))
        self.assertEqual(folded_total(self.output("folded", "a", "b")), 40 * MIB)
        self.assertEqual(folded_total(self.output("folded", "a", "b", "--at", "peak")), 46 * MIB)

    def test_a_file_name_is_one_level_whatever_it_holds(self):
        names = [self.save(name, SMALL) for name in ("a;b", "c\nd")]
        rest = f"stream_0;active_allocated;{WEIGHTS} {4 * MIB}"
        self.assertEqual(self.output("folded", *names), f"a:b;{rest}\nc d;{rest}\n")
