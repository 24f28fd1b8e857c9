"""Input past a limit is refused with the limit's name, and input at the limit is read.

The program runs under caps on memory and CPU time, so a refusal that comes late fails too.
"""

from __future__ import annotations

import json
import os
import pickle
import resource
import signal
import struct
import subprocess
import sys
import unittest
from functools import cache

import traces
import writers
from support import (
    HANG_SECONDS,
    HAVE_ZSTD,
    MEMVIZ,
    CliTest,
    Result,
    block,
    environment,
    frame,
    segment,
    snapshot,
)
from test_tracemalloc import made_up as tracemalloc_dump

MIB = 1 << 20
MEMORY_CAP = 512 * MIB
IS_SANITIZED = bool(os.environ.get("MEMVIZ_SANITIZERS"))
CAPS_MEMORY = sys.platform == "linux" and not IS_SANITIZED  # a sanitizer reserves terabytes
CPU_SECONDS = 60 if IS_SANITIZED else 5

ENCODINGS = {**writers.DECODERS, "page": writers.ALL["page"]}
LONG_NAME = "n" * (MIB + 1)

# Commands that take their rules, budget or baseline from the file that is named next.
SIDE_FILES = {
    "rules": ("folded", "run", "--rules"),
    "budget": ("check", "run", "--budget"),
    "baseline": ("check", "run", "--max-growth", 0, "--baseline"),
}
EVERY_READER = {name: (name,) for name in ("folded", "render", "profile", "convert")} | SIDE_FILES
STATS_START = b'{"files": [{"devices": [{"device": 0, "peak": {"allocated": 512}}]}], "x": '

# Each ends where a block's frames begin.
JSON_BLOCK = b'[{"address": 0, "blocks": [{"size": 1, "state": "inactive", "frames": '
MSGPACK_BLOCK = writers.msgpack([segment(block(1))])[:-1]

needs_memory_cap = unittest.skipUnless(CAPS_MEMORY, "needs a cap on address space")


def with_frames(*frames):
    return snapshot(segment(block(512, *frames)))


def nested(depth: int) -> dict[str, bytes]:
    """An empty snapshot whose root and unknown first key nest `depth` deep."""
    inner = depth - 1
    return {
        "JSON": b'{"x":' + b"[" * inner + b"]" * inner + b',"segments":[]}',
        "MessagePack": b"\x82\xa1x" + b"\x91" * (inner - 1) + b"\x90\xa8segments\x90",
        "pickle": b"\x80\x04}(\x8c\x01x" + b"](" * inner + b"e" * inner + b"\x8c\x08segments]u.",
    }


@cache
def packed(data: bytes) -> bytes:
    return writers.zstd(data) if HAVE_ZSTD else writers.gzipped(data)


def bomb(start: bytes, unit: bytes, end: bytes = b"", size: int = MEMORY_CAP) -> bytes:
    """A small file that unpacks to `size` bytes of `unit`, between `start` and `end`."""
    return packed(start) + packed(unit * (MIB // len(unit))) * (size // MIB) + packed(end)


def set_caps() -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS + 1))
    if CAPS_MEMORY:
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))


class CappedTest(CliTest):
    def setUp(self) -> None:
        super().setUp()
        self.write("run", traces.trace(traces.memory(1, 512), traces.memory(2, -512)))

    def memviz(self, *args: object, stdin: bytes | str = b"") -> Result:
        done = subprocess.run(
            [MEMVIZ, *map(str, args)],
            input=stdin.encode() if isinstance(stdin, str) else stdin,
            capture_output=True,
            cwd=self.dir,
            env=environment(),
            timeout=HANG_SECONDS,
            preexec_fn=set_caps,
        )
        self.assertNotEqual(done.returncode, -signal.SIGXCPU, "it ran out of CPU time")
        self.assertNotIn("out of memory", done.stderr.decode())
        return Result(done.returncode, done.stdout, done.stderr.decode())

    def refuse(self, command: tuple, data: bytes | str, *phrases: str) -> None:
        result = self.memviz(*command, self.write("in", data), "--quiet")
        if "--baseline" in command:  # The check that it leaves undecided is reported too.
            result = Result(result.status, b"", result.err.partition("\n")[0] + "\n")
        self.assert_refused(result, "memviz: in: ", *phrases)

    def assert_read_or_past_a_limit(self, *command: str, data: bytes) -> None:
        result = self.memviz(*command, self.write("in", data))
        if result.status != 0:
            self.assert_refused(result, "limit")


