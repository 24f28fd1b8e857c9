"""Input that is wrong gets one line that says where, why and what to do; nothing is drawn."""

from __future__ import annotations

import base64
import bz2
import io
import json
import lzma
import os
import pickle
import struct
import unittest
import zipfile
from typing import Any

import writers
from support import HAVE_ZSTD, CliTest, Picture, block, frame, json_of, segment, snapshot

GOOD = snapshot(segment(block(512, frame("a.py", 1, "f"))))
ABSENT = object()


def edited(path: list[Any], value: Any) -> Any:
    """A snapshot of two segments, with one value in the second replaced or removed."""
    old = {"size": 512, "state": "inactive", "history": [{"real_size": 8, "frames": []}]}
    new = block(512, frame("a.py", 1, "f"), frame("b.py", 2, "g"))
    root = snapshot(segment(block(512)), segment(old, new))
    parent = root["segments"][1]
    for key in path[:-1]:
        parent = parent[key]
    if value is ABSENT:
        del parent[path[-1]]
    else:
        parent[path[-1]] = value
    return root


def torch_archive() -> bytes:
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr("model/data.pkl", pickle.dumps({}))
    return data.getvalue()


class OtherKindsOfFile(CliTest):
    def check(self, data: bytes | str, *phrases: str) -> None:
        result = self.memviz("memory", self.write("input.bin", data))
        self.assert_refused(result, "memviz: input.bin: ", *phrases)

    def test_empty_file(self):
        for data in (b"", b" \n", writers.gzipped(b"")):
            self.check(data, "is empty", "dump it again")

    def test_checkpoints(self):
        header = b'{"weight":{"dtype":"F32"}}'
        checkpoints = {
            "zip": torch_archive(),
            "before zip": pickle.dumps(0x1950A86A20F9469CFC6C, 2) + pickle.dumps(1001, 2),
            "pickled tensors": b"\x80\x02}X\x01\0\0\0wctorch._utils\n_rebuild_tensor_v2\n)Rs.",
            "safetensors": struct.pack("<Q", len(header)) + header,
        }
        for name, data in checkpoints.items():
            with self.subTest(name):
                self.check(data, "model checkpoint", "_dump_snapshot")

    def test_page_from_pytorch_2_0(self):
        self.check('<!DOCTYPE html>\n<script>\nlet alloc_data = {"actions": []}', "PyTorch 2.0")

    def test_page_without_a_snapshot(self):
        self.check("<html><body>Please sign in</body></html>", "no snapshot in it")

    def test_profiler_trace(self):
        self.check(json.dumps({"traceEvents": []}), "torch.profiler trace")

    def test_other_compression(self):
        for compress in (bz2.compress, lzma.compress):
            self.check(compress(pickle.dumps(GOOD)), "unpack it first")

    def test_utf16(self):
        self.check(json.dumps(GOOD).encode("utf-16"), "UTF-16", "UTF-8")

    def test_git_lfs_pointer(self):
        self.check("version https://git-lfs.github.com/spec/v1\nsize 12\n", "git lfs pull")

    def test_folded_text(self):
        self.check("main;work 3\n", "memviz render")

    def test_anything_else(self):
        self.check(b"\x89PNG\r\n\x1a\n", "not a snapshot")

    def test_map_without_segments(self):
        for write in writers.DECODERS.values():
            self.check(write({"loss": [0.5]}), "no 'segments' key")

    def test_pickled_object_is_named(self):
        self.check(pickle.dumps(range(3)), "Python object", "range")

    def test_missing_file_and_directory(self):
        self.assert_refused(self.memviz("memory", "gone.pickle"), "gone.pickle: cannot open")
        self.assert_refused(self.memviz("memory", "."), "directory")

    def test_file_name_cannot_break_the_line_or_drive_the_terminal(self):
        result = self.memviz("memory", "two\nlines\x1b[2J")
        self.assert_refused(result, "lines")
        self.assertNotIn("\x1b", result.err)

    def test_quiet_keeps_errors(self):
        self.assert_refused(self.memviz("memory", "--quiet"), "standard input: ", "empty")

    @unittest.skipIf(HAVE_ZSTD, "this build reads zstd")
    def test_zstd_in_a_build_without_it(self):
        self.check(b"\x28\xb5\x2f\xfd\x20\x02\x11\x00\x00[]", "zstd")


class WrongFields(CliTest):
    def test_the_path_to_the_fault_is_named(self):
        faults = [
            (["blocks"], ABSENT, "blocks: this key is missing"),
            (["blocks"], 3, "blocks: expected a list"),
            (["address"], "0x10", "address: expected an integer"),
            (["device"], -2, "device: -2 is not a device"),
            (["segment_pool_id"], [1], "segment_pool_id: expected two integers"),
            (["blocks", 1], None, "blocks[1]: expected a block"),
            (["blocks", 1, "size"], ABSENT, "blocks[1].size: this key is missing"),
            (["blocks", 1, "size"], -512, "blocks[1].size: a size cannot be negative"),
            (["blocks", 1, "size"], 0.5, "blocks[1].size: expected an integer"),
            (["blocks", 1, "size"], 1 << 63, "blocks[1].size: a size cannot be 2^63"),
            (["blocks", 1, "size"], (1 << 63) - 1, "blocks[1].size: the sizes add up to 2^63"),
            (["blocks", 1, "state"], 1, "blocks[1].state: expected text"),
            (["blocks", 1, "frames", 1], "a.py", "blocks[1].frames[1]: expected a frame"),
            (["blocks", 1, "frames", 1, "name"], ABSENT, "blocks[1].frames[1].name: this key"),
            (["blocks", 1, "frames", 0, "line"], "7", "blocks[1].frames[0].line: expected an"),
            (["blocks", 0, "history", 0, "real_size"], ABSENT, "blocks[0].history[0].real_size"),
        ]
        for path, value, message in faults:
            for name, write in writers.DECODERS.items():
                with self.subTest(name, message=message):
                    result = self.memviz("folded", stdin=write(edited(path, value)))
                    self.assert_refused(result, f"standard input: segments[1].{message}")

    def test_segments_must_be_a_list(self):
        for write in writers.DECODERS.values():
            result = self.memviz("folded", stdin=write({"segments": 7}))
            self.assert_refused(result, "segments: expected a list")


