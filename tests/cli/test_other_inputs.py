"""torch.save files, traces from Windows, appended snapshots, and files that only look right."""

from __future__ import annotations

import io
import json
import pickle
import pprint
import struct
import zipfile

import traces
import writers
from saved import torch_legacy, torch_zip
from support import HAVE_ZSTD, CliTest, Record, block, frame, segment, snapshot
from traces import memory, operator, python


def job(events: int = 1, action: str = "snapshot") -> Record:
    log = [{"action": action, "addr": 0, "size": 512, "time_us": n} for n in range(events)]
    return snapshot(segment(block(512, frame("a.py", 1, "f"))), device_traces=[log])


FINE, LARGE, FAILED = job(), job(30_000), job(action="oom")
FOLDED = b"stream_0;active_allocated;a.py:1:f 512\n"


class TorchSave(CliTest):
    def test_each_form_from_a_file_and_a_pipe(self):
        for root in (FINE, LARGE):
            forms = {
                "zip": torch_zip(pickle.dumps(root, 2)),
                "protocol 4": torch_zip(pickle.dumps(root, 4)),
                "lengths first": torch_zip(pickle.dumps(root, 2), streamed=False),
                "gzip": writers.gzipped(torch_zip(pickle.dumps(root, 2))),
                "legacy": torch_legacy(root),
            }
            for name, data in forms.items():
                with self.subTest(name):
                    self.assert_prints(self.memviz("folded", self.write("a.pt", data)), FOLDED)
                    self.assertEqual(
                        json.loads(self.output("convert", stdin=data))["device_traces"],
                        root["device_traces"],
                    )

    def test_the_descriptors_mark_inside_the_data(self):
        data = torch_zip(pickle.dumps({**FINE, "note": "PK\7\x08" * 60_000}, 2))
        self.assert_prints(self.memviz("folded", stdin=data), FOLDED)

    def test_damage_is_found_by_the_checksum(self):
        data = torch_zip(pickle.dumps(FINE, 2))
        result = self.memviz("folded", stdin=data.replace(b"a.py", b"b.py"))
        self.assert_refused(result, "checksum")
        self.assert_refused(self.memviz("folded", stdin=data[: data.index(b"PK\7")]), "cut short")

    def test_a_checksum_of_zero_is_not_checked(self):
        data = bytearray(torch_zip(pickle.dumps(FINE, 2)))
        struct.pack_into("<I", data, data.index(b"PK\7") + 4, 0)
        self.assert_prints(self.memviz("folded", stdin=bytes(data)), FOLDED)

    def test_a_zip_with_another_member_first(self):
        data = io.BytesIO()
        with zipfile.ZipFile(data, "w") as archive:
            archive.writestr("a/version", "3\n")
            archive.writestr("a/data.pkl", pickle.dumps(FINE))
        self.assert_refused(self.memviz("folded", stdin=data.getvalue()), "use the file data.pkl")

    def test_weights_are_named_whatever_their_layers_are_called(self):
        weights = {"blocks.0.weight": 1, "segments.weight": 2}
        for data in (torch_zip(pickle.dumps(weights, 2)), torch_legacy(weights)):
            self.assert_refused(self.memviz("folded", stdin=data), "model checkpoint")