class Limits(CappedTest):
    def test_nesting(self):
        for name, data in nested(200).items():
            with self.subTest(name, depth=200):
                self.assertEqual(self.output("folded", stdin=data), "")
        for depth in (201, 200_000):
            for name, data in nested(depth).items():
                with self.subTest(name, depth=depth):
                    self.assert_refused(self.memviz("folded", stdin=data), "limit", "200")

    def test_nesting_in_a_page(self):
        self.assertEqual(self.output("folded", stdin=writers.plot_page(nested(200)["pickle"])), "")
        for command in ("folded", "convert"):
            self.refuse((command,), writers.plot_page(nested(201)["pickle"]), "limit", "200")

    def test_nesting_in_messagepack_frames(self):
        self.refuse(("folded",), MSGPACK_BLOCK + b"\x91" * 40 + b"\x90", "limit of 32")

    def test_nesting_in_rules_budgets_and_baselines(self):
        for name, command in SIDE_FILES.items():
            with self.subTest(name):
                data = STATS_START + b"[" * 2000 + b"]" * 2000 + b"}"
                self.refuse(command, data, "nesting", "limit")

    def test_layers_of_compression(self):
        for name, data, command in (
            ("snapshot", writers.json_text(with_frames(frame("a.py", 1, "f"))), "folded"),
            ("folded text", b"a.py:1:f 512\n", "render"),
        ):
            for _ in range(4):
                data = writers.gzipped(data)
            with self.subTest(name):
                self.assertIn("a.py:1:f", self.output(command, stdin=data))
        for name, command in EVERY_READER.items():
            with self.subTest(name):
                self.refuse(command, writers.gzipped(data), "compressed more than 4 times")

    def test_length_of_a_name(self):
        for name, write in ENCODINGS.items():
            with self.subTest(name):
                text = self.output("folded", stdin=write(with_frames(frame("a", 1, "n" * MIB))))
                self.assertIn(f":{'n' * MIB} 512", text)
                data = write(with_frames(frame("a", 1, "n" * (MIB + 1))))
                self.assert_refused(self.memviz("folded", stdin=data), "limit", "1 MiB")

    def test_frames_in_a_stack(self):
        one = frame("a", 1, "f")
        text = self.output("folded", stdin=pickle.dumps(with_frames(*[one] * 100_000)))
        self.assertEqual(text.count("a:1:f"), 100_000)
        for name, write in ENCODINGS.items():
            with self.subTest(name):
                result = self.memviz("folded", stdin=write(with_frames(*[one] * 100_001)))
                self.assert_refused(result, "limit", "100,000")

    def test_folded_text_has_the_same_limits(self):
        self.assert_refused(self.memviz("render", stdin="n" * (MIB + 1) + " 1"), "line 1", "1 MiB")
        self.assert_refused(self.memviz("render", stdin="f;" * 100_000 + "f 1"), "100,000")

    def test_the_deepest_stack_can_be_drawn(self):
        text = "f;" * 99_999 + "leaf 1\n"
        self.assertIn("leaf", self.output("render", "--format", "tree", stdin=text))
        self.assertIn("<title>leaf", self.output("render", stdin=text))

    def test_max_input_counts_bytes_after_decompression(self):
        data = writers.json_text(snapshot(padding=" " * MIB))
        for name in (self.write("plain", data), self.write("gzip", writers.gzipped(data))):
            with self.subTest(name):
                self.assertEqual(self.output("folded", name, "--max-input", len(data)), "")
                result = self.memviz("folded", name, "--max-input", len(data) - 1)
                self.assert_refused(result, "limit", "--max-input")

    def test_max_input_takes_units(self):
        name = self.write("stacks", "main 1\n" * 150_000)  # 1,050,000 bytes
        for size in ("1MiB", "1.04 MB", "1025kib"):
            self.assert_refused(self.memviz("render", name, "--max-input", size), "limit")
        self.assertIn("150,000", self.output("render", name, "--max-input", "1.05MB"))

    def test_false_lengths_are_a_cut_and_not_an_allocation(self):
        huge = struct.pack("<Q", 1 << 60)
        claims = {
            "pickle string": b"\x80\x04}\x8d" + huge + b"x",
            "pickle bytes": b"\x80\x04}\x8e" + huge + b"x",
            "pickle integer": b"\x80\x04}\x8b\xff\xff\xff\x7fx",
            "pickle frame": b"\x80\x04\x95" + huge + b"}",
            "pickle in a page": writers.plot_page(b"\x80\x04}\x8d" + huge + b"x"),
            "MessagePack map": b"\xdf\xff\xff\xff\xff\xa1x",
            "MessagePack list": b"\x81\xa8segments\xdd\xff\xff\xff\xff",
            "MessagePack string": b"\x91\x81\xa5state\xdb\xff\xff\xff\xffx",
            "MessagePack frames": b"\x91\x81\xa6frames\xdd\xff\xff\xff\xff\x80",
        }
        for name, data in claims.items():
            for command in ("folded", "convert"):
                with self.subTest(name, command=command):
                    result = self.memviz(command, stdin=data)
                    self.assert_refused(result)
                    self.assertRegex(result.err, "cut short|limit")

    @unittest.skipUnless(HAVE_ZSTD, "needs zstd")
    def test_a_false_size_in_a_zstd_header(self):
        content = b'{"segments":[]}'
        last_block = struct.pack("<I", len(content) << 3 | 1)[:3] + content
        data = b"\x28\xb5\x2f\xfd\xe0" + struct.pack("<Q", 1 << 30) + last_block
        self.refuse(("folded",), data, "zstd")

    def test_a_huge_memo_slot_is_not_allocated(self):
        result = self.memviz("folded", stdin=b"\x80\x02]r\xff\xff\xff\xff.")
        self.assert_refused(result, "memo")


