"""`convert` loses nothing, and refuses what a format cannot hold."""

from __future__ import annotations

import collections
import gzip
import io
import itertools
import json
import os
import pickle
import random
import re
import struct
import subprocess
import sys
import unittest
from pathlib import Path
from typing import Any

import writers
from support import (
    HANG_SECONDS,
    HAVE_ZSTD,
    MEMVIZ,
    TESTDATA,
    CliTest,
    Result,
    block,
    frame,
    in_parallel,
    segment,
    snapshot,
)
from test_limits import nested
from test_terminal import on_terminal

MIB = 1 << 20
FORMATS = ("json", "msgpack")
COMPRESSIONS = ("", ".gz", ".zst") if HAVE_ZSTD else ("", ".gz")
SAMPLES = (
    "training.pickle",
    "recordings/d_adamw_all_stacks.pickle.gz",
    "recordings/b_full_leak_expandable.pickle.gz",
    "two-devices.json.gz",
)

SHARED = [frame("é.py", 1, "f"), frame("b.py", -1, "")]
ODD = snapshot(
    segment(
        block(512, frames=SHARED, new={"frames": [1, {"frames": None}]}),
        block(512, frames=SHARED, state="unheard_of"),
        block(512, frames=[{**SHARED[0], "column": 7}]),
        segment_pool_id=(0, 1),
    ),
    alike=[[1], [1.0], [True], ["1"], [0], [0.0], [-0.0], [False], [None], ["a", 1], {"a": 1}],
    empty=[[], {}, (), "", [[]], [{}], {"": {}}, {"frames": []}, {"frames": {}}],
    integers=[sign * 2**bits + off for sign in (1, -1) for bits in range(63) for off in (-1, 0)],
    reals=[0.1, 1 / 3, 1e15, 1e16, 1e22, 1e23, 1e-7, 5e-324, 1.7976931348623157e308, 2.0**63],
    not_finite=[float("nan"), float("inf"), float("-inf")],
    texts=[
        "a\0b",
        "a\0c",
        '"\\/',
        "".join(map(chr, range(256))),
        "\u2028\ufeff\uffff😀",
        "\\u0041",
    ],
    lengths=[["x" * n, [0] * n, dict.fromkeys(map(str, range(n)))] for n in (15, 16, 31, 32, 256)],
    **{"key\0\n": "segments"},
)


def with_extra(value: Any) -> Any:
    return snapshot(segment(block(512, frame("a.py", 1, "f"))), extra=value)


def decompressed(name: str, data: bytes) -> bytes:
    if name.endswith(".zst"):
        assert data.startswith(b"\x28\xb5\x2f\xfd")
        return subprocess.run(["zstd", "-qd"], input=data, capture_output=True, check=True).stdout
    return gzip.decompress(data) if name.endswith(".gz") else data


def unpacked(stream: io.BytesIO) -> Any:
    """Reads MessagePack, less its binary and extension types."""

    def number(code: str) -> Any:
        return struct.unpack(f">{code}", stream.read(struct.calcsize(f">{code}")))[0]

    tag = number("B")
    if tag < 0x80 or tag >= 0xE0:
        return tag if tag < 0x80 else tag - 256
    if 0xCB <= tag <= 0xD3:
        return number("dBHIQbhiq"[tag - 0xCB])
    if tag in (0xC0, 0xC2, 0xC3):
        return None if tag == 0xC0 else tag == 0xC3
    count = number("BHIHIHI"[tag - 0xD9]) if tag > 0xC0 else tag & (31 if tag >= 0xA0 else 15)
    if 0xA0 <= tag <= 0xDB:
        return stream.read(count).decode()
    if 0x90 <= tag <= 0xDD:
        return [unpacked(stream) for _ in range(count)]
    return {unpacked(stream): unpacked(stream) for _ in range(count)}


def loaded(sample: str) -> Any:
    data = decompressed(sample, (TESTDATA / sample).read_bytes())
    if ".msgpack" in sample:
        return unpacked(io.BytesIO(data))
    return json.loads(data) if ".json" in sample else pickle.loads(data)