class DamagedBytes(CliTest):
    def test_syntax_errors_give_their_offset(self):
        faults = {
            "pickle opcode": (b"\x80\x04}\xfe.", 3),
            "pickle memo slot": (b"\x80\x04}h\x07.", 3),
            "pickle stack": (b"\x80\x04}a.", 3),
            "JSON colon": (b'{"segments" []}', 12),
            "JSON after the end": (b'{"segments": []} x', 17),
            "MessagePack type": (b"\x81\xa8segments\x91\xc1", 11),
        }
        for name, (data, offset) in faults.items():
            with self.subTest(name):
                self.assert_refused(self.memviz("folded", stdin=data), f"byte {offset}: ")

    def test_gzip_checksum_is_checked_even_after_a_long_log(self):
        log = [[{"action": "alloc", "addr": address} for address in range(30_000)]]
        data = bytearray(writers.gzipped(pickle.dumps({**GOOD, "device_traces": log})))
        data[-6] ^= 1
        self.assert_refused(self.memviz("folded", self.write("bad.gz", bytes(data))), "gzip")

    @unittest.skipUnless(HAVE_ZSTD, "this build has no zstd")
    def test_zstd_checksum_is_checked(self):
        data = bytearray(writers.zstd(pickle.dumps(GOOD)))
        data[-1] ^= 1
        self.assert_refused(self.memviz("folded", stdin=bytes(data)), "zstd")

    def test_invalid_character_in_a_page(self):
        start = base64.b64encode(pickle.dumps(GOOD)[:6])
        page = writers.plot_page(pickle.dumps(GOOD)).replace(start, start + b"*")
        self.assert_refused(self.memviz("folded", stdin=page), "base64")


class PicklesAreData(CliTest):
    class Command:
        def __reduce__(self):
            return os.system, ("touch ran",)

    def test_a_command_is_not_run(self):
        for protocol in (0, 2, 4):
            result = self.memviz("folded", stdin=pickle.dumps(self.Command(), protocol))
            self.assert_refused(result)
            self.assertFalse((self.dir / "ran").exists())

    def test_a_command_under_an_unknown_key_is_skipped(self):
        text = self.output("folded", stdin=pickle.dumps({"hook": self.Command(), **GOOD}))
        self.assertEqual(text, "stream_0;active_allocated;a.py:1:f 512\n")
        self.assertFalse((self.dir / "ran").exists())

    def test_an_object_in_place_of_a_record_is_refused(self):
        result = self.memviz("folded", stdin=pickle.dumps(snapshot(range(3))))
        self.assert_refused(result, "segments[0]: expected a segment")


class Warnings(CliTest):
    def test_segment_figures_that_disagree_with_the_blocks(self):
        for key in ("total_size", "allocated_size", "active_size"):
            root = snapshot(*GOOD["segments"], segment(block(512), **{key: 99}))
            result = self.memviz("folded", stdin=json.dumps(root))
            self.assert_warned(result, f"segments[1].{key} is 99", "512")
            self.assertTrue(result.out.endswith("<non-python> 512\n"))

    def test_a_request_larger_than_its_block_is_clamped(self):
        text = json_of(block(512, frame("a.py", 1, "f"), requested_size=600))
        result = self.memviz("folded", stdin=text)
        self.assert_warned(result, "segments[0].blocks[0].requested_size is 600")
        self.assertEqual(result.out, "stream_0;active_allocated;a.py:1:f 512\n")

    def test_many_mismatches_make_one_line(self):
        wrong = segment(block(512, frame("a.py", 1, "f")), total_size=1)
        result = self.memviz("folded", stdin=json.dumps(snapshot(wrong, wrong, wrong)))
        self.assert_warned(result, "2 more")

    def test_missing_stacks_are_explained_only_when_they_are_most(self):
        known = block(1024, frame("a.py", 1, "f"))
        result = self.memviz("folded", stdin=json_of(known, block(3072)))
        self.assert_warned(result, "75%", "_record_memory_history")
        free = block(9000, state="inactive")
        self.assertEqual(self.memviz("folded", stdin=json_of(known, block(512), free)).err, "")

    def test_merged_devices_are_named_unless_kept_apart(self):
        text = json.dumps(snapshot(*({**GOOD["segments"][0], "device": n} for n in (0, 3))))
        self.assert_warned(self.memviz("folded", stdin=text), "devices 0, 3", "--device")
        for options in (["--device", 3], ["--group-by", "device"], ["--quiet"], ["-q"]):
            result = self.memviz("folded", *options, stdin=text)
            self.assertEqual((result.status, result.err), (0, ""))


class NoSegments(CliTest):
    def test_folded_text_is_empty(self):
        for root in ([], snapshot()):
            for name, write in writers.PLAIN.items():
                with self.subTest(name, root=root):
                    self.assertEqual(self.output("folded", stdin=write(root)), "")

    def test_the_picture_says_so(self):
        picture = Picture(self.output("segments", stdin=pickle.dumps(snapshot())))
        self.assertEqual(picture.boxes, [])
        self.assertIn("no segments", " ".join(picture.texts))