class Traces(CappedTest):
    def refuse_events(self, events: list, *phrases: str) -> None:
        for command in ("folded", "profile"):
            with self.subTest(command):
                self.refuse((command,), traces.trace(*events, traces.memory(5, 512)), *phrases)

    def test_nesting(self):
        dims = json.loads("[" * 200 + "]" * 200)
        self.refuse_events([traces.operator("f", 0, 9, dims=dims)], "limit of 200")

    def test_length_of_a_name(self):
        self.refuse_events([traces.operator(LONG_NAME, 0, 9)], "1 MiB")
        self.refuse_events([traces.operator(LONG_NAME + "\n", 0, 9)], "1 MiB")
        self.refuse_events([traces.python(f"a.py(1): {LONG_NAME}", 0, 9)], "1 MiB")
        self.refuse(("profile",), traces.trace(traces.kernel(LONG_NAME, 1)), "1 MiB")

    def test_frames_in_a_stack(self):
        call_stack = {"Call stack": "a.py(1): f;" * 100_001}
        self.refuse_events([traces.span("cpu_op", "f", 0, 9, call_stack)], "100,000")
        spans = [{"ph": "X", "name": "f", "ts": 0, "dur": 9}] * 100_001
        allocation = traces.memory(5, 512, pid=None, tid=None)
        self.refuse(("folded",), traces.trace(*spans, allocation), "100,000")

    def test_spans_that_all_overlap(self):
        spans = [traces.operator(f"f{i}", i - 5000, i - 2500) for i in range(2500)]
        self.refuse_events(spans, "overlap", "limit")


class TracemallocDumps(CappedTest):
    def test_length_of_a_name(self):
        self.refuse(("folded",), tracemalloc_dump((0, 1, ((LONG_NAME, 1),))), "limit", "1 MiB")

    def test_frames_in_a_stack(self):
        text = self.output("folded", stdin=tracemalloc_dump((0, 1, (("a.py", 1),) * 100_000)))
        self.assertEqual(text.count("a.py:1"), 100_000)
        self.refuse(("folded",), tracemalloc_dump((0, 1, (("a.py", 1),) * 100_001)), "100,000")

    def test_a_cycle(self):
        traceback = []
        traceback.append(traceback)
        self.refuse(("folded",), tracemalloc_dump((0, 1, traceback)), "contains itself")


class Sums(CappedTest):
    def test_blocks(self):
        half = segment(block(1 << 62))
        for name, write in ENCODINGS.items():
            with self.subTest(name):
                most = snapshot(half, segment(block((1 << 62) - 1), address=1 << 63))
                (file,) = json.loads(self.output("stats", "--format=json", stdin=write(most)))[
                    "files"
                ]
                self.assertEqual(file["devices"][0]["end"]["reserved"], (1 << 63) - 1)
                self.refuse(("stats",), write(snapshot(half, half)), "add up to 2^63")
                self.refuse(("stats",), write(snapshot(half, host_segments=[half])), "2^63")

    def test_history_entries(self):
        root = snapshot(segment(block(512, history=[{"real_size": 1 << 62}] * 2)))
        self.refuse(("folded",), pickle.dumps(root), "add up to 2^63")

    def test_files_in_one_graph(self):
        data = pickle.dumps(snapshot(segment(block((1 << 63) - 1))))
        names = [self.write(name, data) for name in "abc"]
        self.assert_refused(self.memviz("memory", "--quiet", *names), "add up to 2^64")

    def test_folded_files(self):
        names = [self.write(name, f"main {1 << 63}\n") for name in "ab"]
        self.assert_refused(self.memviz("render", *names), "2^64")

    def test_a_tracemalloc_dump(self):
        data = tracemalloc_dump(*[(0, 1 << 62, (("a.py", 1),))] * 2)
        self.refuse(("folded",), data, "add up to 2^63")

    def test_a_profiler_trace(self):
        events = {
            "gpu-memory": [traces.memory(time, 1 << 61) for time in range(9)],
            "gpu-time": [traces.kernel("k", 1 << 52)] * 5,
            "cpu-time": [traces.operator("f", 0, 1 << 52, tid=tid) for tid in range(5)],
            "flops": [traces.operator("aten::mm", 0, 9, dims=[[1 << 31] * 2] * 2)],
        }
        with self.subTest("replay"):
            self.refuse(("stats",), traces.trace(*events["gpu-memory"]), "add up to 2^62")
        for weight, each in events.items():
            with self.subTest(weight):
                self.refuse(("profile", "--weight", weight), traces.trace(*each), "add up to 2^63")


