"""Folded text equals the reference's, whatever the generation, encoding or way of delivery."""

from __future__ import annotations

import json
import pickle
import pickletools
from collections import OrderedDict
from itertools import cycle, product
from typing import Any

import writers
from random_snapshots import FILENAMES, GENERATIONS, NAMES, Generator
from recorded import RECORDINGS
from reference import Reference
from support import TESTDATA, CliTest, block, folded_total, frame, in_parallel, segment, snapshot

WINDOW = 128 * 1024  # how much the program reads at a time
VARIANTS = list(product(["memory", "segments"], [False, True]))


class ReferenceTest(CliTest):
    def check(self, root: Any, encodings: Any = writers.ALL, turn: int = 0, host: bool = False):
        """Views, rules and deliveries rotate with `turn`, to keep the number of runs down."""
        cases = []
        for index, name in enumerate(encodings, turn):
            view, compat = VARIANTS[index % 4]
            reference = Reference(view, compat, host, signed=name == "libtorch pickle")
            cases.append((name, reference, writers.ALL[name](root), (index + turn // 2) % 2))

        results = in_parallel(lambda case: self.deliver(*case), cases)
        for (name, reference, _, is_piped), result in zip(cases, results):
            with self.subTest(name, reference=reference, is_piped=is_piped):
                self.assert_prints(result, reference.folded(root))
                self.assertNotIn("warning", result.err)

    def deliver(self, name: str, reference: Reference, data: bytes, is_piped: bool):
        if is_piped:
            return self.memviz(*reference.arguments(), stdin=data)
        return self.memviz(*reference.arguments(), self.write(name, data))


class Generations(ReferenceTest):
    def test_every_generation_in_every_encoding(self):
        for turn, generation in enumerate(GENERATIONS):
            with self.subTest(generation):
                self.check(Generator(generation, 1).snapshot(), turn=turn)

    def test_key_order_and_unknown_keys_do_not_matter(self):
        for turn, generation in enumerate(GENERATIONS):
            with self.subTest(generation):
                root = Generator(generation, 2, shuffled=True).snapshot()
                self.check(root, writers.PLAIN, turn + 1)

    def test_host_segments_appear_with_device_minus_one(self):
        self.check(Generator("host", 3, shuffled=True).snapshot(), host=True)

    def test_a_file_with_only_host_memory_shows_the_host(self):
        root = Generator("host", 4).snapshot(segment_count=0)
        for name, write in writers.DECODERS.items():
            with self.subTest(name):
                result = self.memviz("folded", stdin=write(root))
                self.assert_prints(result, Reference(host=True).folded(root))

    def test_every_file_name_with_every_function_name(self):
        blocks = [block(512, frame(file, 3, name)) for file, name in product(FILENAMES, NAMES)]
        for turn in (0, 1):
            self.check(snapshot(segment(*blocks)), [*writers.DECODERS, "pickle 0"], turn)

    def test_invalid_utf8_is_replaced_but_kept_by_compat(self):
        names = ["a\udcffb", "cut\udcc3", "\udcc0\udcaf", "é\udc80é"]
        root = snapshot(segment(*(block(512, frame("x.py", 1, name)) for name in names)))
        for turn in (0, 1):
            self.check(root, ["libtorch pickle", "MessagePack"], turn)
        self.check(root, ["compact JSON"])

    def test_default_lines_sum_to_reserved_bytes(self):
        for generation in ("history", "current"):
            root = Generator(generation, 5).snapshot(40)
            text = self.output("folded", stdin=pickle.dumps(root))
            self.assertEqual(folded_total(text), sum(s["total_size"] for s in root["segments"]))
            self.assertNotRegex(text, r" -\d+\n")


class Layouts(ReferenceTest):
    def test_frames_first_written_in_a_log_before_the_segments(self):
        generator = Generator("current", 6)
        self.check(
            {"device_traces": [generator.events(300)], "segments": [generator.segment(0, 60)]}
        )

    def test_lists_longer_than_a_pickle_batch(self):
        deep = block(512, *(frame("deep.py", line, "recurse") for line in range(2001)))
        for turn, count in enumerate((1000, 1001)):
            many = [segment(block(512), address=512 * i) for i in range(count - 2)]
            wide = segment(*(block(512 + i) for i in range(count)))
            with self.subTest(count=count):
                self.check(snapshot(*many, wide, segment(deep)), writers.PICKLES, turn)

    def test_a_root_with_more_keys_than_a_pickle_batch(self):
        padding = {f"key{i}": i for i in range(999)}
        root = Generator("current", 7).snapshot()
        self.check({**padding, **root}, writers.PICKLES)
        self.check({**padding, "last of the batch": 0, **root}, writers.PICKLES)

    def test_shared_blocks_and_segments_count_each_time(self):
        one = block(1024, frame("a.py", 1, "f"), requested_size=1000)
        twice = segment(one, one)
        segments = [twice, {**twice, "address": 8192}, twice]
        self.check({"copy": segments, "segments": segments, "again": twice}, writers.PICKLES)

    def test_pickles_that_a_script_has_rewritten(self):
        root = Generator("current", 8).snapshot()
        rewritten = {
            "unused memo slots removed": pickletools.optimize(pickle.dumps(root, 4)),
            "pure Python pickler": pickle._dumps(root, 4),
            "foreign values": pickle.dumps({"a": {1}, "b": b"\xff", "c": 1 << 99, 5: 6, **root}),
            "foreign objects": pickle.dumps({"a": OrderedDict(x=1), "b": range(3), **root}, 2),
        }
        for name, data in rewritten.items():
            with self.subTest(name):
                self.assert_prints(self.memviz("folded", stdin=data), Reference().folded(root))

    def test_what_follows_a_pickle_is_ignored(self):
        log = [[{"action": "alloc", "addr": address} for address in range(20_000)]]
        root = snapshot(segment(block(512, frame("a.py", 1, "f"))), device_traces=log)
        data = pickle.dumps(root) + b"job finished\n"
        deliveries = {
            "file": self.memviz("folded", self.write("file", data)),
            "pipe": self.memviz("folded", stdin=data),
            "gzip": self.memviz("folded", self.write("gzip", writers.gzipped(data))),
        }
        for name, result in deliveries.items():
            with self.subTest(name):
                self.assert_prints(result, Reference().folded(root))
                self.assertEqual(result.err, "")

    def test_json_may_escape_keys_and_hold_pythons_non_finite_numbers(self):
        root = snapshot(segment(block(512, frame("a/b.py", 1, "f"), x=float("nan"))), y=-1e999)
        text = json.dumps(root).replace('"size"', '"\\u0073ize"').replace("/", "\\/")
        self.assert_prints(self.memviz("folded", stdin=text), Reference().folded(root))

    def test_content_decides_the_format_and_not_the_name(self):
        root = snapshot(segment(block(512)))
        result = self.memviz("folded", self.write("snapshot.json.gz", pickle.dumps(root)))
        self.assert_prints(result, Reference().folded(root))


class LargeInputs(ReferenceTest):
    def test_inputs_of_several_windows(self):
        generator = Generator("current", 9, shuffled=True)
        generator.frames += [frame("big.py", 1, 'é"\\🔥\n' * 500)]
        long = block(512, frame("long.py", 1, "".join(map(str, range(70_000)))))
        root = generator.snapshot(100)
        root["segments"].insert(50, segment(long))
        self.check(root)

    def test_a_window_may_end_at_any_byte_of_a_name(self):
        root = snapshot(segment(block(512, frame("a.py", 1, '@\\"é🔥\n\\'))))
        encoded_lengths = {"pickle 0": 31, "libtorch pickle": 11, "JSON": 27, "MessagePack": 11}
        for name, length in encoded_lengths.items():
            write = writers.ALL[name]
            inputs = [with_at_sign_at(write, root, WINDOW - back) for back in range(length + 1)]
            results = in_parallel(self.fold_file, enumerate(inputs))
            for index, result in enumerate(results):
                with self.subTest(name, index=index):
                    self.assert_prints(result, Reference().folded(root))

    def fold_file(self, numbered: tuple[int, bytes]):
        return self.memviz("folded", self.write(str(numbered[0]), numbered[1]))


def with_at_sign_at(write: writers.Writer, root: Any, offset: int) -> bytes:
    """Pads the start of the file until its last @ lies at `offset`."""
    trial = 100_000
    missing = offset - write({"pad": "x" * trial, **root}).rindex(b"@")
    return write({"pad": "x" * (trial + missing), **root})


class TrueCounters(CliTest):
    def test_totals_equal_the_simulated_allocators_counters(self):
        paths = [path for path in TESTDATA.glob("*.*") if path.suffix in (".pickle", ".gz")]
        self.assertGreaterEqual(len(paths), 3)
        for path, view in zip(sorted(paths), cycle(["memory", "segments"])):
            truth = json.loads((TESTDATA / f"{path.name.split('.')[0]}.truth.json").read_text())
            for device, figures in truth["devices"].items():
                with self.subTest(path.name, device=device):
                    text = self.output("folded", "--view", view, "--device", device, path)
                    self.assertEqual(counters(text), figures["end"])

    def test_totals_equal_pytorchs_counters(self):
        recordings = [each for each in RECORDINGS.values() if each.file.exists()]
        for recording, view in zip(recordings, cycle(["memory", "segments"])):
            for device in range(recording.truth["devices"]):
                with self.subTest(recording.name, device=device):
                    text = self.output("folded", "--view", view, "--device", device, recording.file)
                    self.assertEqual(counters(text), recording.end("current", device))


def counters(text: str) -> dict[str, int]:
    active = [line for line in text.splitlines() if ";inactive;" not in line]
    groups = {
        "reserved": text.splitlines(),
        "active": active,
        "allocated": [line for line in active if ";active_allocated;" in line],
        "requested": [line for line in active if ";<gaps> " not in line],
    }
    return {name: folded_total("\n".join(lines)) for name, lines in groups.items()}
