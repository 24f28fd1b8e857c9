"""The memory events of a torch.profiler trace, through the commands that read a snapshot."""

from __future__ import annotations

import gzip
import json
import random
from collections import Counter

from support import CliTest, Picture, Record, in_parallel
from traces import (
    HIP,
    KIB,
    MIB,
    PID,
    RECORDED,
    TID,
    TRUTH,
    annotation,
    kernel,
    launch,
    memory,
    open_at,
    operator,
    out_of_memory,
    python,
    random_spans,
    shuffled,
    span,
    trace,
    weights,
)

LIVE = "stream_0;active_allocated;"
OLD, NO_STACK = "<before-log>", "<non-python>"

# 2 MiB is older than the trace, and half of that is freed in it.
JOB = (
    python("train.py(1): main", 0, 1000),
    python("model.py(10): forward", 10, 200, "train.py:5"),
    operator("aten::mm", 20, 100),
    python("update.py(3): step", 300, 600, "train.py:7"),
    operator("aten::add", 310, 400),
    memory(30, 4 * MIB, 4096, 6 * MIB, 20 * MIB),
    memory(320, 8 * MIB, 8192, 14 * MIB, 40 * MIB),
    memory(500, -4 * MIB, 4096, 10 * MIB, 40 * MIB),
    memory(700, -MIB, 512, 9 * MIB, 30 * MIB),
)
FORWARD = "train.py:5:main;model.py:10:forward;aten::mm"
UPDATE = "train.py:7:main;update.py:3:step;aten::add"
JOB_END = {UPDATE: 8 * MIB, OLD: MIB}


def live_in(folded: str) -> dict[str, int]:
    found = weights(folded).items()
    return {stack.removeprefix(LIVE): size for stack, size in found if stack.startswith(LIVE)}


def ops(*names: str) -> list[Record]:
    """An operator for each name. The first is open from 0 to 9, the next from 10 to 19."""
    return [operator(name, 10 * index, 10 * index + 9) for index, name in enumerate(names)]


class TraceTest(CliTest):
    def live(self, text: bytes | str, *options: object) -> dict[str, int]:
        return live_in(self.output("folded", *options, stdin=text))

    def report(self, command: str, *options: object, stdin: bytes | str = b"") -> Record:
        return json.loads(self.output(command, "--format", "json", *options, stdin=stdin))

    def devices(self, text: bytes | str) -> dict[int, Record]:
        (file,) = self.report("stats", stdin=text)["files"]
        return {device["device"]: device for device in file["devices"]}

    def figures(self, device: Record, counter: str = "allocated") -> list[int]:
        return [device[moment][counter] for moment in ("start", "peak", "end")]

    def stack_at(self, time: float, *spans: Record) -> str:
        (stack,) = self.live(trace(*spans, memory(time, 512, 1, 512)))
        return stack


