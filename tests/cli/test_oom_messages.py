"""oom on text logs: the wordings, the forms that logs take, the verdicts and the advice."""

from __future__ import annotations

import gzip
import json
import os
import pickle
import textwrap
import threading

import writers
from logs import OTHER_WORDINGS, colored, malloc_async, modern, old, prefixed, summary, traceback
from support import HAVE_ZSTD, TESTDATA, CliTest, block, json_of, segment, snapshot

MIB, GIB = 1 << 20, 1 << 30
FIGURES = {
    "device": 0,
    "request": 2 * GIB,
    "capacity": 24 * GIB,
    "device_free": GIB,
    "allocated": 18 * GIB,
    "reserved": 21 * GIB,
    "verdict": "fragmented",
}
OOM_SNAPSHOT = TESTDATA / "recordings/b_full_forward.pickle.gz"
SITE = "train.py:31:step"


def uses(*amounts, own=None):
    others = [f"Process {71 + i} has {each} memory in use. " for i, each in enumerate(amounts)]
    this = f"Including non-PyTorch memory, this process has {own} memory in use. " if own else ""
    return "".join(others) + this


class LogTest(CliTest):
    def ooms(self, text, *args):
        return json.loads(self.output("oom", "--format", "json", *args, stdin=text))["ooms"]

    def check(self, text, **expected):
        (oom,) = self.ooms(text)
        self.assertEqual({key: oom[key] for key in expected}, expected)
        return oom

    def prose(self, text, *args):
        return " ".join(self.output("oom", *args, stdin=text).split())

    def columns(self, text, *keys):
        return [tuple(oom[key] for key in keys) for oom in self.ooms(text)]


