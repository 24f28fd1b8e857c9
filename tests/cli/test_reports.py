"""What the reports on the history write, and what they refuse, on hand-made snapshots."""

from __future__ import annotations

import csv
import io
import json
import os
import pickle
import pty
import re
import select
import subprocess
import tty
from xml.etree import ElementTree

import writers
from support import (
    HANG_SECONDS,
    MEMVIZ,
    SVG,
    CliTest,
    Picture,
    Record,
    block,
    environment,
    frame,
    segment,
    snapshot,
)
from test_terminal import on_terminal, read_until_closed, widest

KIB = 1024
MIB = 1024 * KIB
BASE = 1 << 32
EPOCH_US = 1_700_000_000_000_000
SITE = frame("train.py", 7, "step")
REPORTS = ("stats", "top", "timeline", "trace", "oom", "leaks")


def event(action: str, addr: int, size: int, seconds: float, site: Record = SITE, **fields):
    time_us = EPOCH_US + round(seconds * 1e6)
    known = {"action": action, "addr": addr, "size": size, "stream": 0, "time_us": time_us}
    return {**known, "frames": [site], **fields}


def freed(addr: int, size: int, seconds: float) -> list[Record]:
    return [event(action, addr, size, seconds) for action in ("free_requested", "free_completed")]


def oom(seconds: float, site: Record = SITE) -> Record:
    failed = event("oom", 0, 1024 * MIB, seconds, site, device_free=MIB)
    del failed["addr"]
    return failed


def free_block(size: int) -> Record:
    return block(size, state="inactive")


def annotation(name: str, start: float, end: float) -> list[Record]:
    return [
        {"name": name, "stage": stage, "device": 0, "time_us": EPOCH_US + round(seconds * 1e6)}
        for stage, seconds in (("START", start), ("END", end))
    ]


def leaking(steps=4, leak=512, site: Record = SITE, label="forward", **fields) -> Record:
    """Each step takes a second, keeps `leak` bytes and borrows 8 MiB. The last ends in an OOM."""
    events = [event("segment_alloc", BASE, 2 * MIB, 0)]
    events.append(event("segment_alloc", 2 * BASE, 20 * MIB, 0))
    marks = []
    for step in range(steps):
        events.append(event("alloc", BASE + leak * step, leak, step, site))
        events.append(event("alloc", 2 * BASE, 8 * MIB, step + 0.25))
        events += freed(2 * BASE, 8 * MIB, step + 0.5)
        marks += annotation(label, step, step + 0.5)
    kept = segment(*[block(leak, site)] * steps, free_block(2 * MIB - leak * steps), address=BASE)
    spare = segment(free_block(20 * MIB), address=2 * BASE)
    log = [*events, oom(steps, site)]
    return snapshot(kept, spare, device_traces=[log], external_annotations=marks, **fields)


def worked_events() -> list[Record]:
    return [
        event("segment_alloc", BASE, 2 * MIB, 0),
        event("alloc", BASE, 1000, 0),
        event("segment_alloc", 2 * BASE, 20 * MIB, 0, stream=7),
        event("alloc", 2 * BASE, 5 * MIB - 100, 0.5, stream=7),
        event("alloc", 2 * BASE + 5 * MIB, 5 * MIB, 0.5, stream=7),
        event("segment_alloc", 3 * BASE, 18 * MIB, 1),
        event("alloc", 3 * BASE, 18 * MIB, 1),
        *freed(3 * BASE, 18 * MIB, 1.05),
        event("free_requested", 2 * BASE + 5 * MIB, 5 * MIB, 2, stream=7),
    ]


def worked_example() -> Record:
    """A small segment, one on stream 7 with a pending free, and an empty one in a private pool."""
    small = [block(KIB, SITE, requested_size=1000), free_block(2 * MIB - KIB)]
    large = [
        block(5 * MIB, SITE, requested_size=5 * MIB - 100),
        block(5 * MIB, SITE, state="active_pending_free"),
        free_block(10 * MIB),
    ]
    return snapshot(
        segment(*small, address=BASE, segment_type="small"),
        segment(*large, address=2 * BASE, segment_type="large", stream=7),
        segment(free_block(18 * MIB), address=3 * BASE, segment_pool_id=[0, 1]),
        device_traces=[worked_events()],
        allocator_settings={
            "PYTORCH_CUDA_ALLOC_CONF": "garbage_collection_threshold:0.6",
            "garbage_collection_threshold": 0.6,
            "max_split_size": -1,
            "expandable_segments": False,
        },
    )