class Stacks(TraceTest):
    def test_functions_modules_annotations_and_operators(self):
        stack = self.stack_at(
            50,
            python("train.py(1): main", 0, 100),
            annotation("my phase", 1, 99),
            python("nn.Module: Linear_0", 2, 98),
            python("<built-in function linear>", 3, 97),
            operator("aten::linear", 4, 96),
            operator("aten::t", 5, 40),
            operator("aten::addmm", 45, 95),
            operator("aten::copy_", 60, 70),
        )
        expected = "train.py:1:main;my phase;nn.Module: Linear_0;<built-in function linear>"
        self.assertEqual(stack, f"{expected};aten::linear;aten::addmm")

    def test_a_function_has_the_line_of_its_call_where_the_trace_gives_it(self):
        outer = python("a.py(1): outer", 0, 100)
        for caller, line in (("a.py:8", 8), (None, 1), ("other.py:8", 1)):
            with self.subTest(caller):
                inner = python("b.py(20): inner", 10, 90, caller)
                stack = self.stack_at(50, outer, annotation("phase", 5, 95), inner)
                self.assertEqual(stack, f"a.py:{line}:outer;phase;b.py:20:inner")

    def test_paths_with_brackets_and_drives(self):
        events = (
            python("C:/Program Files (x86)/job (2)/a.py(12): größe", 0, 100),
            python("b.py(3): f", 1, 99, "C:/Program Files (x86)/job (2)/a.py:14"),
            memory(50, 512, 1, 512),
        )
        expected = {"C:/Program Files (x86)/job (2)/a.py:14:größe;b.py:3:f": 512}
        self.assertEqual(self.live(trace(*events), "--full-paths"), expected)

    def test_step_numbers_and_object_addresses_do_not_split_a_stack(self):
        events = []
        for step in range(2):
            start, method = 100 * step, f"<built-in method to of Tensor object at 0x7f{step}0>"
            events += [
                annotation(f"ProfilerStep#{step}", start, start + 90),
                python(method, start + 1, start + 80),
                memory(start + 5, 512, step + 1, 512 * (step + 1)),
            ]
        expected = {"ProfilerStep;<built-in method to of Tensor object>": 1024}
        self.assertEqual(self.live(trace(*events)), expected)

    def test_of_spans_that_start_together_the_longer_is_outside(self):
        spans = operator("c", 0, 10), python("a.py(1): b", 0, 20), operator("a", 0, 30)
        self.assertEqual(self.stack_at(5, *spans), "a;a.py:1:b;c")

    def test_an_annotation_opens_in_one_call_and_closes_in_another(self):
        spans = (
            python("a.py(1): main", 0, 100),
            python("a.py(5): enter", 10, 20),
            annotation("phase", 15, 65),
            operator("aten::mm", 30, 40),
            python("a.py(9): leave", 60, 70),
        )
        expected = {
            17: "a.py:5:enter;phase",
            35: "phase;aten::mm",
            62: "phase;a.py:9:leave",
            67: "a.py:9:leave",
        }
        for time, stack in expected.items():
            self.assertEqual(self.stack_at(time, *spans), f"a.py:1:main;{stack}")

    def test_only_spans_of_the_same_process_and_thread_count(self):
        spans = (
            operator("mine", 0, 100),
            operator("other thread", 1, 99, tid=TID + 1),
            operator("other process", 2, 98, pid=PID + 1),
            span("gpu_user_annotation", "overlay", 3, 97, {}),
            span("Trace", "PyTorch Profiler (0)", 4, 96, {}),
        )
        self.assertEqual(self.stack_at(50, *spans), "mine")

    def test_a_pid_or_tid_may_be_a_number_or_a_string(self):
        spans = operator("a", 0, 9, tid=str(TID)), operator("b", 1, 8, pid=str(PID))
        self.assertEqual(self.stack_at(5, *spans), "a;b")

    def test_the_site_of_a_backward_pass_is_its_autograd_node(self):
        node = "autograd::engine::evaluate_function: MmBackward0"
        events = (
            python("train.py(1): main", 0, 100),
            operator(node, 10, 90, tid=8),
            operator("MmBackward0", 11, 89, tid=8),
            operator("aten::mm", 12, 88, tid=8),
            memory(50, 512, 1, 512, tid=8),
        )
        (row,) = self.report("top", stdin=trace(*events))["rows"]
        self.assertEqual((row["site"], row["bytes"]), (node, 512))

    def test_times_are_exact_to_the_nanosecond(self):
        """A double cannot tell these times apart."""
        events = (
            operator("early", 0, 0, ts="@.100", dur=0.002),
            operator("late", 0, 0, ts="@.104", dur=0.002),
            memory(0, 1, 1, 1, ts="@.101"),
            memory(0, 2, 2, 3, ts="@.103"),
            memory(0, 4, 3, 7, ts="@.105"),
        )
        text = trace(*reversed(events))
        for digits in range(100, 106):
            text = text.replace(f'"@.{digits}"', f"1790857026123456.{digits}")
        self.assertEqual(self.live(text), {"early": 1, NO_STACK: 2, "late": 4})