class Wordings(LogTest):
    def test_each_version_gives_the_same_figures(self):
        wordings = {
            "1.0": old("3.00 GiB cached"),
            "1.4": old(),
            "1.8": old("24.00 GiB allowed; 21.00 GiB reserved in total by PyTorch"),
            "2.1": modern().replace("capacity", "capacty"),
            "2.2": modern(processes=uses("300.00 MiB", own="22.00 GiB")),
            "allowed": modern(processes=uses("22.00 GiB"), allowed="24.00 GiB"),
        }
        for version, message in wordings.items():
            with self.subTest(version):
                self.check(message, **FIGURES, platform="cuda")

    def test_each_platform_gets_its_own_names(self):
        platforms = {
            "hip": (modern(platform="HIP"), "PYTORCH_HIP_ALLOC_CONF", "torch.cuda.memory"),
            "xpu": (modern(platform="XPU"), " PYTORCH_ALLOC_CONF", "torch.xpu.memory"),
            "npu": (old(platform="NPU"), "PYTORCH_NPU_ALLOC_CONF", "torch.npu.memory"),
        }
        for platform, (message, variable, module) in platforms.items():
            with self.subTest(platform):
                self.check(message, **FIGURES, platform=platform)
                self.assertIn(variable, self.prose(message))
                self.assertIn(module, self.prose(message))

    def test_sizes_in_each_unit(self):
        message = modern("2.00 MiB", "0 bytes", "23.50 GiB", "512.50 KiB")
        self.check(message, request=2 * MIB, device_free=0, unallocated=524800)

    def test_the_kind_of_every_other_wording(self):
        for message, kind in OTHER_WORDINGS.items():
            with self.subTest(message):
                self.check(message, kind=kind)
                self.assertIn("OOM 1 of 1", self.prose(message))

    def test_errors_without_figures_get_no_verdict(self):
        message = "RuntimeError: CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling"
        self.check(message, verdict="unknown", request=None, possible_verdicts=[])
        self.assertIn("CUBLAS allocates outside", self.prose(message))

    def test_free_memory_of_private_pools_is_not_allocated(self):
        message = modern(allocated="21.00 GiB", unallocated="0 bytes", pools="3.00 GiB")
        self.check(message, allocated=18 * GIB, reserved=21 * GIB, verdict="private_pool")

    def test_pytorch_2_3_prints_the_device_as_a_character(self):
        for device in (1, 9, 10, 13):
            self.check(modern(device=chr(device)), **{**FIGURES, "device": device})
        self.check(json.dumps({"e": modern(device="\x03")}), **{**FIGURES, "device": 3})
        self.check(modern(device=""), **{**FIGURES, "device": None})

    def test_pytorch_2_3_loses_the_figures_of_device_0(self):
        text = "CUDA out of memory. Tried to allocate 2.00 GiB. GPU \n12 steps were done\n"
        oom = self.check(text, request=2 * GIB, device=None, verdict="unknown", reserved=None)
        self.assertIn("PyTorch 2.3", oom["reason"])

    def test_a_message_that_is_cut_anywhere_gives_no_wrong_figure(self):
        message = modern(allocated="21.00 GiB", unallocated="0 bytes", pools="3.00 GiB")
        start = message.index(". GPU")
        text = "".join(f"{message[:end]}\n7 GiB\n" for end in range(start, len(message)))
        ooms = self.ooms(text)
        self.assertEqual(len(ooms), len(message) - start)
        self.assertEqual({oom["verdict"] for oom in ooms}, {"unknown", "private_pool"})

    def test_xpu_before_it_stated_free_memory(self):
        message = modern(platform="XPU").replace(" of which 1.00 GiB is free", "")
        self.check(message, reserved=21 * GIB, device_free=None, verdict="unknown")
        self.check(message.replace("allocate 2.00", "allocate 7.00"), verdict="full")

    def test_cuda_malloc_async(self):
        figures = {"device": 2, "request": 2 * GIB, "allocated": 23 * GIB, "reserved": None}
        self.check(malloc_async(), **figures, allowed=None, verdict="full")
        self.check(malloc_async("10.00 GiB"), verdict="unknown")
        limited = malloc_async("11.00 GiB", "12.00 GiB", "12.00 GiB")
        for text in (limited, json.dumps({"e": limited}), prefixed("10:00:01 [rank0]: ", limited)):
            self.check(text, allowed=12 * GIB, cause="memory_fraction")

    def test_words_about_memory_are_no_message(self):
        for text in (
            'if "CUDA error: out of memory" in str(error):',
            "If CUDA out of memory, use a smaller batch",
            "case CUBLAS_STATUS_ALLOC_FAILED:",
            "Allocation on device 0 took 3 ms",
        ):
            self.assert_refused(self.memviz("oom", stdin=text), "no out-of-memory message")

    def test_a_warning_of_a_retry_is_no_oom(self):
        text = "[W1 x.cpp:1] memory allocation failed with OOM on device 0 while trying to\n" * 3
        result = json.loads(self.output("oom", "--format", "json", stdin=text))
        self.assertEqual((result["ooms"], result["refusal_warnings"]), ([], 3))
        self.assertIn("warns 3 times", self.prose(text))


