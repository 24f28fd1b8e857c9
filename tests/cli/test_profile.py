"""`profile`: the time, allocations, FLOPs and calls of each stack in a torch.profiler trace."""

from __future__ import annotations

import json
import random
import re
import subprocess
from collections import Counter

from support import HANG_SECONDS, TESTDATA, CliTest, Picture, Record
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

WEIGHTS = ("cpu-time", "gpu-time", "gpu-memory", "flops", "calls")
CPU, GPU = "cpu;thread_7", "device_0;thread_7"
LAUNCH = "cudaLaunchKernel"

JOB = trace(
    python("/job/train.py(1): main", 0, 100),
    operator("aten::mm", 10, 40, dims=[[2, 3], [3, 4]]),
    launch(20, 25, 1),
    kernel("gemm", 7, 1),
    memory(15, MIB, 1, MIB),
    operator("aten::add", 50, 60, dims=[[5], [5], []], tid=8),
    launch(52, 54, 2, tid=8),
    kernel("sum", 0.25, 2, device=1),
    memory(51, KIB, 1, KIB, device=1, tid=8),
)
MM, ADD = "train.py:1:main;aten::mm", "thread_8;aten::add"
JOB_COSTS = {  # in the order of WEIGHTS
    f"{CPU};train.py:1:main": (70_000, 0, 0, 0, 1),
    f"{CPU};{MM}": (25_000, 0, 0, 0, 1),
    f"{CPU};{MM};{LAUNCH}": (5000, 0, 0, 0, 1),
    f"{GPU};{MM}": (0, 0, MIB, 48, 0),
    f"{GPU};{MM};{LAUNCH};gemm": (0, 7000, 0, 0, 1),
    f"cpu;{ADD}": (8000, 0, 0, 0, 1),
    f"cpu;{ADD};{LAUNCH}": (2000, 0, 0, 0, 1),
    f"device_1;{ADD}": (0, 0, KIB, 5, 0),
    f"device_1;{ADD};{LAUNCH};sum": (0, 250, 0, 0, 1),
}


def job_weights(weight: str) -> dict[str, int]:
    index = WEIGHTS.index(weight)
    return {stack: costs[index] for stack, costs in JOB_COSTS.items() if costs[index]}


class ProfileTest(CliTest):
    def folded(self, text: bytes | str, *options: object) -> dict[str, int]:
        return weights(self.output("profile", "--format", "folded", *options, stdin=text))

    def weigh(self, weight: str, *events: Record) -> dict[str, int]:
        return self.folded(trace(*events), "--weight", weight)


class CpuTime(ProfileTest):
    def test_an_annotation_that_does_not_nest_counts_no_time_twice(self):
        got = self.weigh(
            "cpu-time",
            python("a.py(5): enter", 10, 20),
            annotation("phase", 16, 63),
            operator("aten::mm", 30, 40),
            python("a.py(9): leave", 60, 70),
        )
        expected = {
            "a.py:5:enter": 6,
            "a.py:5:enter;phase": 4,
            "phase": 30,
            "phase;aten::mm": 10,
            "phase;a.py:9:leave": 3,
            "a.py:9:leave": 7,
        }
        self.assertEqual(got, {f"{CPU};{stack}": 1000 * time for stack, time in expected.items()})

    def test_times_are_exact_to_the_nanosecond(self):
        """A double cannot tell these times apart."""
        text = trace(
            operator("outer", 0, 0, ts="@.101", dur=0.029),
            operator("inner", 0, 0, ts="@.129", dur=0.001),
            operator("next", 0, 0, ts="@.130", dur=1.001),
        )
        text = re.sub(r'"@(\.\d+)"', r"1790857026123456\1", text)
        expected = {f"{CPU};outer": 28, f"{CPU};outer;inner": 1, f"{CPU};next": 1001}
        self.assertEqual(self.folded(text), expected)

    def test_times_are_microseconds_whatever_the_display_unit(self):
        text = trace(operator("a", 0, 10**7), displayTimeUnit="ns", baseTimeNanoseconds=10**18)
        self.assertEqual(self.folded(text), {f"{CPU};a": 10**10})

    def test_threads_and_processes_do_not_nest_in_each_other(self):
        got = self.weigh(
            "cpu-time",
            operator("a", 0, 10),
            operator("b", 1, 2, tid=str(TID), pid=str(PID)),
            operator("c", 3, 5, tid="loader"),
            operator("d", 6, 9, pid=PID + 1),
        )
        expected = {f"{CPU};a": 9, f"{CPU};a;b": 1, "cpu;thread_loader;c": 2, f"{CPU};d": 3}
        self.assertEqual(got, {stack: 1000 * time for stack, time in expected.items()})

    def test_what_is_not_a_call_has_no_time(self):
        got = self.weigh(
            "cpu-time",
            operator("a", 0, 10),
            memory(2, 512, 1, 512, ph="X", dur=5),
            span("Trace", "PyTorch Profiler (0)", 0, 50, {}, pid="Spans", tid="PyTorch Profiler"),
            span("gpu_user_annotation", "phase", 1, 9, {}, pid=0),
            kernel("k", 5),
        )
        self.assertEqual(got, {f"{CPU};a": 10_000})

    def test_a_call_that_takes_no_time_is_still_a_call(self):
        events = operator("a", 0, 10), operator("b", 5, 5), operator("b", 6, 7)
        self.assertEqual(self.weigh("calls", *events), {f"{CPU};a": 1, f"{CPU};a;b": 2})