class Totals(TraceTest):
    def test_older_memory_is_in_every_total(self):
        device = self.devices(trace(*JOB))[0]
        self.assertEqual(self.figures(device), [2 * MIB, 14 * MIB, 9 * MIB])
        self.assertEqual(self.figures(device, "reserved"), [20 * MIB, 40 * MIB, 30 * MIB])
        self.assertEqual(self.figures(device, "active"), self.figures(device))
        self.assertEqual(self.figures(device, "requested"), self.figures(device))
        self.assertEqual((device["history"], device["fragmentation"]), ("partial", None))

    def test_a_trace_that_begins_with_a_free_peaks_before_it(self):
        text = trace(memory(1, -3 * MIB, 1, MIB, 8 * MIB), memory(2, MIB, 1, 2 * MIB, 8 * MIB))
        self.assertEqual(self.figures(self.devices(text)[0]), [4 * MIB, 4 * MIB, 2 * MIB])
        self.assertEqual(self.live(text), {OLD: MIB, NO_STACK: MIB})

    def test_totals_that_agree_bring_no_warning(self):
        self.assertEqual(self.memviz("folded", stdin=trace(*JOB)).err, "")

    def test_a_total_above_the_events_is_a_block_without_a_stack(self):
        events = memory(1, MIB, 1, MIB), memory(11, MIB, 2, 2 * MIB + KIB)
        result = self.memviz("folded", stdin=trace(*ops("a", "b"), *events))
        self.assert_warned(result, "1 of the trace's totals does not follow")
        self.assertEqual(live_in(result.out), {"a": MIB, "b": MIB, NO_STACK: KIB})

    def test_a_total_below_the_events_comes_out_of_the_older_memory(self):
        events = memory(1, MIB, 1, 5 * MIB), memory(11, MIB, 2, 3 * MIB)
        text = trace(*ops("a", "b"), *events)
        self.assertEqual(self.live(text), {"a": MIB, "b": MIB, OLD: MIB})
        self.assertEqual(self.figures(self.devices(text)[0]), [4 * MIB, 5 * MIB, 3 * MIB])

    def test_an_address_that_is_used_again_was_freed(self):
        events = memory(1, MIB, 1, MIB), memory(11, KIB, 2, MIB + KIB), memory(21, KIB, 1, 2 * KIB)
        self.assertEqual(self.live(trace(*ops("a", "b", "c"), *events)), {"b": KIB, "c": KIB})

    def test_events_at_one_time_keep_the_order_of_the_file(self):
        events = memory(15, -KIB, 1, 0), memory(15, MIB, 1, MIB), memory(5, KIB, 1, KIB)
        result = self.memviz("folded", stdin=trace(*ops("a", "b"), *events))
        self.assertEqual((live_in(result.out), result.err), ({"b": MIB}, ""))

    def test_an_address_is_a_signed_number(self):
        first = 0xFF00_0000_0020_0000 - 2**64
        events = memory(1, KIB, first, KIB), memory(11, KIB, first + KIB, 2 * KIB)
        text = trace(*ops("a", "b"), *events, memory(20, -KIB, first, KIB))
        self.assertEqual(self.live(text), {"b": KIB})


class Devices(TraceTest):
    # The same address on each.
    TEXT = trace(
        *ops("zero", "one", "host"),
        memory(1, KIB, 1, KIB, 2 * MIB),
        memory(11, MIB, 1, MIB, 4 * MIB, device=1),
        memory(21, 100, 1, 100, 0, device=-1),
        memory(22, 30, 2, 130, 0, device=-1),
        memory(31, -30, 2, 100, 0, device=-1),
    )

    def test_each_has_its_own_blocks_and_totals(self):
        for device, expected in {0: {"zero": KIB}, 1: {"one": MIB}, -1: {"host": 100}}.items():
            self.assertEqual(self.live(self.TEXT, "--device", device), expected)
        devices = self.devices(self.TEXT)
        reserved = {number: device["peak"]["reserved"] for number, device in devices.items()}
        self.assertEqual(reserved, {0: 2 * MIB, 1: 4 * MIB, -1: 130})

    def test_the_cpu_is_left_out_unless_it_is_all_there_is(self):
        self.assertEqual(self.live(self.TEXT), {"zero": KIB, "one": MIB})
        alone = trace(*ops("host"), memory(1, 100, 1, 100, 0, device=-1))
        self.assertEqual(self.live(alone), {"host": 100})

    def test_rocm(self):
        call = launch(2, 8, 1, name="hipMalloc")
        text = trace(*ops("aten::empty"), call, memory(9, MIB, 1, MIB, 2 * MIB, 3, HIP))
        self.assertEqual(self.live(text, "--device", 3), {"aten::empty": MIB})

    def test_a_device_that_the_trace_lacks_is_not_blamed_on_segments(self):
        for device in (3, -1):
            with self.subTest(device):
                result = self.memviz("top", "--device", device, stdin=trace(*JOB))
                self.assert_refused(result, "--device can be 0")
                self.assertNotIn("segments", result.err)