class Appended(CliTest):
    def test_check_refuses_a_second_snapshot(self):
        forms = {
            **writers.ALL,
            "zip": lambda root: torch_zip(pickle.dumps(root, 2)),
            "legacy": torch_legacy,
        }
        for name, write in forms.items():
            with self.subTest(name):
                path = self.write("a", write(FINE) + write(FAILED))
                self.assert_refused(self.memviz("check", path, "--no-oom"), "one snapshot")

    def test_whatever_the_two_forms_and_whatever_is_between_them(self):
        first, second = pickle.dumps(LARGE), pickle.dumps(FAILED)
        files = {
            "large": first + second,
            "text between": first + b"step 1 saved\n" * 30_000 + second,
            "pickle between": first + pickle.dumps({"step": 2}) + second,
            "cut short": first + second[:-20],
            "then JSON": first + writers.json_text(FAILED),
            "then gzip": first + writers.gzipped(second),
            "gzip, then plain": writers.gzipped(first) + second,
            "gzip JSON, then plain": writers.gzipped(writers.json_text(LARGE)) + second,
            "padded members": writers.gzipped(first) + bytes(512) + writers.gzipped(second),
            "after other data": pickle.dumps({"step": 2}) + second,
        }
        if HAVE_ZSTD:
            files["then zstd"] = first + writers.zstd(second)
        for name, data in files.items():
            for command in (("check", "--max-allocated", "1GiB"), ("oom",), ("leaks",)):
                with self.subTest(name, command=command):
                    self.assert_refused(self.memviz(*command, self.write("a", data)), "appended")

    def test_a_search_of_a_directory_does_not_skip_it(self):
        self.write("rank0.pickle", pickle.dumps(FINE))
        self.write("rank1.bin", pickle.dumps(FINE) + pickle.dumps(FAILED))
        result = self.memviz("check", ".", "--no-oom")
        self.assertEqual(result.status, 2)
        self.assertIn("appended", result.err)

    def test_a_sign_across_two_windows(self):
        first = pickle.dumps(FINE)
        for before_end in range(1, 14):
            filler = b"x" * (128 * 1024 - len(first) - before_end)
            result = self.memviz("stats", stdin=first + filler + b"device_traces")
            self.assert_refused(result, "appended")

    def test_other_trailing_bytes_are_ignored(self):
        tails = [b"\n", bytes(300_000), b"12 segments, 30 blocks\n", pickle.dumps({"step": 2})]
        for tail in tails:
            for data in (pickle.dumps(FINE), writers.gzipped(pickle.dumps(FINE))):
                self.assertEqual(self.memviz("check", "--no-oom", stdin=data + tail).status, 0)


class NamedForWhatTheyAre(CliTest):
    def check(self, data: bytes | str, *phrases: str) -> None:
        self.assert_refused(self.memviz("stats", stdin=data), *phrases)

    def test_memory_timelines(self):
        now, row = 1_790_000_000_000_000, [0, 512, 0, 0, 0, 0, 0, 0, 0]
        forms = [[[now + n for n in range(count)], [row] * count] for count in (0, 2, 4, 900)]
        forms += [[[-1, 1, 512, 0], [now, 4, -512, 0]], [[now, 2, 512, 7]]]
        page = "<html>\n<head><title>GPU Memory Timeline HTML</title></head><img src='data:'>"
        for text in (*map(json.dumps, forms), json.dumps(forms[1], indent=2), page):
            with self.subTest(text[:60]):
                self.check(text, "export_memory_timeline", "export_chrome_trace")

    def test_other_lists_of_numbers_are_not_timelines(self):
        for value in ([[1, 2], [3, 4]], [[5, 2, 3, 4]], [[0.5]], [[1], [[2]]]):
            self.assertNotIn("timeline", self.memviz("stats", stdin=json.dumps(value)).err)

    def test_a_dict_that_wraps_a_snapshot(self):
        for name, write in writers.DECODERS.items():
            with self.subTest(name):
                data = write({"step": 3, "snapshot": FINE})
                self.check(data, "wrap a snapshot", "'step', 'snapshot';")
                self.assert_refused(self.memviz("convert", stdin=data), "'step', 'snapshot';")

    def test_keys_that_are_many_long_or_numbers(self):
        self.check(pickle.dumps(dict.fromkeys(range(8), FINE)), "0, 1, 2, 3, 4, 5 and 2 more;")
        self.check(json.dumps({"aé" * 50: FINE}), f"'{'aé' * 10}a...';")
        self.check(json.dumps({"loss": 1, "step": 2}), "no 'segments' key, only 'loss', 'step';")

    def test_python_text(self):
        for text in (repr(FINE), repr(FINE["segments"]), pprint.pformat(job(200))):
            self.check(text, "repr text", "ast.literal_eval")

    def test_a_search_of_a_directory_does_not_skip_a_snapshot_in_those_forms(self):
        self.write("rank0.pickle", pickle.dumps(FINE))
        for data in (repr(FAILED), pickle.dumps({"snapshot": FAILED})):
            self.write("other", data)
            self.assertEqual(self.memviz("check", ".", "--no-oom").status, 2)

    def test_a_trace_of_a_build_without_kineto(self):
        event = {"name": "aten::mm", "ph": "X", "ts": 4, "dur": 9, "tid": 1, "args": {}}
        text = json.dumps([{**event, "pid": "CPU functions"}])
        self.check(text, "without Kineto", "_dump_snapshot", "kineto_available")
        self.assert_refused(self.memviz("profile", stdin=text), "without Kineto")
        self.check(json.dumps([{**event, "pid": 7}]), "use the whole trace")

    def test_memory_summary(self):
        table = f"|{'=' * 75}|\n|{'PyTorch CUDA memory summary, device ID 0':^75}|\n"
        for before in ("", "step 3\n", "[rank0]: "):
            self.check(before + table, "memory_summary()", "_dump_snapshot")
        for write in writers.DECODERS.values():
            data = write({"summary": table, **FINE})
            self.assert_prints(self.memviz("folded", stdin=data), FOLDED)