def columns(rows: list[Record], *keys: str) -> list[tuple]:
    return [tuple(row[key] for key in keys) for row in rows]


def of_class(picture: Picture, name: str) -> list[ElementTree.Element]:
    return picture.root.findall(f".//*[@class='{name}']")


class ReportTest(CliTest):
    def report(self, document: Record, *args: object) -> str:
        return self.output(*args, stdin=json.dumps(document))

    def parsed(self, document: Record, *args: object) -> Record:
        return json.loads(self.report(document, *args, "--format", "json"))

    def rows(self, document: Record, *args: object) -> list[Record]:
        text = self.report(document, *args, "--format", "csv")
        return list(csv.DictReader(io.StringIO(text), strict=True))


def named(name: str, filename: str = "a.py") -> Record:
    """The name is a function, an annotation, and the key and the value of a setting."""
    return leaking(site=frame(filename, 1, name), label=name, allocator_settings={name: name})


class HostileNames(ReportTest):
    def test_text_has_no_control_characters(self):
        document = named("red\x1b[31m\x07\r\nforged\x9b")
        for command in REPORTS:
            with self.subTest(command):
                text = self.report(document, command, "--format", "text")
                self.assertIn("forged", text)
                self.assertNotRegex(text, r"[\x00-\x09\x0b-\x1f\x7f-\x9f]|\nforged")

    def test_json_keeps_quotes_and_backslashes(self):
        name = '"}], "x": \\u0041\\ </script> 漢😀'
        document, site = named(name), f"a.py:1:{name}"
        self.assertEqual(self.parsed(document, "top")["rows"][0]["site"], site)
        self.assertEqual(self.parsed(document, "leaks")["suspects"][0]["site"], site)
        self.assertEqual(self.parsed(document, "trace")["events"][-1]["site"], site)
        self.assertEqual(self.parsed(document, "oom")["ooms"][0]["site"], site)
        self.assertIn(site, self.parsed(document, "timeline")["series"])
        self.assertEqual(self.parsed(document, "stats")["files"][0]["settings"], {name: name})

    def test_csv_keeps_quotes_and_commas_in_one_cell(self):
        for command in ("top", "trace", "leaks"):
            with self.subTest(command):
                last = self.rows(named('f("a", b),"'), command)[-1]
                self.assertEqual(last["site"], 'a.py:1:f("a", b),"')
                self.assertNotIn(None, last)

    def test_no_csv_cell_is_a_formula(self):
        for command in ("top", "trace", "leaks"):
            for sign in "=+-@":
                with self.subTest(command=command, sign=sign):
                    last = self.rows(named("f", f"{sign}SUM(A1).py"), command)[-1]
                    self.assertEqual(last["site"], f"'{sign}SUM(A1).py:1:f")

    def test_markdown_has_no_markup_from_names(self):
        document = named("x|y <img src=z> [a](b) `c` *d*\n# e")
        for command in ("stats", "top", "oom", "leaks"):
            with self.subTest(command):
                text = self.report(document, command, "--format", "markdown")
                self.assertIn("img src", text)
                self.assertNotRegex(text, r"x\|y|(?<!\\)(<img|\[a\]|`c|\*d)|\n# e")

    def test_the_svg_has_no_elements_from_names(self):
        name = "]]></text><script>\"'&amp"
        picture = Picture(self.report(named(name), "timeline", "--title", name))
        self.assertEqual(list(picture.root.iter(f"{SVG}script")), [])
        self.assertIn(f"a.py:1:{name}", picture.texts)
        self.assertEqual(picture.texts.count(name), 2)

    def test_the_svg_has_no_characters_that_xml_forbids(self):
        picture = Picture(self.report(named("a\x00\x1b\ud800\ufffe\uffffz"), "timeline"))
        self.assertRegex("\n".join(picture.texts), r"a\.py:1:a.+z")