class From2021(TraceTest):
    """Whole microseconds of Unix time, other categories, and neither addresses nor totals."""

    def text(self, *changes: tuple[int, int], **args: str) -> str:
        events = [{**op, "cat": "Operator", "tid": str(TID), "args": args} for op in ops(*"abc")]
        for time, size in changes:
            events.append(memory(time, size))
            del events[-1]["cat"]
        return trace(*({**event, "ts": 1623212756351000 + event["ts"]} for event in events))

    def test_a_free_is_of_the_latest_block_of_its_size(self):
        text = self.text((1, KIB), (11, KIB), (21, MIB), (30, -KIB))
        self.assertEqual(self.live(text), {"a": KIB, "c": MIB})
        device = self.devices(text)[0]
        self.assertEqual(self.figures(device), [0, MIB + 2 * KIB, MIB + KIB])
        self.assertEqual(self.figures(device, "reserved"), self.figures(device))

    def test_a_free_that_matches_nothing_is_of_older_memory(self):
        text = self.text((1, KIB), (11, -MIB))
        self.assertEqual(self.figures(self.devices(text)[0]), [MIB, MIB + KIB, KIB])
        self.assertEqual(self.live(text), {"a": KIB})

    def test_operators_carry_their_python_stacks(self):
        text = self.text((1, KIB), **{"Call stack": "model.py(30): forward;train.py(8): <module>"})
        self.assertEqual(self.live(text), {"train.py:8:<module>;model.py:30:forward;a": KIB})