class Verdicts(LogTest):
    def test_full_does_not_pass_on_the_hint(self):
        oom = self.check(modern(allocated="22.00 GiB", unallocated="100.00 MiB"), cause="full")
        self.assertEqual(oom["possible_verdicts"], ["full"])
        self.assertNotIn("expandable", " ".join(oom["advice"]))

    def test_free_memory_may_be_unusable_for_three_reasons(self):
        self.check(modern(), possible_verdicts=["fragmented", "stranded", "private_pool"])
        self.assertIn("on another stream or in another pool", self.prose(modern()))

    def test_no_verdict_rests_on_the_rounding(self):
        for unallocated, verdict in {
            "0.97": "full",
            "1.00": "unknown",
            "1.03": "fragmented",
        }.items():
            self.check(modern(unallocated=f"{unallocated} GiB"), verdict=verdict)

    def test_a_shared_segment_hides_the_size_of_the_request(self):
        self.check(modern("20.00 MiB", "3.00 MiB", "23.00 GiB", "9.00 MiB"), cause="too_close")
        self.check(modern("22.00 MiB", "3.00 MiB", "23.00 GiB", "9.00 MiB"), cause="full")

    def test_the_drivers_own_reserve_is_no_limit(self):
        for free, verdict in {41: "fragmented", 50: "unknown", 60: "external_limit"}.items():
            self.check(modern("32.00 MiB", f"{free}.00 MiB"), verdict=verdict)

    def test_a_fraction_is_blamed_only_if_it_was_reached(self):
        roomy = ("2.00 GiB", "12.00 GiB", "11.00 GiB", "0 bytes")
        oom = self.check(modern(*roomy, allowed="12.00 GiB"), cause="memory_fraction")
        self.assertIn("only 12.0 GiB", oom["advice"][0])
        self.check(modern(*roomy, allowed="20.00 GiB"), cause="limit")

    def test_a_request_larger_than_the_device(self):
        self.check(modern("25.00 GiB"), verdict="full", cause="too_large")

    def test_memory_that_an_npu_holds_for_another_stream(self):
        message = old(platform="NPU", active="20.50 GiB current active; ")
        self.check(message, verdict="stranded", active=41 * GIB // 2)

    def crowded(self, processes):
        return modern(allocated="6.00 GiB", unallocated="0 bytes", processes=processes)

    def test_other_processes(self):
        message = self.crowded(uses("4.00 GiB", "12.00 GiB", own="7.00 GiB"))
        oom = self.check(
            message, cause="other_processes", other_processes=16 * GIB, non_pytorch=GIB
        )
        self.assertIn("process 72 has 12.0 GiB", oom["advice"][0])

    def test_memory_of_this_process_outside_pytorch(self):
        message = self.crowded(uses(own="23.00 GiB"))
        self.check(message, cause="non_pytorch", non_pytorch=17 * GIB, other_processes=0)

    def test_in_a_container_this_process_is_among_the_numbered(self):
        self.check(self.crowded(uses("23.00 GiB")), cause="non_pytorch", other_processes=0)
        self.check(self.crowded(uses("7.00 GiB", *["4.00 GiB"] * 4)), other_processes=16 * GIB)
        either = self.crowded(uses("7.00 GiB", "16.00 GiB"))
        self.check(either, cause="outside_allocator", other_processes=None, non_pytorch=None)

    def test_wsl_states_no_use_of_a_process(self):
        unknown = "17179869184.00 GiB"
        message = self.crowded(uses(unknown, own=unknown))
        self.check(message, outside_allocator=17 * GIB, other_processes=None, non_pytorch=None)

    def test_figures_that_exceed_the_device_are_pointed_out(self):
        oom = self.check(modern(allocated="30.00 GiB"), outside_allocator=None)
        self.assertIn("more than the device has", oom["reason"])

    def test_expandable_segments_are_never_promised_nor_offered_where_unsupported(self):
        self.assertIn("Only a snapshot can show", self.check(modern())["advice"][0])
        warning = "UserWarning: expandable_segments not supported on this platform\n"
        for text in (warning + modern(), traceback(modern(), script="C:\\new\\train.py")):
            self.assertNotIn("expandable_segments:True", self.prose(text))


class Forms(LogTest):
    def test_prefixes_colours_and_encodings(self):
        plain = traceback(modern())
        docker = "".join(json.dumps({"log": f"{line}\n"}) + "\n" for line in plain.splitlines())
        forms = {
            "time": prefixed("[2026-03-01 10:00:01,250] ", plain),
            "step first": "step 12\n" + plain,
            "a warning first": "<frozen importlib._bootstrap>:241: RuntimeWarning\n" + plain,
            "tail": "}\n" + plain,
            "colours": prefixed("\x1b[36m(Worker pid=812)\x1b[0m ", colored(plain)),
            "CRLF and BOM": "\ufeff" + plain.replace("\n", "\r\n"),
            "progress bar": " 45%|████ | 9/20\r" * 20_000 + plain,
            "JSON": json.dumps({"exc": colored(plain)}),
            "JSON twice": json.dumps({"log": json.dumps({"exc": plain})}),
            "JSON lines": docker,
            "repr": "failed: " + repr(plain),
            "Latin-1": b"d\xe9but\n" + plain.encode(),
            "UTF-16": ("🔥" * 70_000 + "\n" + plain).encode("utf-16"),
            "UTF-16 BE": plain.encode("utf-16-be"),
            "gzip": gzip.compress(plain.encode()),
        }
        if HAVE_ZSTD:
            forms["zstd"] = writers.zstd(plain.encode())
        for name, text in forms.items():
            with self.subTest(name):
                self.check(text, **FIGURES, site=SITE, rank=None)

    def test_a_message_may_be_wrapped_anywhere(self):
        message = modern()
        for width in range(20, 60):
            by_columns = [message[at : at + width] for at in range(0, len(message), width)]
            for lines in (textwrap.wrap(message, width), by_columns):
                self.check("\n".join(lines), **FIGURES)

    def test_a_message_may_lie_across_the_end_of_a_window(self):
        failure = traceback(modern())
        for end in (MIB - 16 * 1024, MIB):
            for back in range(0, len(failure), 97):
                text = "\n" * 7 + "x" * (end - back - 8) + "\n" + failure + "y\n" * 20_000
                self.check(text, **FIGURES, site=SITE, line=17)

    def test_ranks(self):
        for prefix in ("[rank3]: ", " 3: ", "[1,3]<stderr>:", "0: [default1]:[rank3]: "):
            self.check(prefixed(prefix, traceback(modern())), rank=3, site=SITE)
        self.check("INFO [Rank 3] skipped: " + modern(), rank=3)
        for lead in ("3: skipped: ", "local_rank=3 skipped: "):
            self.check(lead + modern(), rank=None)

    def test_interleaved_ranks_keep_their_own_lines(self):
        messages = [malloc_async("23.00 GiB"), malloc_async("22.00 GiB")]
        ranks = [
            prefixed(f"[rank{rank}]: ", traceback(message, 40 + rank)).splitlines(True)
            for rank, message in enumerate(messages)
        ]
        self.assertEqual(
            self.columns("".join(a + b for a, b in zip(*ranks)), "rank", "site", "allocated"),
            [(0, "train.py:40:step", 23 * GIB), (1, "train.py:41:step", 22 * GIB)],
        )

    def test_two_messages_on_one_line(self):
        text = f"[rank0]: E: {modern()}[rank1]: E: {modern(device='1')}\n"
        self.assertEqual(self.columns(text, "rank", "device"), [(0, 0), (1, 1)])

    def test_an_earlier_traceback_is_not_the_messages(self):
        earlier = traceback("x").replace("torch.OutOfMemoryError", "KeyError")
        self.check(earlier + "RuntimeError: " + modern(), site=None)

    def test_one_error_in_several_forms_counts_once(self):
        failure = traceback(modern())
        text = "".join(prefixed(f"[rank{rank}]: ", failure) for rank in (0, 1))
        text += summary(1, failure) + summary(0, failure)
        self.assertEqual(self.columns(text, "rank", "copies"), [(0, 2), (1, 2)])

        unranked = failure * 2 + summary(1, failure) + summary(0, failure)
        self.assertCountEqual(self.columns(unranked, "rank", "copies"), [(0, 2), (1, 2)])

        logged_twice = f"skipped: {modern()}\n{failure}" * 3
        self.assertEqual(self.columns(logged_twice, "site", "copies"), [(SITE, 2)] * 3)


class Output(LogTest):
    def test_thousands_are_grouped_in_text_and_all_kept_in_json(self):
        full = modern(allocated="22.00 GiB", unallocated="0 bytes", device="1")
        text = (prefixed("[rank0]: ", traceback(modern())) + f"[rank1]: skipped: {full}\n") * 1500
        self.assertEqual(len(self.ooms(text)), 3000)
        self.assertLess(self.output("oom", stdin=text).count("\n"), 70)
        prose = self.prose(text)
        self.assertIn(f"0 0 1,500 9 2.0 GiB fragmented {SITE} 1 1 1,500 10 2.0 GiB full", prose)
        self.assertIn("the first 1 of 2 groups", self.prose(text, "-n", 1))
        self.assertEqual(len(self.ooms(text, "--device", 1)), 1500)

    def test_json_has_every_key_that_a_snapshot_gives(self):
        of_snapshot = json.loads(self.output("oom", OOM_SNAPSHOT, "--format=json"))
        of_text = json.loads(self.output("oom", "--format=json", stdin=modern()))
        self.assertEqual(set(of_snapshot) - set(of_text), set())
        self.assertEqual(set(of_snapshot["ooms"][0]) - set(of_text["ooms"][0]), set())

    def test_it_says_what_text_cannot_tell(self):
        for phrase in ("figures are rounded", "_record_memory_history()", "_dump_snapshot("):
            self.assertIn(phrase, self.prose(modern()))

    def test_a_name_in_a_traceback_stays_text(self):
        text = traceback(modern(), script="/job/<b>\x07.py")
        self.assertNotIn("\x07", self.output("oom", stdin=text))
        self.assertIn("\\<b\\> .py:31:step", self.output("oom", "--format=markdown", stdin=text))

    def test_no_command_gives_the_same(self):
        name = self.write("train.log", traceback(modern()))
        for args in ([], ["--format", "json"], ["--format", "markdown"], ["-n", 1]):
            self.assertEqual(self.output(name, *args), self.output("oom", name, *args))
        self.assertEqual(self.output("-", stdin=modern()), self.output("oom", stdin=modern()))
        self.assert_refused(self.memviz(name, "-o", "x.html"), "too little for the html format")
        self.assert_refused(self.memviz(name, "--baseline", name), "does not apply to a text log")


class Files(LogTest):
    def test_a_directory_of_logs(self):
        (self.dir / "job").mkdir()
        files = {"rank0.log": "fine\n", "rank1.log": modern(), "rank2.log": ""}
        for name, text in {**files, "config.json": '{"a": 1}', "log.py": f"# {old()}"}.items():
            self.write(f"job/{name}", text)
        (oom,) = self.ooms("", "job")
        self.assertEqual((oom["file"], oom["rank"]), ("job/rank1.log", 1))

        self.write("job/rank1.json", json_of(block(512)))
        self.assertNotIn("source", json.loads(self.output("oom", "job", "--format=json")))

    def test_text_without_a_message(self):
        name = self.write("train.log", "[INFO] step 1\n")
        self.assert_refused(self.memviz("oom", name), "train.log: ", "no out-of-memory message")
        self.assert_refused(self.memviz("oom", name, name), "these 2 files")

    def test_a_damaged_snapshot_gets_the_error_of_its_reader(self):
        root = {"error": modern(), **snapshot(segment(block(512)))}
        text, pickled = json.dumps(root).encode(), pickle.dumps(root)
        damaged = [text[:-9], text[:1], b"{x" + text[2:], pickled[:-9], b"\0" + pickled[1:], b""]
        damaged.append(b"x" + pickle.dumps(root | {"error": ""}, 0)[1:])
        for content in (*damaged, gzip.compress(text)[:-20]):
            with self.subTest(content[:20]):
                for args in ([self.write("in", content)], ["-"]):
                    got, wanted = (self.memviz(c, *args, stdin=content) for c in ("oom", "stats"))
                    self.assertEqual((got.status, got), (2, wanted))

    def test_a_snapshot_still_comes_through_a_named_pipe(self):
        os.mkfifo(self.dir / "pipe")
        content = OOM_SNAPSHOT.read_bytes()
        writer = threading.Thread(target=self.write, args=("pipe", content))
        writer.start()
        self.assertEqual(len(self.ooms("", "pipe")), 1)
        writer.join()

    def test_a_compressed_log_that_is_cut_short_gives_what_it_has(self):
        steps = "".join(f"step {i}\n" for i in range(60_000))
        name = self.write("log.gz", gzip.compress(f"{modern()}\n{steps}".encode())[:-20])
        result = self.memviz("oom", name, "--format", "json")
        found = json.loads(result.out)
        self.assertEqual((result.status, len(found["ooms"]), len(found["unreadable"])), (2, 1, 1))

    def test_the_output_never_replaces_a_log(self):
        name = self.write("train.txt", modern())
        self.assert_refused(self.memviz("oom", name, "-o", name), "would replace the input")
