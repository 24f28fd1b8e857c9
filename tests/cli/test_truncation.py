"""A file cut short is refused, unless it is a plain pickle whose segments are whole."""

from __future__ import annotations

import pickle
import pickletools
import unittest

import writers
from support import (
    HAVE_ZSTD,
    TESTDATA,
    CliTest,
    Picture,
    Result,
    block,
    frame,
    in_parallel,
    segment,
    snapshot,
)

SMALL = {"segments": [{"address": 1, "blocks": [{"size": 8, "state": "inactive"}]}], "log": [300]}
TINY = {"segments": [{"address": 1, "blocks": []}]}
FOLDED = "stream_0;inactive;<non-python> 8\n"
MAGIC_BYTES = 4  # a shorter file may not show its format yet


class TruncationTest(CliTest):
    def cut(self, data: bytes, length: int) -> Result:
        """Even lengths come from a file and odd ones from a pipe."""
        if length % 2:
            return self.memviz("folded", stdin=data[:length])
        return self.memviz("folded", self.write(f"cut{length}", data[:length]))

    def cuts(self, data: bytes, lengths: range) -> list[tuple[int, Result]]:
        return list(zip(lengths, in_parallel(lambda length: self.cut(data, length), lengths)))

    def assert_cut_short(self, length: int, result: Result) -> None:
        self.assert_refused(result, *(["cut short", "byte "] if length >= MAGIC_BYTES else []))


class EveryLength(TruncationTest):
    def check_refused(self, data: bytes, lengths: range | None = None) -> None:
        self.assertEqual(self.output("folded", stdin=data), "")
        for length, result in self.cuts(data, lengths or range(1, len(data))):
            with self.subTest(length=length):
                self.assert_cut_short(length, result)

    def check_pickle(self, data: bytes) -> None:
        """Within the key that follows the segments, either answer is right."""
        operations = list(pickletools.genops(data))
        index = [argument for _, argument, _ in operations].index("log")
        last_append = max(at for op, _, at in operations[:index] if op.name.startswith("APPEND"))
        after_key = operations[index + 1][2]
        for length, result in self.cuts(data, range(1, len(data))):
            with self.subTest(length=length):
                if length <= last_append or (length < after_key and result.status):
                    self.assert_cut_short(length, result)
                else:
                    self.assert_warned(result, "cut short", f"byte {length}")
                    self.assertEqual(result.out, FOLDED)

    def test_text_pickle(self):
        self.check_pickle(pickletools.optimize(pickle.dumps(SMALL, 0)))

    def test_binary_pickle(self):
        self.check_pickle(pickle.dumps(SMALL, 4))

    def test_libtorch_pickle(self):
        self.check_pickle(writers.libtorch_pickle(SMALL))

    def test_json(self):
        self.check_refused(writers.ALL["compact JSON"](TINY))

    def test_msgpack(self):
        self.check_refused(writers.msgpack(TINY))

    def test_gzip(self):
        self.check_refused(writers.gzipped(pickle.dumps(TINY, 4)))

    @unittest.skipUnless(HAVE_ZSTD, "this build has no zstd")
    def test_zstd(self):
        self.check_refused(writers.zstd(writers.msgpack(TINY)))

    def test_page(self):
        page = writers.plot_page(pickle.dumps(TINY, 4))
        self.check_refused(page, range(page.index(b'"base64":') + 9, page.rindex(b'"') + 1))


class KilledWhileDumping(TruncationTest):
    def test_the_final_state_survives_a_cut_in_the_log(self):
        whole = (TESTDATA / "training.pickle").read_bytes()
        expected = self.output("folded", stdin=whole)
        for length in (len(whole) - 1, len(whole) - 2, len(whole) - 40_000):
            result = self.cut(whole, length)
            self.assert_warned(result, "cut short")
            self.assertEqual(result.out, expected)

    def test_the_picture_carries_the_warning(self):
        picture = Picture(self.output("memory", stdin=pickle.dumps(SMALL)[:-2]))
        self.assertIn("cut short", " ".join(picture.texts))

    def test_a_full_batch_of_segments_is_not_taken_for_all_of_them(self):
        root = snapshot(*(segment(block(512), address=512 * i) for i in range(1500)))
        for data in (pickle.dumps(root, 2), pickle.dumps(root["segments"], 2)):
            end = next(at for op, _, at in pickletools.genops(data) if op.name == "APPENDS") + 1
            for length, result in self.cuts(data, range(end, end + 3)):
                self.assert_cut_short(length, result)

    def test_whole_compression_around_a_cut_pickle_is_refused(self):
        data = pickle.dumps(SMALL)[:-2]
        self.assert_refused(self.memviz("folded", stdin=writers.gzipped(data)), "cut short")
        # A page pads its pickle with zeros, so there the cut looks like damage.
        self.assert_refused(self.memviz("folded", stdin=writers.plot_page(data)), "byte ")

    def test_host_segments_come_after_the_log_and_are_lost(self):
        data = pickle.dumps({**SMALL, "host_segments": SMALL["segments"] * 2})
        result = self.memviz("folded", "--device", -1, stdin=data[: data.index(b"host_")])
        self.assert_refused(result, "cut short")

    def test_a_cut_that_looks_like_the_end_of_a_pickle_is_noticed(self):
        """The bytes "s." are also the opcodes SETITEM and STOP."""
        event = {"action": "alloc", "frames": [frame("layers.py", 1, "f")]}
        data = pickle.dumps({**SMALL, "device_traces": [[event]]}, 4)
        result = self.memviz("folded", self.write("cut", data[: data.index(b"s.py") + 2]))
        self.assert_warned(result, "cut short")