@needs_memory_cap
class Bombs(CappedTest):
    """Each unpacks to more than the program may hold, or would once it is decoded."""

    def test_max_input_stops_every_reader(self):
        bombs = {
            "JSON": ("folded", bomb(b"{", b" ")),
            "MessagePack": ("stats", bomb(b"\x81\xa1x\xdd\xff\xff\xff\xff", b"\xc0")),
            "pickle": ("top", bomb(b"\x80\x04}", b"N0")),
            "page": ("folded", bomb(b"<html>", b" ")),
            "gzip": ("folded", writers.gzipped(b"{") + writers.gzipped(b" " * MIB) * 512),
            "a bomb of bombs": ("folded", writers.gzipped(bomb(b"{", b" "))),
            "folded text": ("render", bomb(b"", b"main 1\n")),
            "trace": ("profile", bomb(b'{"traceEvents": [', b"{},")),
            "convert": ("convert", bomb(b"{", b" ")),
        }
        for name, (command, data) in bombs.items():
            with self.subTest(name):
                self.refuse((command, "--max-input", "2MiB"), data, "limit of 2.0 MiB")
        command = ("check", "--max-input", "2MiB", *SIDE_FILES["baseline"][1:])
        self.refuse(command, bomb(STATS_START, b" "), "limit of 2.0 MiB")

    def test_a_file_past_the_default_limit_is_not_read(self):
        for command, start in (("folded", b"{"), ("render", b"main 1\n"), ("convert", b"{")):
            with self.subTest(command):
                os.truncate(self.dir / self.write("sparse", start), (64 << 30) + 1)
                self.assert_refused(self.memviz(command, "sparse"), "limit of 64.0 GiB")

    def test_nesting(self):
        bombs = {
            "JSON": bomb(JSON_BLOCK, b"["),
            "MessagePack": bomb(MSGPACK_BLOCK, b"\x91"),
            "pickle marks": bomb(b"\x80\x04}", b"("),
            "pickle tuples": bomb(b"\x80\x04N", b"\x85"),
        }
        for name, data in bombs.items():
            for command in ("folded", "convert"):
                with self.subTest(name, command=command):
                    self.refuse((command,), data, "limit of 200")

    def test_a_name(self):
        in_json = bomb(JSON_BLOCK + b'[{"filename": "a", "name": "', b"n", b'"}]}]}]')
        header = b"\x91\x82\xa8filename\xa1a\xa4name\xdb" + struct.pack(">I", MEMORY_CAP)
        bombs = {
            "JSON": ("folded", in_json),
            "MessagePack": ("folded", bomb(MSGPACK_BLOCK + header, b"n")),
            "pickle 0": ("folded", bomb(b"(dp0\nVsegments\nV", b"n", b"\ns.")),
            "folded text": ("render", bomb(b"main 1\n", b"n", b" 1\n")),
            "trace": ("profile", bomb(b'{"traceEvents": [{"ph": "X", "name": "', b"n", b'"}]}')),
            "convert": ("convert", in_json),
        }
        for name, (command, data) in bombs.items():
            with self.subTest(name):
                self.refuse((command,), data, "limit")

    def test_a_key_or_a_number(self):
        for name, data in {
            "key": bomb(b'{"', b"n", b'": 1, "segments": []}'),
            "number": bomb(b'[{"blocks": [], "address": 0.', b"0", b"}]"),
        }.items():
            with self.subTest(name):
                self.assert_read_or_past_a_limit("folded", data=data)

    def test_a_stack(self):
        one = b'{"filename":"a","name":"f"}'
        in_json = bomb(JSON_BLOCK + b"[" + one, b"," + one, b"]}]}]", 48 * MIB)
        header = b"\xdd" + struct.pack(">I", 32 * MIB)
        bombs = {
            "JSON": ("folded", in_json),
            "MessagePack": ("folded", bomb(MSGPACK_BLOCK + header, b"\x80", size=32 * MIB)),
            "folded text": ("render", bomb(b"main 1\n", b"f;", b"f 1\n")),
        }
        for name, (command, data) in bombs.items():
            with self.subTest(name):
                self.refuse((command,), data, "limit")

    def test_values_that_are_no_records(self):
        bombs = {
            "JSON blocks": bomb(b'[{"address": 0, "blocks": [', b"{},", b"{}]}]"),
            "JSON events": bomb(b'{"segments": [], "device_traces": [[', b"0,", b"0]]}"),
            "pickle stack": bomb(b"\x80\x04}", b"N", b"."),
        }
        for name, data in bombs.items():
            with self.subTest(name):
                self.refuse(("stats",), data)

    def test_size_of_rules_budgets_and_baselines(self):
        for name, command in SIDE_FILES.items():
            with self.subTest(name):
                self.refuse(command, bomb(STATS_START, b" "), "larger than the limit")

    def test_a_budget_of_many_small_values(self):
        data = bomb(b'{"max_peak": [', b"0,", b"0]}", 16 * MIB)
        self.refuse(SIDE_FILES["budget"], data, "limit")


