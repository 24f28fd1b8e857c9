"""The user's line for compiled code and for the backward pass, where the file names it."""

from __future__ import annotations

import json
import pickle

import traces
import writers
from support import CliTest, Record, block, frame, segment, snapshot
from traces import memory, operator, python

TORCH = "/env/lib/python3.12/site-packages/torch"
MAIN = frame("/job/run.py", 7, "<module>")
NODE = frame("??", 0, "torch::autograd::generated::MmBackward0::apply(std::vector&&)")
ENGINE = [
    frame(f"{TORCH}/autograd/__init__.py", 347, "backward"),
    frame(f"{TORCH}/autograd/graph.py", 825, "_engine_run_backward"),
]
MODEL = [("/job/net.py", 30, "forward"), ("/job/net.py", 41, "project")]
LINEAR = (f"{TORCH}/nn/modules/linear.py", 134, "forward")
BACKWARD_THREAD = 8


def traceback(*outermost_first: tuple[str, int, str]) -> list[str]:
    return [
        f'  File "{path}", line {line}, in {name}\n    y = f(x)\n        ^^^^\n'
        for path, line, name in outermost_first
    ]


def compiled(*lines: tuple[str, int, str], line: int = 19) -> Record:
    graph = frame("fx_generated__h5hd.py", line, "forward")
    return {**graph, "fx_node_op": None, "fx_original_trace": "".join(traceback(*lines))}


def logged(*blocks: Record) -> Record:
    """A snapshot whose log allocates its blocks."""
    root, address = snapshot(segment(*blocks)), 4096
    for each in blocks:
        stacks = {key: value for key, value in each.items() if key.endswith("frames")}
        event = {"action": "alloc", "addr": address, "size": each["size"], "stream": 0}
        root["device_traces"][0].append({**event, **stacks})
        address += each["size"]
    return root


def without_lines(value):
    if isinstance(value, list):
        return [without_lines(item) for item in value]
    if not isinstance(value, dict):
        return value
    added = ("forward_frames", "fx_original_trace")
    return {key: without_lines(item) for key, item in value.items() if key not in added}


JOB = logged(
    block(4096, MAIN, compiled(*MODEL, LINEAR)),
    block(2048, NODE, forward_frames=traceback(("/job/run.py", 6, "<module>"), *MODEL, LINEAR)),
    block(1024, forward_frames=traceback(MODEL[0])),
    block(512, MAIN),
)


class AddedFramesTest(CliTest):
    def sites(self, data: bytes | str, *options: str) -> list[tuple[str, int]]:
        rows = json.loads(self.output("top", "--format", "json", *options, stdin=data))["rows"]
        return [(row["site"], row["bytes"]) for row in rows]

    def stacks(self, data: bytes | str, frames: str) -> list[str]:
        lines = self.output("folded", "--frames", frames, stdin=data).splitlines()
        return [line.rpartition(" ")[0].split(";", 2)[2] for line in lines if "<gaps>" not in line]