class WindowsTraces(CliTest):
    PATHS = (
        *(rf"pkg\{name}.py" for name in ("train", "net", "blocks", "run", "fit", "utils", "model")),
        r"C:\Users\u1234\new\train.py",
        r"\\nas\team\run.py",
        r"\\server\share\model.py",
        "données\\train.py",
    )

    def folded(self, text: str) -> str:
        return self.output("folded", "--full-paths", stdin=text).splitlines()[0]

    def test_paths_with_bare_and_with_escaped_backslashes(self):
        for path in self.PATHS:
            escaped = traces.trace(
                python(f"{path}(3): run", 0, 50),
                python("lib.py(1): f", 10, 30, caller=f"{path}:9"),
                memory(20, 512, 4096),
            )
            for text in (escaped, escaped.replace(json.dumps(path)[1:-1], path)):
                with self.subTest(text):
                    expected = f"stream_0;active_allocated;{path}:9:run;lib.py:1:f 512"
                    self.assertEqual(self.folded(text), expected)

    def test_escapes_outside_paths_keep_their_meaning(self):
        text = traces.trace(traces.annotation('a\t"b"', 0, 50), memory(20, 512, 4096))
        self.assertEqual(self.folded(text), 'stream_0;active_allocated;a "b" 512')
        bare = text.replace(r"a\t\"b\"", r"load D:\data\test")
        self.assertEqual(self.folded(bare), r"stream_0;active_allocated;load D:\data\test 512")

    def test_a_library_is_known_by_its_folder(self):
        text = traces.trace(
            python("train.py(3): run", 0, 50),
            python(r"transformers\trainer.py(8): step", 5, 40),
            memory(20, 512, 4096),
        )
        rows = json.loads(self.output("top", "--format", "json", stdin=text))["rows"]
        self.assertEqual(rows[0]["site"], "train.py:3:run")


class FlopsUnderAutocast(CliTest):
    DIMS = ((8, 16), (16, 32))
    FLOPS = 2 * 8 * 16 * 32

    def flops(self, *events: Record) -> int:
        command = ("profile", "--weight", "flops", "--format", "folded")
        return sum(traces.weights(self.output(*command, stdin=traces.trace(*events))).values())

    def product(self, start: int, end: int) -> Record:
        return operator("aten::mm", start, end, dims=list(self.DIMS))

    def test_an_operator_that_casts_and_calls_itself_counts_once(self):
        casts = [operator("aten::to", 1, 2), operator("aten::to", 3, 4)]
        self.assertEqual(self.flops(self.product(0, 20), *casts, self.product(5, 19)), self.FLOPS)

    def test_also_with_python_between_the_calls(self):
        dispatch = python("a.py(1): __torch_dispatch__", 1, 19)
        events = (self.product(0, 20), dispatch, self.product(5, 18), self.product(6, 17))
        self.assertEqual(self.flops(*events), self.FLOPS)

    def test_one_call_after_another_counts_twice(self):
        self.assertEqual(self.flops(self.product(0, 10), self.product(10, 20)), 2 * self.FLOPS)