class SharedObjects(CappedTest):
    def test_a_pickle_that_multiplies_its_records(self):
        old = {"size": 1, "state": "inactive", "history": [{"real_size": 0}] * 1000}
        root = snapshot(*[segment(*[old] * 1000)] * 1000)
        self.assert_refused(self.memviz("folded", stdin=pickle.dumps(root)), "limit", "record")

    def test_multiplied_blocks_and_events(self):
        event = {"action": "alloc", "addr": 4096, "size": 512}
        roots = {
            "blocks": snapshot(*[segment(*[block(1)] * 10_000)] * 10_000),
            "events": snapshot(device_traces=[[event] * 10_000] * 10_000),
        }
        for name, root in roots.items():
            data = pickle.dumps(root)
            with self.subTest(name):
                self.refuse(("stats",), data, "limit", "record")
                self.refuse(("stats",), writers.plot_page(data), "limit", "record")
                self.refuse(SIDE_FILES["baseline"], data, "limit", "record")
                self.refuse(("convert",), data, "limit", "10,000 times")

    @needs_memory_cap
    def test_one_long_name_on_many_lines(self):
        name = "n" * MIB
        root = snapshot(segment(*(block(512, frame("a.py", line, name)) for line in range(2000))))
        self.assert_read_or_past_a_limit("top", data=pickle.dumps(root))

    @needs_memory_cap
    def test_one_long_name_many_times_in_a_stack(self):
        data = pickle.dumps(with_frames(*[frame("a.py", 1, "n" * MIB)] * 100_000))
        self.assert_read_or_past_a_limit("memory", "-o", "/dev/null", data=data)

    @needs_memory_cap
    def test_one_long_name_many_times_in_a_traceback(self):
        data = tracemalloc_dump((0, 1, (("n" * MIB, 1),) * 100_000))
        self.assert_read_or_past_a_limit("stats", data=data)

    def test_multiplication_under_an_unknown_key_is_not_followed(self):
        doubled = []
        for _ in range(100):
            doubled = [doubled, doubled]
        root = {"extra": doubled, **with_frames(frame("a.py", 1, "f"))}
        self.assertIn("a.py:1:f 512", self.output("folded", stdin=pickle.dumps(root)))

    def test_cycles_are_refused(self):
        in_segments, in_blocks, in_frames = (with_frames() for _ in range(3))
        in_segments["segments"].append(in_segments["segments"])
        in_blocks["segments"][0]["blocks"].append(in_blocks["segments"][0])
        frames = in_frames["segments"][0]["blocks"][0]["frames"]
        frames.append(frames)
        for root in (in_segments, in_blocks, in_frames):
            self.assert_refused(self.memviz("folded", stdin=pickle.dumps(root)), "contains itself")

    def test_cycles_beside_the_segments(self):
        cycle = []
        cycle.append(cycle)
        for key in ("device_traces", "external_annotations", "allocator_settings"):
            for name in ("pickle 0", "pickle 5", "page"):
                with self.subTest(key, encoding=name):
                    data = writers.ALL[name](snapshot(**{key: cycle}))
                    self.refuse(("stats",), data, "contains itself")