class Timeline(ReportTest):
    def test_the_svg_marks_the_peak_the_oom_and_annotations(self):
        picture = Picture(self.report(leaking(), "timeline"))
        (peak,) = of_class(picture, "peak")
        self.assertEqual(peak.findtext(f"{SVG}title"), f"{8 * MIB + 4 * 512:,} bytes")
        self.assertEqual(len(of_class(picture, "oom")), 1)
        (band,) = of_class(picture, "band")
        self.assertEqual(band.attrib["d"].count("M"), 4)
        self.assertLessEqual({"peak 8.0 MiB", "forward", "reserved"}, set(picture.texts))

    def test_a_window_leaves_out_the_marks_beyond_it(self):
        picture = Picture(self.report(leaking(), "timeline", "--to", "time:1.6"))
        (peak,) = of_class(picture, "peak")
        self.assertEqual(peak.findtext(f"{SVG}title"), f"{8 * MIB + 2 * 512:,} bytes")
        self.assertEqual(of_class(picture, "oom"), [])

    def test_the_svg_does_not_grow_with_the_log(self):
        same_shape = (leaking(steps=500, leak=4096), leaking(steps=4000, leak=512))
        short, long = (self.report(log, "timeline", "--width", 400) for log in same_shape)
        self.assertLess(len(long), 1.25 * len(short))

    def test_one_event_makes_a_picture(self):
        log = [event("alloc", BASE, KIB, 0)]
        document = snapshot(segment(block(KIB, SITE), address=BASE), device_traces=[log])
        picture = Picture(self.report(document, "timeline"))
        self.assertIn("peak 1.0 KiB", picture.texts)
        self.assertNotRegex(picture.source, r"nan|inf\b")

    def test_text_keeps_to_its_width(self):
        for name in ("f", "long" * 60, "漢" * 60):
            for width in (30, 41, 80, 200):
                with self.subTest(name=name[:4], width=width):
                    text = self.report(named(name), "timeline", "--format=text", "--width", width)
                    unbroken = [line for line in text.splitlines() if len(line.split()) == 1]
                    rest = [line for line in text.splitlines() if line not in unbroken]
                    self.assertEqual(widest("\n".join(rest)), width)

    def test_text_fits_the_terminal(self):
        path = self.dir / self.write("in.json", json.dumps(leaking()))
        result = on_terminal("timeline", path, "--format", "text", columns=57)
        self.assertEqual(widest(result.out), 57)


class Top(ReportTest):
    def test_free_memory_belongs_to_no_site(self):
        stale = block(2048, SITE, state="inactive")
        data = json.dumps(snapshot(segment(block(512, SITE), stale, free_block(1024))))
        table = self.output("top", "--state", "inactive", stdin=data)
        self.assertRegex(table, r"3.0 KiB +100.0% .* 2 +<gaps> +\(free memory\)")