class GpuTime(ProfileTest):
    def test_kernels_copies_and_memsets_go_under_their_launches(self):
        got = self.weigh(
            "gpu-time",
            kernel("gemm", 1.5, 1),
            kernel("triton_fused", 2, 2),
            kernel("Memcpy HtoD", 3, 3, cat="gpu_memcpy"),
            kernel("Memset", 4, 4, cat="gpu_memset"),
            operator("a", 0, 100),
            operator("runs while they do", 8000, 10_000),
            launch(10, 11, 1),
            launch(20, 21, 2, cat="cuda_driver", name="cuLaunchKernel"),
            launch(30, 31, 3, name="cudaMemcpyAsync"),
            launch(40, 41, 4, name="cudaMemsetAsync"),
        )
        expected = {
            f"{GPU};a;{LAUNCH};gemm": 1500,
            f"{GPU};a;cuLaunchKernel;triton_fused": 2000,
            f"{GPU};a;cudaMemcpyAsync;Memcpy HtoD": 3000,
            f"{GPU};a;cudaMemsetAsync;Memset": 4000,
        }
        self.assertEqual(got, expected)

    def test_by_correlation_then_by_external_id_then_by_neither(self):
        """The two ids are different numberings, so equal numbers mean nothing."""
        got = self.weigh(
            "gpu-time",
            operator("a", 0, 10, external=1),
            operator("b", 20, 30, external=2),
            launch(5, 6, 2),
            kernel("launched", 1, correlation=2, external=2),
            kernel("launch lost", 2, correlation=1, external=2),
            kernel("both lost", 3, correlation=1, external=9),
            kernel("no ids", 4),
        )
        expected = {
            f"{GPU};a;{LAUNCH};launched": 1000,
            f"{GPU};b;launch lost": 2000,
            "device_0;thread_unknown;both lost": 3000,
            "device_0;thread_unknown;no ids": 4000,
        }
        self.assertEqual(got, expected)

    def test_one_launch_of_a_graph_runs_many_kernels(self):
        launches = [launch(time, time + 1, time, name="cudaGraphLaunch") for time in (1, 5)]
        kernels = [kernel(name, 2, correlation) for correlation in (1, 5) for name in "aba"]
        graph = f"{GPU};cudaGraphLaunch"
        got = self.weigh("gpu-time", *kernels, *launches)
        self.assertEqual(got, {f"{graph};a": 8000, f"{graph};b": 4000})
        got = self.weigh("calls", *kernels, *launches)
        self.assertEqual(got, {f"{graph};a": 4, f"{graph};b": 2, f"{CPU};cudaGraphLaunch": 2})

    def test_annotations_and_waits_on_the_gpu_are_not_work(self):
        got = self.weigh(
            "gpu-time",
            launch(1, 2, 1),
            kernel("k", 3, 1),
            kernel("phase", 50, 1, cat="gpu_user_annotation"),
            kernel("Stream Sync", 50, 1, cat="cuda_sync"),
        )
        self.assertEqual(got, {f"{GPU};{LAUNCH};k": 3000})

    def test_a_trace_of_the_gpu_alone(self):
        self.assertEqual(self.folded(trace(kernel("k", 3))), {"device_0;thread_unknown;k": 3000})

    def test_rocm(self):
        events = (
            operator("a", 0, 10),
            launch(1, 2, 1, name="hipLaunchKernel"),
            kernel("k", 3, 1, device=2),
            memory(5, KIB, 1, KIB, device=2, kind=HIP),
        )
        expected = {"device_2;thread_7;a;hipLaunchKernel;k": 3000}
        self.assertEqual(self.weigh("gpu-time", *events), expected)
        self.assertEqual(self.weigh("gpu-memory", *events), {"device_2;thread_7;a": KIB})

    def test_the_categories_of_2021(self):
        stream = {"tid": "stream 7"}
        got = self.weigh(
            "gpu-time",
            span("Operator", "a", 0, 10, {"External id": 5}, tid=str(TID)),
            launch(1, 2, 1, cat="Runtime", tid=str(TID)),
            kernel("k", 1, 1, cat="Kernel", **stream),
            kernel("copy", 2, 1, cat="Memcpy", **stream),
            kernel("set", 3, cat="Memset", args={"device": 0, "external id": 5}, **stream),
        )
        launched = f"{GPU};a;{LAUNCH}"
        expected = {f"{launched};k": 1000, f"{launched};copy": 2000, f"{GPU};a;set": 3000}
        self.assertEqual(got, expected)