class ConvertTest(CliTest):
    def converted(self, data: bytes, format: str = "json") -> bytes:
        result = self.memviz("convert", "--format", format, stdin=data)
        self.assertEqual((result.status, result.err), (0, ""))
        return result.data

    def assert_same(self, got: bytes | str, wanted: bytes | str) -> None:
        """Shows where they part, as a diff of long texts takes minutes."""
        if got != wanted:
            start = max(len(os.path.commonprefix([got, wanted])) - 40, 0)
            self.assertEqual(got[start : start + 120], wanted[start : start + 120])

    def assert_loads_as(self, data: bytes, original: Any) -> None:
        """Unlike `==`, this tells 1 from 1.0 and True, minds the order of keys, and allows NaN."""
        self.assert_same(json.dumps(json.loads(data.decode())), json.dumps(original))


class Samples(ConvertTest):
    def views(self, data: bytes) -> list[Result]:
        commands = (["folded"], ["folded", "--at", "peak"], ["stats", "--format", "json"])
        return in_parallel(lambda command: self.memviz(*command, stdin=data), commands)

    def test_each_in_every_format_and_compression(self):
        for sample in SAMPLES:
            original, views = loaded(sample), self.views((TESTDATA / sample).read_bytes())
            self.assertEqual((views[0].status, views[2].status), (0, 0))
            names = ["out." + "".join(parts) for parts in itertools.product(FORMATS, COMPRESSIONS)]
            path = TESTDATA / sample
            results = in_parallel(lambda name, p=path: self.memviz("convert", p, "-o", name), names)
            files = {name: (self.dir / name).read_bytes() for name in names}

            with self.subTest(sample):
                self.assertEqual({(r.status, r.data, r.err) for r in results}, {(0, b"", "")})
                self.assert_loads_as(files["out.json"], original)
                self.assert_same(self.converted(files["out.msgpack"]), files["out.json"])
            for name, data in files.items():
                with self.subTest(sample, name=name):
                    plain = files[".".join(name.split(".")[:2])]
                    self.assert_same(decompressed(name, data), plain)
            for name in (f"out.json{COMPRESSIONS[-1]}", "out.msgpack.gz"):
                with self.subTest(sample, name=name):
                    self.assertTrue(self.views(files[name]) == views)

    def test_no_sample_is_left_out(self):
        truths = {path.name.partition(".")[0] for path in TESTDATA.glob("*.truth.json")}
        snapshots = {name for name in truths if "trace" not in name}
        self.assertLessEqual(snapshots, {name.partition(".")[0] for name in SAMPLES})

    @unittest.skipUnless(HAVE_ZSTD, "built without zstd")
    def test_the_recommended_form_is_smaller_than_the_pickle(self):
        self.output("convert", TESTDATA / "training.pickle", "-o", "out.json.zst")
        size = (TESTDATA / "training.pickle").stat().st_size
        self.assertLess((self.dir / "out.json.zst").stat().st_size, size / 5)