class Stats(ReportTest):
    def setUp(self) -> None:
        super().setUp()
        (self.file,) = self.parsed(worked_example(), "stats", "--map")["files"]
        (self.device,) = self.file["devices"]

    def test_counters(self):
        keys = ("allocated", "active", "requested", "reserved")
        end = (5 * MIB + KIB, 10 * MIB + KIB, 10 * MIB + 900, 40 * MIB)
        peak = (28 * MIB + KIB, 28 * MIB + KIB, 28 * MIB + 900, 40 * MIB)
        self.assertEqual(columns([self.device["end"], self.device["peak"]], *keys), [end, peak])
        self.assertEqual(columns([self.device], "history", "peak_exact"), [("complete", True)])

    def test_efficiency_is_allocated_over_reserved(self):
        self.assertAlmostEqual(self.device["efficiency"], (5 * MIB + KIB) / (40 * MIB), 5)
        self.assertAlmostEqual(self.device["peak_efficiency"], (28 * MIB + KIB) / (40 * MIB), 5)

    def test_rounding_waste_is_active_less_requested(self):
        self.assertEqual(self.device["rounding_waste"], 24 + 100)

    def test_fragmentation_leaves_out_empty_segments(self):
        self.assertAlmostEqual(self.device["fragmentation"], (12 * MIB - KIB) / (40 * MIB), 5)

    def test_free_bytes_by_stream_and_pool(self):
        self.assertCountEqual(
            columns(self.device["free_by_stream"], "stream", "pool", "bytes", "blocks"),
            [("0", "0_0", 2 * MIB - KIB, 1), ("7", "0_0", 10 * MIB, 1), ("0", "0_1", 18 * MIB, 1)],
        )
        self.assertEqual(self.device["free"], 30 * MIB - KIB)
        self.assertEqual(self.device["largest_free"], 18 * MIB)

    def test_counts_rates_and_sizes(self):
        expected = {
            "seconds": 2,
            "allocations": 4,
            "frees": 2,
            "allocations_per_second": 2,
            "frees_per_second": 1,
            "allocated_bytes": 28 * MIB + KIB,
            "freed_bytes": 23 * MIB,
            "mean_size": 7 * MIB + 256,
            "largest_size": 18 * MIB,
        }
        self.assertEqual({key: self.device[key] for key in expected}, expected)

    def histogram(self, key: str) -> list[tuple]:
        filled = [row for row in self.device[key] if row["count"]]
        return columns(filled, "from", "below", "count", "bytes")

    def test_histogram_of_sizes(self):
        expected = [
            (KIB, 4 * KIB, 1, KIB),
            (4 * MIB, 16 * MIB, 2, 10 * MIB),
            (16 * MIB, 64 * MIB, 1, 18 * MIB),
        ]
        self.assertEqual(self.histogram("sizes"), expected)

    def test_histogram_of_lifetimes(self):
        expected = [(0.01, 0.1, 1, 18 * MIB), (1, 10, 1, 5 * MIB)]
        self.assertEqual(self.histogram("lifetimes"), expected)

    def test_settings(self):
        self.assertEqual(self.file["settings"], worked_example()["allocator_settings"])

    def test_the_map_draws_live_pending_and_free_bytes(self):
        expected = ["▄" + "·" * 47, "█" * 12 + "░" * 12 + "·" * 24, "·" * 48]
        self.assertEqual([row["map"] for row in self.device["map"]], expected)
        narrow = "█" * 6 + "░" * 6 + "·" * 12
        self.assertIn(narrow, self.report(worked_example(), "stats", "--map"))
        self.assertNotIn(narrow, self.report(worked_example(), "stats"))

    def test_the_map_and_the_free_blocks_follow_the_moment(self):
        text = self.report(worked_example(), "stats", "--map", "--at=event:3", "--format=json")
        (device,) = json.loads(text)["files"][0]["devices"]
        self.assertEqual(device["at_event"], 3)
        self.assertEqual((device["free"], device["largest_free"]), (17 * MIB - KIB, 15 * MIB))
        self.assertEqual(
            columns(device["map"], "size", "active"), [(2 * MIB, KIB), (20 * MIB, 5 * MIB)]
        )
        self.assertEqual(device["end"], self.device["end"])

    def test_each_stream_has_its_own_peak(self):
        self.assertEqual(
            columns(self.device["streams"], "stream", "end", "peak", "peak_event"),
            [("0", KIB, 18 * MIB + KIB, 6), ("7", 5 * MIB, 10 * MIB, 4)],
        )
        self.assertRegex(
            self.report(worked_example(), "stats"), r"\n +7 +5.0 MiB +10.0 MiB +event 4"
        )

    def test_text_gives_the_same_figures(self):
        text = self.report(worked_example(), "stats")
        self.assertRegex(text, r"\A[^\n]*28\.0 MiB allocated at the peak")
        self.assertRegex(text, r"\nefficiency +12\.5% +70\.0%")
        self.assertRegex(text, r"\nfragmentation +30\.0% +30\.0%")
        self.assertRegex(text, r"\nrounding waste +124 B")

    def test_every_encoding_gives_the_same_stats(self):
        expected = self.report(worked_example(), "stats", "--map", "--format", "json").encode()
        for encode in (pickle.dumps, writers.libtorch_pickle, writers.msgpack):
            with self.subTest(encode.__name__):
                data = encode(worked_example())
                result = self.memviz("stats", "--map", "--format", "json", stdin=data)
                self.assert_prints(result, expected)