class Snapshots(AddedFramesTest):
    def test_the_lines_are_the_sites_in_every_encoding(self):
        expected = [
            ("net.py:41:project", 4096),
            ("net.py:41:project (backward)", 2048),
            ("net.py:30:forward (backward)", 1024),
            ("run.py:7:<module>", 512),
        ]
        for name, write in writers.PLAIN.items():
            for moment in ("end", "peak"):
                with self.subTest(name, moment=moment):
                    self.assertEqual(self.sites(write(JOB), "--at", moment), expected)

    def test_each_choice_of_frames(self):
        source = "run.py:7:<module>;net.py:30:forward;net.py:41:project"
        forward = (
            "run.py:6:<module> (backward);net.py:30:forward (backward);net.py:41:project (backward)"
        )
        call, node = "linear.py:134:forward", f"??:0:{NODE['name']}"
        with_graph = source.replace(";", ";fx_generated__h5hd.py:19:forward;", 1)
        expected = {
            "user": [source, forward],
            "python": [f"{with_graph};{call}", f"{forward};{call} (backward)"],
            "compact": [f"{source};{call}", f"{forward};{call} (backward);{node}"],
            "all": [f"{with_graph};{call}", f"{forward};{call} (backward);{node}"],
        }
        for frames, stacks in expected.items():
            with self.subTest(frames):
                self.assertEqual(self.stacks(pickle.dumps(JOB), frames)[:2], stacks)

    def test_exports_with_pytorchs_frames_do_not_change(self):
        for options in ("folded", "folded --compat", "pprof", "speedscope", "folded --at peak"):
            with self.subTest(options):
                command = ("memory", "--format", *options.split())
                plain = self.memviz(*command, stdin=pickle.dumps(without_lines(JOB)))
                self.assert_prints(self.memviz(*command, stdin=pickle.dumps(JOB)), plain.data)

    def test_old_memory_that_the_backward_pass_frees(self):
        root = logged(block(512, MAIN))
        free = {"addr": 4096, "size": 512, "stream": 0, "forward_frames": traceback(MODEL[0])}
        root["device_traces"][0][:0] = [
            {**free, "action": action} for action in ("free_requested", "free_completed")
        ]
        command = ("folded", "--at", "start")
        plain = self.output(*command, stdin=pickle.dumps(without_lines(root)))
        self.assertEqual(self.output(*command, stdin=pickle.dumps(root)), plain)
        self.assertIn(
            "<before-log>;<freed-at>;net.py:30:forward (backward) 512",
            self.output(*command, "--frames", "user", stdin=pickle.dumps(root)),
        )

    def test_convert_keeps_the_keys(self):
        self.assertEqual(json.loads(self.output("convert", stdin=pickle.dumps(JOB))), JOB)

    def test_by_function_and_by_file(self):
        data = pickle.dumps(JOB)
        self.assertIn(("net.py:project (backward)", 2048), self.sites(data, "--by", "function"))
        self.assertEqual(self.sites(data, "--by", "file")[0], ("net.py", 7168))

    def test_patterns_see_the_lines(self):
        folded = self.output("folded", "--focus", r"\(backward\)", stdin=pickle.dumps(JOB))
        self.assertEqual(sum(traces.weights(folded).values()), 3072)

    def test_the_node_is_shown_beside_the_forward_line(self):
        self.assertIn("MmBackward0", self.output("top", stdin=pickle.dumps(JOB)))

    def test_the_lines_of_a_compiled_backward_graph_are_forward_lines(self):
        runner = frame(f"{TORCH}/_functorch/_aot_autograd/runtime_wrappers.py", 2274, "backward")
        data = pickle.dumps(logged(block(512, runner, compiled(*MODEL))))
        self.assertEqual(self.sites(data), [("net.py:41:project (backward)", 512)])

    def test_a_generated_graph_without_source_lines_is_not_the_users(self):
        data = pickle.dumps(logged(block(512, MAIN, compiled())))
        self.assertEqual(self.sites(data), [("run.py:7:<module>", 512)])

    def test_a_backward_function_of_the_users_stays_the_site(self):
        own = block(512, frame("/job/ops.py", 9, "backward"), forward_frames=traceback(*MODEL))
        self.assertEqual(self.sites(pickle.dumps(logged(own))), [("ops.py:9:backward", 512)])

    def test_a_backward_pass_on_the_main_thread(self):
        outer = [("/job/run.py", 7, "<module>"), ("/job/run.py", 20, "main")]
        running = [*(frame(*each) for each in outer), frame("/job/run.py", 12, "step"), *ENGINE]
        forward = traceback(*outer, ("/job/run.py", 11, "step"))
        data = pickle.dumps(logged(block(512, *running, NODE, forward_frames=forward)))
        self.assertEqual(
            self.stacks(data, "user"),
            [
                "run.py:7:<module>;run.py:20:main;run.py:12:step;"
                "run.py:20:main (backward);run.py:11:step (backward)"
            ],
        )

    def test_frames_that_a_pickle_shares_in_a_long_stack(self):
        """Python fills a list in batches of 1000."""
        graph = compiled(*MODEL)
        blocks = [block(512, *[MAIN] * 1500, graph) for _ in range(3)]
        expected = ";".join(["run.py:7:<module>"] * 1500 + ["net.py:30:forward;net.py:41:project"])
        self.assertEqual(set(self.stacks(pickle.dumps(logged(*blocks)), "user")), {expected})

    def test_text_that_names_no_line_is_ignored(self):
        texts = ["", "Gradient addition node\n", 'File "a.py", line x, in f', 'File "a.py"']
        for value in (*texts, *([text] for text in texts), None, 3, [], [1, "a"], {"a": 1}):
            odd = block(512, {**MAIN, "fx_original_trace": value}, forward_frames=value)
            for name, write in writers.DECODERS.items():
                with self.subTest(name, value=value):
                    sites = self.sites(write(logged(odd)), "--at", "peak")
                    self.assertEqual(sites, [("run.py:7:<module>", 512)])

    def test_a_long_traceback_that_a_pickle_reuses_meets_a_limit(self):
        text = ["".join(f'File "a", line {line}, in f\n' for line in range(20_000))]
        blocks = [block(512, frame("a.py", line, "f"), forward_frames=text) for line in range(900)]
        result = self.memviz("top", stdin=pickle.dumps(snapshot(segment(*blocks))))
        self.assert_refused(result, "4 frames for each byte")