class GpuMemory(ProfileTest):
    def test_every_allocation_counts_but_no_free_failure_or_cpu_memory(self):
        got = self.weigh(
            "gpu-memory",
            operator("a", 0, 10),
            memory(1, KIB, 1, MIB + KIB),
            memory(2, -KIB, 1, MIB),
            memory(3, 2 * KIB, 1, MIB + 2 * KIB),
            out_of_memory(4, 64 * MIB, MIB + 2 * KIB, 2 * MIB),
            memory(5, 100, 1, 100, device=-1),
            memory(20, 512, 2, MIB + 2 * KIB + 512),
        )
        self.assertEqual(got.pop(f"{GPU};a"), 3 * KIB)
        self.assertEqual(list(got.values()), [512])


def convolution(
    stride: str = "[1, 1]", padding: str = "[0, 0]", dilation: str = "[1, 1]", groups: int = 1
) -> Record:
    """Two images of 4 channels by 11 by 10 go to 6 channels, through a 3 by 2 kernel."""
    dims = [[2, 4, 11, 10], [6, 4 // groups, 3, 2], [6], [], [], [], []]
    inputs = ["", "", "", stride, padding, dilation, str(groups)]
    return operator("aten::conv2d", 0, 10, dims=dims, inputs=inputs)


class Flops(ProfileTest):
    def test_products_and_elementwise_operators(self):
        cases = {
            "aten::mm": ([[2, 3], [3, 5]], 2 * 2 * 3 * 5),
            "aten::addmm": ([[7], [2, 3], [3, 7], [], []], 2 * 2 * 3 * 7),
            "aten::bmm": ([[2**20, 2**10, 3], [2**20, 3, 2**10]], 2 * 3 * 2**40),
            "aten::baddbmm": ([[1], [4, 2, 3], [4, 3, 5], [], []], 2 * 4 * 2 * 3 * 5),
            "aten::mul": ([[5], [4, 5]], 5),
            "aten::add": ([[], [], []], 1),
            "aten::add_": ([[5], [5], []], 0),
            "aten::matmul": ([[2, 3], [3, 5]], 0),
            "aten::scaled_dot_product_attention": ([[1, 2, 4, 8]] * 3, 0),
            "aten::convolution_backward": ([[2, 6, 9, 9], [2, 4, 11, 10], [6, 4, 3, 2]], 0),
        }
        events = [
            operator(name, 10 * index, 10 * index + 5, dims=dims)
            for index, (name, (dims, _)) in enumerate(cases.items())
        ]
        expected = {f"{CPU};{name}": flops for name, (_, flops) in cases.items() if flops}
        self.assertEqual(self.weigh("flops", *reversed(events)), expected)

    def test_convolutions(self):
        for options, outputs in (
            ({}, 9 * 9),
            ({"stride": "[2, 3]"}, 5 * 3),
            ({"padding": "[1, 2]"}, 11 * 13),
            ({"dilation": "[2, 3]"}, 7 * 7),
            ({"groups": 2}, 9 * 9),
        ):
            with self.subTest(options):
                flops = 2 * 2 * outputs * 3 * 2 * 4 * 6 // options.get("groups", 1)
                got = self.weigh("flops", convolution(**options))
                self.assertEqual(got, {f"{CPU};aten::conv2d": flops})

    def test_a_convolution_without_strides_is_left_out_with_a_warning(self):
        old = convolution()
        del old["args"]["Concrete Inputs"]
        text = trace(old, operator("aten::mul", 20, 30, dims=[[5], [5]]))
        result = self.memviz("profile", "--weight", "flops", "--format", "folded", stdin=text)
        self.assert_warned(result, "1 convolution is left out")
        self.assertEqual(weights(result.out), {f"{CPU};aten::mul": 5})
        self.assertEqual(self.memviz("profile", stdin=text).err, "")

    def test_an_operator_that_only_calls_its_namesake_counts_once(self):
        """A mul by a scalar does that, and PyTorch's key_averages() merges the two."""
        outer = operator("aten::mul", 0, 10, dims=[[4, 5], []])
        inner = operator("aten::mul", 1, 9, dims=[[4, 5], []])
        self.assertEqual(sum(self.weigh("flops", outer, inner).values()), 20)


class Options(ProfileTest):
    def test_the_default_is_gpu_time_if_there_is_any(self):
        self.assertEqual(self.folded(JOB), job_weights("gpu-time"))
        self.assertEqual(self.folded(trace(operator("a", 0, 1))), {f"{CPU};a": 1000})

    def test_devices(self):
        for device, root in ((0, "device_0;"), (1, "device_1;"), (-1, "cpu;")):
            expected = {k: v for k, v in job_weights("calls").items() if k.startswith(root)}
            self.assertEqual(self.folded(JOB, "--weight", "calls", "--device", device), expected)

    def test_the_options_for_stacks(self):
        gemm, total = f"{GPU};{MM};{LAUNCH};gemm", f"device_1;{ADD};{LAUNCH};sum"
        for options, expected in (
            (["--focus", "gemm"], {gemm: 7000}),
            (["--ignore", "aten::mm"], {total: 250}),
            (["--focus", "gemm", "--hide", "aten|cuda"], {f"{GPU};train.py:1:main;gemm": 7000}),
            (["--focus", "main", "--frames", "python"], {f"{GPU};train.py:1:main": 7000}),
            (["--focus", "gemm", "--full-paths"], {gemm.replace("train", "/job/train"): 7000}),
        ):
            with self.subTest(options):
                self.assertEqual(self.folded(JOB, *options), expected)

    def test_filters_that_leave_nothing_bring_a_note(self):
        result = self.memviz("profile", "--format", "folded", "--focus", "absent", stdin=JOB)
        self.assert_warned(result, "no stack passes the filters")
        self.assertEqual(result.out, "")

    def test_a_weight_that_the_trace_lacks_says_how_to_record_it(self):
        bare = trace(operator("aten::mm", 0, 1), memory(0, 100, 1, 100, device=-1))
        for weight, text, advice in (
            ("gpu-time", bare, "ProfilerActivity.CUDA"),
            ("gpu-memory", bare, "profile_memory=True"),
            ("flops", bare, "record_shapes=True"),
            ("cpu-time", trace(kernel("k", 1)), "ProfilerActivity.CPU"),
            ("calls", trace(), "ProfilerActivity.CPU"),
        ):
            with self.subTest(weight):
                self.assert_refused(self.memviz("profile", "--weight", weight, stdin=text), advice)

    def test_other_refusals(self):
        snapshot = TESTDATA / "training.pickle"
        self.assert_refused(self.memviz("profile", snapshot), "not a torch.profiler trace")
        self.assert_refused(self.memviz("profile", "--weight", "bytes", stdin=JOB), *WEIGHTS)
        self.assert_refused(self.memviz("profile", stdin=JOB[:-40]), "cut short")


class Formats(ProfileTest):
    # The weight of aten::mm with what it calls, and of the whole job.
    SHOWN = {
        "cpu-time": ("30.0 us", "110.0 us"),
        "gpu-time": ("7.0 us", "7.3 us"),
        "gpu-memory": ("1.0 MiB", "1.0 MiB"),
        "flops": ("48 FLOP", "53 FLOP"),
    }

    def test_folded(self):
        for weight in WEIGHTS:
            self.assertEqual(self.folded(JOB, "--weight", weight), job_weights(weight), weight)

    def test_svg(self):
        for weight, (part, _) in self.SHOWN.items():
            with self.subTest(weight):
                self.output("profile", "--weight", weight, "-o", "out.svg", stdin=JOB)
                picture = Picture((self.dir / "out.svg").read_text())
                costs = job_weights(weight)
                share = sum(v for k, v in costs.items() if MM in k) / sum(costs.values())
                whole = max(box.width for box in picture.boxes)
                self.assertAlmostEqual(picture["aten::mm"].width / whole, share, delta=0.002)
                self.assertIn(part, picture["aten::mm"].detail)

    def test_tree(self):
        for weight, (part, whole) in self.SHOWN.items():
            with self.subTest(weight):
                tree = self.output("profile", "--weight", weight, "--format", "tree", stdin=JOB)
                self.assertIn(f"{whole} in all", tree)
                self.assertRegex(tree, rf"(?m)^ *{part} .*(aten::mm|gemm)")

    def test_speedscope_has_every_weight_and_opens_at_the_chosen_one(self):
        self.output("profile", "--weight", "flops", "-o", "out.speedscope.json", stdin=JOB)
        document = json.loads((self.dir / "out.speedscope.json").read_bytes())
        self.assertEqual(document["profiles"][document["activeProfileIndex"]]["name"], "flops")
        by_name = {each["name"]: each for each in document["profiles"]}
        profiles = [by_name[weight.replace("-", "_")] for weight in WEIGHTS]
        units = [each["unit"] for each in profiles]
        self.assertEqual(units, ["nanoseconds", "nanoseconds", "bytes", "none", "none"])

        main = {"name": "main", "file": "/job/train.py", "line": 1}
        frames = document["shared"]["frames"]
        names = ["train.py:1:main" if each == main else each["name"] for each in frames]
        for weight, profile in zip(WEIGHTS, profiles):
            stacks = (";".join(names[index] for index in sample) for sample in profile["samples"])
            self.assertEqual(dict(zip(stacks, profile["weights"])), job_weights(weight), weight)

    def test_pprof_has_every_weight_with_the_device_and_thread_as_labels(self):
        self.output("profile", "--weight", "gpu-memory", "-o", "out.pb.gz", stdin=JOB)
        done = subprocess.run(
            ["go", "tool", "pprof", "-raw", "out.pb.gz"],
            cwd=self.dir,
            capture_output=True,
            encoding="utf-8",
            timeout=HANG_SECONDS,
        )
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        kinds = "cpu_time/nanoseconds gpu_time/nanoseconds gpu_memory/bytes[dflt] flops/count"
        self.assertIn(f"{kinds} calls/count", done.stdout)

        location = r"^ *(\d+): 0x0 M=1 (\S+) (\S*):(\d+?)(?::0)? s=0"
        names = {
            number: f"{path.rpartition('/')[2]}:{line}:{name}" if path else name
            for number, name, path, line in re.findall(location, done.stdout, re.M)
        }
        got = {}
        sample = r"^([\d ]+): ([\d ]+)\n +device:\[(\w+)\] thread:\[(\w+)\]"
        for values, numbers, *labels in re.findall(sample, done.stdout, re.M):
            stack = [names[number] for number in reversed(numbers.split())]
            got[";".join(labels + stack)] = tuple(map(int, values.split()))
        self.assertEqual(got, JOB_COSTS)


class RandomTraces(ProfileTest):
    THREADS = (7, 8, 9)

    def job(self, seed: int) -> tuple[list[Record], dict[str, Counter[str]]]:
        """The events, and their weights as found by looking at every 10 microseconds in turn."""
        rng = random.Random(seed)
        spans = random_spans(rng, self.THREADS)
        events = list(spans)
        costs: dict[str, Counter[str]] = {weight: Counter() for weight in WEIGHTS}
        for thread in self.THREADS:
            starts = {each["ts"] for each in spans if each["tid"] == thread}
            for time in range(0, 2000, 10):
                names = open_at(spans, thread, time + 5)
                if not names:
                    continue
                stack = ";".join([f"thread_{thread}", *names])
                costs["cpu-time"][f"cpu;{stack}"] += 10_000
                costs["calls"][f"cpu;{stack}"] += time in starts
                if rng.random() < 0.7:
                    continue

                link, device, amount = len(events), rng.randrange(2), rng.randrange(1, 10**6)
                events += [
                    launch(time + 2, time + 5, link, tid=thread),
                    kernel("k", amount / 1000, link, device=device),
                    memory(time + 7, amount, link, device=device, tid=thread),
                ]
                costs["cpu-time"].update({f"cpu;{stack}": -3000, f"cpu;{stack};{LAUNCH}": 3000})
                work = f"device_{device};{stack};{LAUNCH};k"
                costs["calls"].update([f"cpu;{stack};{LAUNCH}", work])
                costs["gpu-time"][work] += amount
                costs["gpu-memory"][f"device_{device};{stack}"] += amount
        return events, costs

    def test_every_stack_has_its_weight(self):
        for seed in range(8):
            events, costs = self.job(seed)
            text = trace(*shuffled(events, seed))
            for weight in ("cpu-time", "gpu-time", "gpu-memory", "calls"):
                with self.subTest(weight, seed=seed):
                    self.assertEqual(self.folded(text, "--weight", weight), dict(+costs[weight]))


class Recorded(ProfileTest):
    """Against the figures of the PyTorch that recorded the trace."""

    def by_innermost(self, weight: str) -> Counter[str]:
        totals: Counter[str] = Counter()
        for stack, amount in self.folded(RECORDED.read_bytes(), "--weight", weight).items():
            totals[stack.rpartition(";")[2]] += amount
        return totals

    def assert_agrees(self, weight: str, expected: dict[str, int]) -> None:
        totals = self.by_innermost(weight)
        self.assertEqual({name: totals[name] for name in expected}, expected)

    def test_flops(self):
        expected = {name: row["flops"] for name, row in TRUTH["operators"].items() if row["flops"]}
        self.assertEqual(len(expected), 7)
        self.assertEqual(dict(self.by_innermost("flops")), expected)

    def test_calls(self):
        rows = {**TRUTH["operators"], **TRUTH["annotations"]}
        self.assert_agrees("calls", {name: row["calls"] for name, row in rows.items()})

    def test_self_time_of_operators(self):
        rows = TRUTH["operators"]
        self.assert_agrees("cpu-time", {name: row["self_cpu_ns"] for name, row in rows.items()})

    def test_self_time_of_annotations(self):
        """An annotation ends inside its __exit__, and PyTorch counts that overlap for both.

        ProfilerStep is left out: from its time PyTorch subtracts its children's overlaps twice.
        """
        rows = {name: TRUTH["annotations"][name] for name in ("forward", "Optimizer.step#SGD.step")}
        expected = {name: row["self_cpu_ns"] - row["outlasted_ns"] for name, row in rows.items()}
        self.assert_agrees("cpu-time", expected)