class Commands(TraceTest):
    def setUp(self) -> None:
        super().setUp()
        self.job = self.write("job.pt.trace.json", trace(*JOB))

    def test_memory_at_the_end_and_at_the_peak(self):
        picture = Picture(self.output("memory", self.job))
        self.assertIn("8.0 MiB", picture["aten::add"].detail)
        self.assertNotIn("aten::mm", picture.names)

        peak = live_in(self.output("memory", self.job, "--at", "peak", "--format", "folded"))
        self.assertEqual((peak.pop(FORWARD), peak.pop(UPDATE)), (4 * MIB, 8 * MIB))
        self.assertEqual({stack.split(";")[0] for stack in peak}, {OLD})
        self.assertEqual(sum(peak.values()), 2 * MIB)

    def test_top(self):
        rows = self.report("top", self.job, "--at", "peak")["rows"]
        expected = [("update.py:3:step", 8 * MIB), ("model.py:10:forward", 4 * MIB), (OLD, 2 * MIB)]
        self.assertEqual([(row["site"], row["bytes"]) for row in rows], expected)

    def test_timeline(self):
        rows = self.output("timeline", self.job, "--format", "csv", "--buckets", 3).splitlines()
        column = rows[0].split(",").index("peak_allocated")
        self.assertEqual([int(row.split(",")[column]) // MIB for row in rows[1:]], [6, 14, 10])

    def test_trace(self):
        events = self.report("trace", self.job)["events"]
        got = [(round(each["time"] * 1e6), each["action"], each["size"] // MIB) for each in events]
        expected = [
            (0, "alloc", 4),
            (290, "segment_alloc", 20),
            (290, "alloc", 8),
            (470, "free_requested", 4),
            (670, "free_requested", 1),
            (670, "segment_free", 10),
        ]
        self.assertEqual(got, expected)
        self.assertEqual({each["stream"] for each in events}, {"0"})

    def test_diff(self):
        rows = self.report("diff", self.write("early.json", trace(*JOB[:6])), self.job)["rows"]
        expected = {"update.py:3:step": 8 * MIB, "model.py:10:forward": -4 * MIB, OLD: -MIB}
        self.assertEqual({row["site"]: row["delta"] for row in rows}, expected)

    def test_check(self):
        for limit, status in ((14 * MIB, 0), (14 * MIB - 1, 1)):
            result = self.memviz("check", self.job, "--max-peak", limit, "--no-oom")
            self.assertEqual(result.status, status, result.out)

    def test_report(self):
        page = self.output("report", self.job)
        for phrase in ("14.0 MiB", "update.py:3:step", "a profiler trace has no segments"):
            self.assertIn(phrase, page)

    def test_leaks_names_the_site_that_grows_and_no_other(self):
        events = []
        for step in range(6):
            start, kept = 100 * step, 4 * MIB * step
            events += [
                annotation(f"ProfilerStep#{step}", start, start + 99),
                python("model.py(10): forward", start + 10, start + 20),
                python("metrics.py(4): log", start + 30, start + 40),
                memory(start + 15, 16 * MIB, 1, kept + 16 * MIB),
                memory(start + 35, 4 * MIB, 2 + step, kept + 20 * MIB),
                memory(start + 50, -16 * MIB, 1, kept + 4 * MIB),
            ]
        (suspect,) = self.report("leaks", stdin=trace(*events))["suspects"]
        self.assertEqual(suspect["site"], "metrics.py:4:log")
        self.assertEqual(suspect["growth_per_step"], 4 * MIB)

    def test_leaks_takes_the_steps_from_the_profilers_marks(self):
        """Without an optimizer or a free, nothing else shows the steps."""
        events = []
        for step in range(6):
            start = 100 * step
            events += [
                annotation(f"ProfilerStep#{step}", start, start + 99),
                python("serve.py(4): cache", start + 30, start + 40),
                memory(start + 35, 4 * MIB, 1 + step, 4 * MIB * (step + 1)),
            ]
        report = self.report("leaks", stdin=trace(*events))
        (device,) = report["devices"]
        self.assertEqual((device["steps"], device["steps_annotated"]), (6, True))
        self.assertEqual([each["site"] for each in report["suspects"]], ["serve.py:4:cache"])

    def test_an_oom_has_figures_but_no_verdict(self):
        text = trace(*JOB, out_of_memory(350, 64 * MIB, 14 * MIB, 40 * MIB))
        (oom,) = self.report("oom", stdin=text)["ooms"]
        expected = {
            "request": 64 * MIB,
            "allocated": 14 * MIB,
            "reserved": 40 * MIB,
            "device_free": None,
            "site": "update.py:3:step",
            "verdict": "unknown",
        }
        self.assertEqual({key: oom[key] for key in expected}, expected)
        self.assertEqual(self.live(text), JOB_END)
        self.assertEqual(self.live(text, "--at", "oom")[FORWARD], 4 * MIB)
        self.assertEqual(self.memviz("check", "--no-oom", stdin=text).status, 1)

    def test_an_oom_may_be_the_only_event(self):
        text = trace(out_of_memory(1, 64 * MIB, 3 * MIB, 20 * MIB))
        self.assertEqual(self.live(text, "--at", "oom"), {OLD: 3 * MIB})

    def test_what_needs_segments_says_so(self):
        for args in (
            ["segments"],
            ["folded", "--view", "segments"],
            ["compare", self.job],
            ["stats", "--map"],
            ["memory", "--group-by", "pool"],
            ["top", "--stream", "0"],
            ["top", "--by", "stream"],
        ):
            with self.subTest(args):
                result = self.memviz(*args, self.job)
                self.assert_refused(result, "segments", "profiler trace lacks", "_dump_snapshot()")

        result = self.memviz("check", self.job, "--max-fragmentation", "5%")
        self.assertEqual(result.status, 2)
        self.assertIn("lacks the allocator's segments", result.err)

    def test_a_trace_without_memory_events_says_how_to_record_them(self):
        name = self.write("times.json", trace(*ops("a"), launch(1, 2, 1), kernel("k", 5, 1)))
        commands = ("memory", "top", "timeline", "trace", "stats", "leaks", "oom", "report")
        for args in (*([each] for each in commands), ["diff", self.job], ["check", "--no-oom"]):
            with self.subTest(args):
                result = self.memviz(*args, name)
                self.assert_refused(result, name, "profile_memory=True", "memviz profile")

    def test_convert_refuses_a_trace(self):
        result = self.memviz("convert", self.job, "--format", "json")
        self.assert_refused(result, "torch.profiler trace")


class Files(TraceTest):
    def test_the_layout_of_the_json_makes_no_difference(self):
        document = json.loads(trace(*JOB))
        decoys = {"deviceProperties": [{"id": 0, "traceEvents": [], "name": ']}"\\'}], "n": None}
        flipped = [dict(reversed(event.items())) for event in JOB]
        texts = {
            "compact": json.dumps(document, separators=(",", ":")),
            "tabs and CRLF": json.dumps(document, indent="\t").replace("\n", "\r\n"),
            "spaces before commas": json.dumps(document, indent=1, separators=("\n , ", " : ")),
            "BOM": "\ufeff" + trace(*JOB),
            "sorted keys": json.dumps(document, sort_keys=True),
            "reversed keys": trace(*flipped),
            "keys before": json.dumps({**decoys, "traceEvents": JOB}),
            "keys after": json.dumps({"traceEvents": JOB, **decoys}),
            "a long key before": trace(*JOB, distributedInfo="x" * 300_000),
            "escapes": trace(*JOB).replace("aten::add", "aten::\\u0061dd"),
            "exponents": trace(*JOB).replace('"ts": 320', '"ts": 3.2e2'),
            "events backwards": trace(*reversed(JOB)),
            "gzip": gzip.compress(trace(*JOB).encode()),
        }
        for name, text in texts.items():
            with self.subTest(name):
                self.assertEqual(self.live(text), JOB_END)

    def test_other_events_are_passed_over(self):
        others = (
            {"ph": "M", "name": "thread_name", "pid": PID, "tid": TID, "args": {"name": "main"}},
            {"ph": "s", "id": 1, "cat": "ac2g", "name": "ac2g", "pid": PID, "tid": TID, "ts": 315},
            {"ph": "i", "s": "g", "name": "Record Window End", "pid": "", "tid": "", "ts": 999},
            operator("nested", 2, 3, args={"more": {"name": "[memory]", "Bytes": 5}}),
        )
        self.assertEqual(self.live(trace(*others, *JOB)), JOB_END)

    def test_a_memory_event_may_be_a_span_whose_length_means_nothing(self):
        events = ({**each, "ph": "X", "dur": 900} if each["ph"] == "i" else each for each in JOB)
        self.assertEqual(self.live(trace(*events)), JOB_END)

    def test_a_file_that_is_cut_short(self):
        plain = trace(JOB[2], JOB[5]).encode()
        packed = gzip.compress(plain)
        cuts = [data[:length] for data in (plain, packed) for length in range(5, len(data), 7)]
        cuts += [plain[:-1], packed[:-1]]
        for cut, result in zip(cuts, in_parallel(lambda cut: self.memviz("top", stdin=cut), cuts)):
            with self.subTest(cut[-20:]):
                self.assert_refused(result, "cut short")

    def test_damage_is_refused_with_its_place(self):
        text = trace(*JOB)
        for old, new, phrases in (
            ('"ts": 30,', '"ts": "soon",', ["traceEvents[5].ts", "a time"]),
            ('"dur": 80,', '"dur": "long", ', ["traceEvents[2].dur", "a time"]),
            ('"Bytes": 4194304', '"Bytes": 1.5', ["traceEvents[5].Bytes", "a size"]),
            (": 6291456", ": -1", ["traceEvents[5].Total Allocated", "a size"]),
            ('"Device Id": 0', '"Device Id": 99999999999', ["traceEvents[5].Device Id"]),
            ("aten::mm", 'the "best" step', ["traceEvents[2]", "invalid JSON", "did not escape"]),
            (text, '{"traceEvents": 3}', ["traceEvents", "a list of events"]),
            (text, text + text, ["more text follows"]),
        ):
            with self.subTest(new[:30]):
                self.assertIn(old, text)
                self.assert_refused(self.memviz("top", stdin=text.replace(old, new)), *phrases)


class RandomTraces(TraceTest):
    THREADS = (7, 8, 9)

    def job(self, seed: int) -> tuple[list[Record], list[Record], list[Counter[str]]]:
        """Spans, memory events in order, and what is live after each of those."""
        rng = random.Random(seed)
        spans = random_spans(rng, self.THREADS)
        blocks = {address: (512 * rng.randint(1, 9), OLD) for address in range(1, 4)}
        events, states = [], []
        for time in range(5, 2000, 10):
            thread, address = rng.choice(self.THREADS), rng.randint(1, 25)
            if address in blocks:
                size = -blocks.pop(address)[0]
            else:
                size = 512 * rng.randint(1, 9)
                blocks[address] = size, ";".join(open_at(spans, thread, time)) or NO_STACK
            states.append(Counter())
            for held, stack in blocks.values():
                states[-1][stack] += held
            events.append(memory(time, size, address, sum(states[-1].values()), MIB, tid=thread))
        return spans, events, states

    def test_the_stacks_at_any_event(self):
        for seed in range(8):
            spans, events, states = self.job(seed)
            text = trace(*shuffled(spans + events, seed))
            for index in (0, 20 + 19 * seed, len(events) - 1):
                with self.subTest(seed=seed, event=index):
                    got: Counter[str] = Counter()
                    for stack, size in self.live(text, "--at", f"event:{index}").items():
                        got[OLD if stack.startswith(OLD) else stack] += size
                    self.assertEqual(got, states[index])

    def test_the_totals_hold_when_events_are_lost(self):
        for seed in range(20):
            spans, events, _ = self.job(seed)
            kept = sorted(shuffled(events, seed)[: 190 - 8 * seed], key=lambda each: each["ts"])
            totals = [each["args"]["Total Allocated"] for each in kept]
            start = totals[0] - kept[0]["args"]["Bytes"]
            text = trace(*shuffled(spans + kept, seed))
            with self.subTest(seed=seed):
                expected = [start, max(start, *totals), totals[-1]]
                self.assertEqual(self.figures(self.devices(text)[0]), expected)
                self.assertEqual(sum(self.live(text).values()), totals[-1])


class Recorded(TraceTest):
    """Against the figures of the PyTorch that recorded the trace."""

    def test_totals(self):
        device = self.devices(RECORDED.read_bytes())[-1]
        got = {
            "allocations": device["allocations"],
            "frees": device["frees"],
            "bytes_allocated": device["allocated_bytes"],
            "peak": device["peak"]["allocated"],
            "peak_event": device["peak_event"]["allocated"],
            "end": device["end"]["allocated"],
        }
        self.assertEqual(got, TRUTH["memory"])

    def test_the_planted_leak(self):
        site = f"record_trace.py:{TRUTH['leak']['line']}:remember"
        (suspect,) = self.report("leaks", RECORDED)["suspects"]
        self.assertEqual(suspect["site"], site)
        self.assertEqual(suspect["growth_per_step"], TRUTH["leak"]["bytes"])

        result = self.memviz("top", RECORDED, "--device", -1, "--format", "json")
        row = json.loads(result.out)["rows"][0]
        expected = (site, TRUTH["steps"], TRUTH["steps"] * TRUTH["leak"]["bytes"], "")
        self.assertEqual((row["site"], row["count"], row["bytes"], result.err), expected)

    def test_the_leak_includes_the_first_step(self):
        """That step opens before the loop's function is called, and the others inside it."""
        (suspect,) = self.report("leaks", RECORDED)["suspects"]
        self.assertEqual(suspect["bytes"], TRUTH["steps"] * TRUTH["leak"]["bytes"])


class EmptyEnd(TraceTest):
    def test_a_trace_that_frees_everything_points_to_its_peak(self):
        text = trace(memory(30, MIB, 4096, MIB, 2 * MIB), memory(40, -MIB, 4096, 0, 0))
        for command in ("folded", "top", "memory"):
            with self.subTest(command):
                self.assertIn("try --at peak", self.memviz(command, stdin=text).err)
                self.assertNotIn("try --at", self.memviz(command, "--at", "peak", stdin=text).err)
        self.assertIn("No memory is held", self.output("memory", stdin=text))