class NothingIsLost(ConvertTest):
    def check(self, original: Any, encodings: dict[str, writers.Writer]) -> None:
        packed = writers.msgpack(original)
        for name, write in encodings.items():
            with self.subTest(name):
                data = write(original)
                self.assert_loads_as(self.converted(data), original)
                self.assert_same(self.converted(data, "msgpack"), packed)

    def test_odd_values_from_every_encoding(self):
        encodings = dict(writers.ALL)
        sort = encodings.pop("sorted JSON")
        self.check(ODD, encodings)
        self.check(json.loads(sort(ODD)), {"sorted JSON": sort})

    def test_every_generation_of_snapshot(self):
        old = {"size": 512, "state": "active_allocated", "history": [{"frames": SHARED}]}
        for root in ([], [segment(old)], snapshot(), {"segments": [], "host_segments": [{}]}):
            self.check(root, writers.DECODERS)

    def test_a_snapshot_that_other_commands_refuse(self):
        self.check(snapshot({"address": "none", "blocks": 5}), writers.DECODERS)

    def test_reals_keep_every_bit(self):
        generator = random.Random(1)
        reals = (struct.unpack("d", generator.randbytes(8))[0] for _ in range(2000))
        self.check(with_extra([real for real in reals if real == real]), writers.PICKLES)

    def test_the_ends_of_64_bits(self):
        encodings = {**writers.DECODERS, "pickle 0": writers.PICKLES["pickle 0"]}
        self.check(with_extra([2**63 - 1, 2**63, 2**64 - 1, -(2**63)]), encodings)

    def test_long_text_lists_and_maps(self):
        many = dict.fromkeys(map(str, range(1 << 16)), True)
        root = with_extra(["é\n" * (MIB // 2), [7] * (1 << 16), many])
        for data in (pickle.dumps(root), writers.json_text(root)):
            self.assert_loads_as(self.converted(data), root)
        packed = self.converted(data, "msgpack")
        self.assertTrue(unpacked(io.BytesIO(packed)) == root)
        self.assert_loads_as(self.converted(packed), root)

    def test_shared_objects_are_written_out_each_time(self):
        small, large = [SHARED, {"again": SHARED}], [SHARED, "x" * 70_000]
        root = with_extra([small, large, [small, large] * 5, small[1]])
        self.check(root, {name: writers.ALL[name] for name in ("pickle 2", "libtorch pickle")})

    def test_a_list_that_a_pickle_fills_in_batches(self):
        batches = [list(range(2500)), {str(n): [n] for n in range(2500)}]
        self.check(with_extra(batches * 2), writers.PICKLES)

    def test_ways_to_spell_a_value_in_json(self):
        text = rb'{"segments": [], "x": [1E2, -0, -0.0, 1e999, 0.10, "\u00E9\/\ud83d\ude00"]}'
        self.assert_loads_as(self.converted(text), json.loads(text))

    def test_a_repeated_key_counts_as_in_python(self):
        text = b'{"segments": [], "x": 1, "y": 2, "x": 3}'
        self.assert_loads_as(self.converted(text), json.loads(text))

    def test_single_precision_in_messagepack(self):
        data = b"\x82\xa8segments\x90\xa1x\xca" + struct.pack(">f", 0.1)
        self.assert_loads_as(self.converted(data), {"segments": [], "x": 0.10000000149011612})


class WhereFormatsDiffer(ConvertTest):
    PYTHONS = {
        **{name: write for name, write in writers.PICKLES.items() if "libtorch" not in name},
        "JSON": writers.json_text,
    }

    def test_integers_beyond_64_bits(self):
        root = with_extra([5, 2**64, -(2**63) - 1, -(2**64), 10**40, 2**2039 - 1, -(2**2039)])
        for name, write in self.PYTHONS.items():
            with self.subTest(name):
                self.assert_loads_as(self.converted(write(root)), root)
                result = self.memviz("convert", "--format", "msgpack", stdin=write(root))
                self.assert_refused(result, "extra[1]", "64 bits", "JSON")

    def test_a_pickled_integer_past_the_limit_names_it(self):
        result = self.memviz("convert", stdin=pickle.dumps(with_extra(2**2048)))
        self.assert_refused(result, "extra", "2,040 bits")

    def test_lone_surrogates_are_escaped(self):
        root = with_extra(["\ud800", "a\udfffb", "\udc80\udcff", "\udc00\ud800", {"\udce9": 1}])
        for name, write in self.PYTHONS.items():
            with self.subTest(name):
                self.assert_loads_as(self.converted(write(root)), root)

    def test_lone_surrogates_come_back_from_messagepack(self):
        root = with_extra(["\ud800", "caf\udce9"])
        packed = self.converted(pickle.dumps(root), "msgpack")
        self.assert_loads_as(self.converted(packed), root)

    def test_a_name_that_is_not_utf8(self):
        root = snapshot(segment(block(512, frame("caf\udce9.py", 1, "f"))))
        data = writers.libtorch_pickle(root)
        self.assert_loads_as(self.converted(data), root)
        self.assertIn(b"\xc4\x07caf\xe9.py", self.converted(data, "msgpack"))
        for format in FORMATS:
            folded = self.output("folded", stdin=self.converted(data, format))
            self.assertEqual(folded, self.output("folded", stdin=data))

    def test_keys_that_are_not_text(self):
        root = with_extra({7: "a", -1: "b", 1.5: "c", True: "d", None: "e", float("inf"): "f"})
        for data in (pickle.dumps(root), writers.msgpack(root)):
            result = self.memviz("convert", stdin=data)
            self.assert_warned(result, "keys that are not text", "MessagePack")
            self.assert_loads_as(result.data, root)
            self.assertEqual(self.memviz("convert", "-q", stdin=data).err, "")
            self.assertEqual(self.converted(data, "msgpack"), writers.msgpack(root))

    def test_a_key_that_is_a_tuple(self):
        root = with_extra({(0, 1): "pool"})
        self.assert_refused(self.memviz("convert", stdin=pickle.dumps(root)), "extra", "tuple")
        packed = self.converted(pickle.dumps(root), "msgpack")
        self.assertEqual(packed, writers.msgpack(root))
        self.assertEqual(self.converted(packed, "msgpack"), packed)

    def test_what_neither_holds_is_refused_with_its_place(self):
        values = [b"ab", bytearray(b"ab"), {1}, frozenset([1]), 1j, len, collections.Counter("a")]
        cases = list(itertools.product(values, (0, 2, 5), FORMATS))

        def convert(case):
            value, protocol, format = case
            root = snapshot(segment(block(512), block(512, extra=[0, value])))
            return self.memviz("convert", "--format", format, stdin=pickle.dumps(root, protocol))

        for case, result in zip(cases, in_parallel(convert, cases)):
            with self.subTest(case):
                self.assert_refused(result, "segments[0].blocks[1].extra[1]", "not plain data")

    def test_a_messagepack_extension(self):
        result = self.memviz("convert", stdin=b"\x82\xa8segments\x90\xa4when\xd6\xff\0\0\0\0")
        self.assert_refused(result, "when", "not plain data")


class Limits(ConvertTest):
    def test_nesting(self):
        for name, data in nested(200).items():
            with self.subTest(name, depth=200):
                self.assert_loads_as(self.converted(data), json.loads(nested(200)["JSON"]))
                self.assertEqual(self.converted(data, "msgpack"), nested(200)["MessagePack"])
        for depth in (201, 200_000):
            for name, data in nested(depth).items():
                with self.subTest(name, depth=depth):
                    self.assert_refused(self.memviz("convert", stdin=data), "limit", "200")

    def test_nesting_that_only_shared_objects_reach(self):
        levels = [[]]
        for _ in range(300):
            levels.append([levels[-1]])
        result = self.memviz("convert", stdin=pickle.dumps(with_extra(levels)))
        self.assert_refused(result, "limit", "200")

    @unittest.skipUnless(sys.platform == "linux", "reads /proc")
    def test_memory_does_not_follow_the_size_of_the_output(self):
        name = self.write("in", pickle.dumps(with_extra([["x" * 4096]] * 65536)))
        command = [MEMVIZ, "convert", name]
        with subprocess.Popen(command, cwd=self.dir, stdout=subprocess.PIPE) as process:
            for _ in range(250):
                self.assertEqual(len(process.stdout.read(MIB)), MIB)
            status = Path(f"/proc/{process.pid}/status").read_text()
            process.communicate(timeout=HANG_SECONDS)
        self.assertEqual(process.returncode, 0)
        self.assertLess(int(re.search(r"VmHWM:\s+(\d+) kB", status)[1]) << 10, 100 * MIB)

    def test_a_pickle_that_multiplies_shared_objects(self):
        doubled = []
        for _ in range(100):
            doubled = [doubled, doubled]
        result = self.memviz("convert", stdin=pickle.dumps(with_extra(doubled)))
        self.assert_refused(result, "limit", "10,000 times")

    def test_max_input_also_bounds_what_is_written_out(self):
        data = pickle.dumps(with_extra(["x" * 1000] * 1000))
        result = self.memviz("convert", "--max-input", "900kB", stdin=data)
        self.assert_refused(result, "written out", "--max-input")
        self.assertGreater(len(self.output("convert", "--max-input", "1.1MB", stdin=data)), 10**6)

    def test_a_cycle(self):
        root = with_extra([])
        root["extra"].append(root["extra"])
        self.assert_refused(self.memviz("convert", stdin=pickle.dumps(root)), "contains itself")


class Refusals(ConvertTest):
    def test_a_file_that_is_cut_short_leaves_the_earlier_output(self):
        self.write("out.json", "earlier")
        for name, write in {**writers.DECODERS, **writers.WRAPPED}.items():
            with self.subTest(name):
                data = write(with_extra(list(range(1000))))
                result = self.memviz("convert", "-o", "out.json", stdin=data[:-100])
                self.assert_refused(result, "cut short")
                self.assertEqual(os.listdir(self.dir), ["out.json"])
                self.assertEqual((self.dir / "out.json").read_text(), "earlier")

    def test_what_is_no_snapshot(self):
        self.assert_refused(self.memviz("convert"), "empty")
        for root in ({"weights": [1]}, {"segments": 5}, [1, 2], 5):
            for name, write in writers.DECODERS.items():
                with self.subTest(root, name=name):
                    self.assert_refused(self.memviz("convert", stdin=write(root)))

    def test_a_profiler_trace(self):
        result = self.memviz("convert", stdin='{"schemaVersion": 1, "traceEvents": []}')
        self.assert_refused(result, "torch.profiler trace", "JSON already")

    def test_names_of_other_formats(self):
        for name in ("out.pickle", "out.pkl.gz", "out.svg", "out.csv.gz"):
            with self.subTest(name):
                result = self.memviz("convert", "-o", name, stdin=pickle.dumps(ODD))
                self.assert_refused(result, name, "json or msgpack")
        self.assertEqual(os.listdir(self.dir), [])

    @unittest.skipIf(HAVE_ZSTD, "built with zstd")
    def test_zstd_in_a_build_without_it(self):
        result = self.memviz("convert", "-o", "out.json.zst", stdin=pickle.dumps(ODD))
        self.assert_refused(result, "zstd")
        self.assertEqual(os.listdir(self.dir), [])


class Destinations(ConvertTest):
    def test_standard_output_gets_one_line_of_json(self):
        for args in ([], ["-"], ["-o", "-"], [self.write("in", pickle.dumps(snapshot()))]):
            text = self.output("convert", *args, stdin=pickle.dumps(snapshot()))
            self.assertEqual(text, '{"segments":[],"device_traces":[[]]}\n')

    def test_the_format_option_outranks_the_name_which_still_picks_the_compression(self):
        name = self.write("in", pickle.dumps(ODD))
        self.output("convert", name, "--format", "msgpack", "-o", "out.json.gz")
        packed = gzip.decompress((self.dir / "out.json.gz").read_bytes())
        self.assertEqual(packed, writers.msgpack(ODD))
        self.output("convert", name, "-o", "out.GZ")
        self.assert_loads_as(gzip.decompress((self.dir / "out.GZ").read_bytes()), ODD)

    def test_a_terminal_gets_no_messagepack(self):
        result = on_terminal("convert", TESTDATA / "training.pickle", "--format", "msgpack")
        self.assert_refused(result, "terminal")

    @unittest.skipUnless(os.path.exists("/dev/full"), "no /dev/full")
    def test_a_full_disk(self):
        result = self.memviz("convert", TESTDATA / "training.pickle", "-o", "/dev/full")
        self.assert_refused(result, "No space left")
