"""Input past a limit is refused with the limit's name, and input at the limit is read."""

from __future__ import annotations

import pickle
import struct

import writers
from support import CliTest, block, frame, segment, snapshot

MIB = 1 << 20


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


class Limits(CliTest):
    def test_nesting(self):
        for name, data in nested(200).items():
            with self.subTest(name, depth=200):
                self.assertEqual(self.output("folded", stdin=data), "")
        for depth in (201, 200_000):
            for name, data in nested(depth).items():
                with self.subTest(name, depth=depth):
                    self.assert_refused(self.memviz("folded", stdin=data), "limit", "200")

    def test_length_of_a_name(self):
        for name, write in writers.DECODERS.items():
            with self.subTest(name):
                text = self.output("folded", stdin=write(with_frames(frame("a", 1, "n" * MIB))))
                self.assertIn(f":{'n' * MIB} 512", text)
                data = write(with_frames(frame("a", 1, "n" * (MIB + 1))))
                self.assert_refused(self.memviz("folded", stdin=data), "limit", "1 MiB")

    def test_frames_in_a_stack(self):
        one = frame("a", 1, "f")
        text = self.output("folded", stdin=pickle.dumps(with_frames(*[one] * 100_000)))
        self.assertEqual(text.count("a:1:f"), 100_000)
        for name, write in writers.DECODERS.items():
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
            "MessagePack list": b"\x81\xa8segments\xdd\xff\xff\xff\xff",
            "MessagePack string": b"\x91\x81\xa5state\xdb\xff\xff\xff\xffx",
            "MessagePack frames": b"\x91\x81\xa6frames\xdd\xff\xff\xff\xff\x80",
        }
        for name, data in claims.items():
            with self.subTest(name):
                result = self.memviz("folded", stdin=data)
                self.assert_refused(result)
                self.assertRegex(result.err, "cut short|limit")

    def test_a_huge_memo_slot_is_not_allocated(self):
        result = self.memviz("folded", stdin=b"\x80\x02]r\xff\xff\xff\xff.")
        self.assert_refused(result, "memo")


class SharedObjects(CliTest):
    def test_a_pickle_that_multiplies_its_records(self):
        old = {"size": 1, "state": "inactive", "history": [{"real_size": 0}] * 1000}
        root = snapshot(*[segment(*[old] * 1000)] * 1000)
        self.assert_refused(self.memviz("folded", stdin=pickle.dumps(root)), "limit", "record")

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