class Refusals(ReportTest):
    def assert_all_refused(self, data: bytes | str, cases: dict[str, str]) -> None:
        for command, phrase in cases.items():
            with self.subTest(command):
                self.assert_refused(self.memviz(*command.split(), stdin=data), phrase)

    def test_a_faulty_event_is_named_by_its_path(self):
        good = event("alloc", BASE, 512, 0)
        faults = [
            (5, ": expected an event"),
            ({}, ".action"),
            ({"action": "alloc", "size": 512}, ".addr"),
            ({"action": "alloc", "addr": BASE}, ".size"),
            ({**good, "action": 5}, ".action"),
            ({**good, "addr": "x"}, ".addr"),
            ({**good, "size": -1}, ".size"),
            ({**good, "frames": 3}, ".frames"),
        ]
        for faulty, path in faults:
            document = snapshot(device_traces=[[], [good, good, faulty]])
            for encode in (writers.json_text, pickle.dumps, writers.msgpack):
                with self.subTest(event=faulty, encoding=encode.__name__):
                    result = self.memviz("stats", stdin=encode(document))
                    self.assert_refused(result, f"device_traces[1][2]{path}")

    def test_malformed_moments(self):
        moments = ("soon", "event:", "event:-1", "event:1.5", "time:", "time:nan", "time:-1")
        cases = {f"top --at {moment}": f"'{moment}'" for moment in moments}
        self.assert_all_refused(json.dumps(worked_example()), cases)

    def test_moments_that_the_log_lacks(self):
        cases = {
            "top --at event:10": "0 to 9",
            "memory --at time:3": "2 seconds",
            "folded --at oom": "no OOM",
            "stats --at oom": "no OOM",
            "trace --from event:5 --to event:2": "between --from and --to",
            "timeline --from end --to start": "between --from and --to",
        }
        self.assert_all_refused(json.dumps(worked_example()), cases)

    def test_without_history_the_call_that_records_one_is_named(self):
        commands = ["timeline", "trace", "top --churn", "top --at start", "memory --at peak"]
        commands += ["segments --at oom", "folded --at event:0"]
        data = json.dumps(snapshot(segment(block(512, SITE))))
        self.assert_all_refused(data, dict.fromkeys(commands, "_record_memory_history"))

    def test_options_that_exclude_each_other(self):
        cases = {
            "top --churn --at peak": "--churn",
            "top --churn --state inactive": "--state",
            "timeline --format csv --title x": "--title",
            "timeline --format json --width 50": "--width",
            "timeline --format text --buckets 5": "--buckets",
            **{f"{command} --at peak": "--at" for command in ("oom", "leaks")},
        }
        self.assert_all_refused(json.dumps(worked_example()), cases)

    def test_a_cut_pickle_gives_no_report(self):
        commands = [*REPORTS, "memory --at peak", "segments --at start", "folded --at event:0"]
        data = pickle.dumps(worked_example())[:-20]
        self.assert_all_refused(data, dict.fromkeys(commands, "cut short"))

    def test_a_cut_pickle_still_gives_the_final_flame_graphs(self):
        data = pickle.dumps(worked_example())[:-20]
        for command in ("memory", "segments", "folded"):
            with self.subTest(command):
                result = self.memviz(command, "--at", "end", stdin=data)
                self.assert_warned(result, "cut short")
                self.assertIn("train.py:7:step", result.out)


class Reader:
    """`memviz stats`, reading a pipe. Standard error is a terminal or another pipe."""

    def __init__(self, *options: str, terminal: bool) -> None:
        self.errors, theirs = pty.openpty() if terminal else os.pipe()
        if terminal:
            tty.setraw(theirs)
        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": theirs}
        self.process = subprocess.Popen([MEMVIZ, "stats", *options], env=environment(), **streams)
        os.close(theirs)

    def feed(self, data: bytes) -> None:
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def finish(self, data: bytes) -> tuple[int, str]:
        self.process.communicate(data, timeout=HANG_SECONDS)
        errors = read_until_closed(self.errors)
        os.close(self.errors)
        return self.process.returncode, errors.decode()


def trickle(readers: list[Reader]) -> None:
    """Feeds JSON's white space to each reader in turn, until the last has something to say."""
    for _ in range(500):
        for reader in readers:
            reader.feed(b" " * (256 * KIB))
        if select.select([readers[-1].errors], [], [], 0.02)[0]:
            return


def left_on_line(text: str) -> str:
    """What a terminal shows once each carriage return has let the next part overwrite."""
    line = ""
    for part in text.split("\r"):
        line = part + line[len(part) :]
    return line.strip()


class Progress(CliTest):
    def test_a_slow_pipe_shows_progress_only_on_a_terminal_and_erases_it(self):
        data = json.dumps(worked_example()).encode()
        cut = re.search(rb'"device_traces": \[\[', data).end()
        readers = [Reader(terminal=False), Reader("--quiet", terminal=True), Reader(terminal=True)]
        for reader in readers:
            reader.feed(data[:cut])
        trickle(readers)
        piped, quiet, (status, shown) = (reader.finish(data[cut:]) for reader in readers)
        self.assertEqual((piped, quiet, status), ((0, ""), (0, ""), 0))
        self.assertRegex(shown, r"\A\r[^\n]*\d [KMG]iB[^\n]*\r\Z")
        self.assertEqual(left_on_line(shown), "")