def flow(phase: str, number: int, time: float, tid: int = traces.TID) -> Record:
    event = {"ph": phase, "cat": "fwdbwd", "name": "fwdbwd", "id": number}
    return {**event, "pid": traces.PID, "tid": tid, "ts": time}


def node(name: str, number: int, start: float, tid: int = BACKWARD_THREAD) -> list[Record]:
    """A hook runs before the node, and the engine sums the node's results after it."""
    return [
        operator(f"autograd::engine::evaluate_function: {name}", start, start + 20, tid=tid),
        operator("aten::clone", start + 1, start + 2, tid=tid),
        operator(name, start + 3, start + 10, tid=tid),
        flow("f", number, start + 3, tid),
        memory(start + 5, 1024 * number, 1 << 20 | number << 13, tid=tid),
        memory(start + 15, 512, 2 << 20 | number << 13, tid=tid),
    ]


FORWARD = [
    python("run.py(5): step", 0, 300),
    python("net.py(10): encode", 10, 30),
    python("nn.Module: Linear_0", 11, 29),
    operator("aten::mm", 12, 20),
    flow("s", 2, 12),
    python("net.py(20): decode", 40, 60),
    operator("aten::relu", 42, 50),
    flow("s", 1, 42),
]


class Traces(AddedFramesTest):
    EVENTS = (*FORWARD, *node("ReluBackward0", 1, 100), *node("MmBackward0", 2, 130))
    SITES = (("net.py:10:encode (backward)", 2560), ("net.py:20:decode (backward)", 1536))

    def test_flows_lead_to_the_forward_line_in_any_order_of_events(self):
        for seed in range(4):
            text = traces.trace(*traces.shuffled(self.EVENTS, seed))
            self.assertEqual(self.sites(text), list(self.SITES))

    def test_a_backward_pass_on_the_main_thread(self):
        text = traces.trace(*FORWARD, *node("MmBackward0", 2, 130, traces.TID))
        self.assertEqual(self.sites(text), [self.SITES[0]])

    def test_time_goes_to_the_forward_line_too(self):
        command = ("profile", "--weight", "cpu-time", "--format", "folded", "--frames", "user")
        weights = traces.weights(self.output(*command, stdin=traces.trace(*self.EVENTS)))
        stack = "cpu;thread_8;run.py:5:step (backward);net.py:10:encode (backward)"
        self.assertEqual(weights[stack], 20_000)

    def test_the_default_frames_do_not_change(self):
        plain = traces.trace(*(event for event in self.EVENTS if event["cat"] != "fwdbwd"))
        for command in (("folded",), ("profile", "--format", "folded")):
            result = self.memviz(*command, stdin=traces.trace(*self.EVENTS))
            self.assert_prints(result, self.memviz(*command, stdin=plain).data)

    def test_a_flow_without_a_sound_start_leaves_the_node(self):
        starts = [flow("s", 9, 12), {**flow("s", 3, 12), "ts": "?"}, {**flow("s", 3, 12), "pid": 1}]
        text = traces.trace(*FORWARD, *starts, *node("SumBackward0", 3, 100))
        self.assertEqual(
            self.sites(text), [("autograd::engine::evaluate_function: SumBackward0", 3584)]
        )
