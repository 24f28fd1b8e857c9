"""`convert --redact` leaves none of the user's text, and changes no figure."""

from __future__ import annotations

import json
import pickle
import re
from typing import Any

from recorded import snapshot_of
from support import TESTDATA, CliTest, Record, block, frame, segment, snapshot
from test_convert import COMPRESSIONS, FORMATS, decompressed

PACKAGES = "/home/acme/env/lib/python3.12/site-packages"
HASH = "[0-9a-f]{8}"

# Every private text has "acme" in it.
PYTHON_FRAMES = [
    frame("/home/acme/acme_train.py", 1, "acme_step"),
    frame("acme.py", 2, "acme_loss"),
    frame("/home/acme/optim/acme_optimizer.py", 3, "step"),
    frame("/home/acme/torch/acme.py", 4, "acme"),
    frame("/home/acme/model.acme", 5, "acmé_acme"),
    frame(r"D:\acme\acme.ipynb", 6, "acme"),
    frame(r"\\acme\share\acme.py", 6, "acme"),
    frame(r"D:\acme\Lib\site-packages\torch\functional.py", 7, "einsum"),
    frame(f"{PACKAGES}/torch/nn/modules/module.py", 8, "_call_impl"),
    frame(f"{PACKAGES}/torch/../acme.py", 9, "acme"),
    frame(f"{PACKAGES}/torch_acme/acme.py", 10, "acme_wrapper"),
    frame(f"{PACKAGES}/acme.py", 11, "acme"),
    frame(f"{PACKAGES}/ray/acme/acme.py", 12, "acme"),
    frame(f"{PACKAGES}/acme.egg/acme/acme.py", 13, "acme"),
    frame("/home/acme/lib/python3.12/acme.py", 14, "acme"),
    frame("/home/acme/lib/python3.12/threading.py", 15, "run"),
    frame("logging/acme.py", 16, "acme"),
    frame("transformers/acme.py", 17, "acme"),
    frame("/home/acme/bin/acme", 18, "acme"),
    frame("/tmp/torchinductor_acme/ac/acme.py", 19, "acme"),
    frame("/home/acme/fx_generated_acme.py", 20, "acme"),
    frame("<frozen acme>", 21, "acme"),
    frame("<string>", 22, "acme"),
    frame("<ipython-input-3-acme>", 23, "acme"),
    frame("<eval_with_key>.3 from /home/acme/acme.py:3 in acme", 24, "acme"),
    frame("none", 0, "acme/acme.py(25): acme"),
    frame("none", 0, "acme.py(acme): acme"),
]
NATIVE_FRAMES = [
    frame("/home/acme/acme.cu", 1, "acme::run(at::Tensor const&)"),
    frame("/home/acme/acme.cu", 2, "at::native::acme(at::Tensor const&)"),
    frame("/home/acme/python/Modules/acme.c", 3, "acme"),
    frame("/home/acme/Python-3.12.1/Include/object.h", 4, "acme"),
    frame("/home/acme/pytorch/aten/src/ATen/EmptyTensor.cpp", 5, "at::detail::empty_generic()"),
    frame("acme.cpp", 0, "std::function<void ()>::operator()() const"),
    frame("acme.cpp", 0, "torch::autograd::CppNode<acme::Op>::apply(std::vector<at::Tensor>&&)"),
    frame("??", 0, "at::Tensor (anonymous namespace)::acme(int)"),
    frame("??", 0, "std::vector<at::Tensor> acme<float>(int)"),
    frame("??", 0, "at::Tensor::index(acme_index const&)"),
    frame("??", 0, "c10d::Work::wait(::acme)"),
    frame("??", 0, "part::acme(at::Tensor)"),
    frame("??", 0, "PyInit_acme"),
    frame("", 0, "acme"),
    frame("none", 0, "nn.Module: acme_0"),
    frame("none", 0, "autograd::engine::evaluate_function: acmeBackward"),
]
ANNOTATIONS = [
    "acme",
    "ProfilerStep#acme",
    "Optimizer.step#acme.step",
    "Optimizer.step#Adam.acme",
    "FSDP::acme",
    "FSDP::pre_forward (acme.0)",
    "FSDP::backward_prefetch for acme",
    "acme (dynamo_timed)",
    "Torch-Compiled Region: acme",
]
TRACEBACK = 'acme\n  File "/home/acme/acme.py", line 9, in acme\n    y = acme(x)\n'
RECORDER = {
    "version": 1,
    "reason": "oom",
    "steps": 4,
    "versions": {"memviz": "1.0.0", "torch": "2.10.0+cu128", "python": "3.13.0rc1", "hip": "6.2-5"},
    "devices": [
        {
            "device": 0,
            "name": "NVIDIA H100 80GB HBM3",
            "total_memory": 80 << 30,
            "driver_free": 1 << 20,
            "memory_fraction": 0.5,
            "memory_stats": {"allocated_bytes.all.peak": 512, "num_ooms": 1},
            "lifetime": dict.fromkeys(
                ("allocated", "active", "requested", "reserved", "ooms", "retries"), 512
            ),
            "tensors": [
                {"time_us": 5, "parameters": [4096], "gradients": [], "optimizer_state": [8192]}
            ],
        }
    ],
}


def annotated(names: list[str]) -> list[Record]:
    return [{"name": name, "stage": "START", "device": 0, "time_us": 1} for name in names]


def private_snapshot() -> Record:
    unknown = {"acme": 1, "extra": {"name": "acme", "size": b"acme"}, "more": {("acme",): "acme"}}
    fx = {f"fx_node_{key}": "acme" for key in ("op", "name", "target", "info")}
    compiled = {**PYTHON_FRAMES[0], **fx, **unknown, "fx_original_trace": TRACEBACK}
    frames = [*PYTHON_FRAMES, *NATIVE_FRAMES, compiled]
    event = {"action": "alloc", "addr": 4096, "size": 512, "frames": frames, **unknown}
    texts = ("user_metadata", "compile_context", "category", "cpp_frames", "internal_metadata")
    return snapshot(
        segment(
            block(512, *frames, forward_frames=[TRACEBACK, "acme"], **unknown),
            block(512, state="acme", history=[{"real_size": 1, "frames": frames}]),
            segment_type="acme",
            stream="acme",
            frames=["acme", {"name": "acme"}, {"filename": ["acme"]}],
        ),
        device_traces=[[{**event, **dict.fromkeys(texts, "acme")}, {"action": "acme"}]],
        host_traces=[{**event, "user_metadata": {"name": "acme"}}],
        external_annotations=annotated(ANNOTATIONS),
        allocator_settings={
            ("acme",): "acme",
            "PYTORCH_CUDA_ALLOC_CONF": "acme:1,backend:acme,pinned_reserve_segment_size_mb:acme",
            **unknown,
        },
        memviz={"reason": "acme", "versions": {"torch": "2.1+acme", "cuda": "acme"}, **unknown},
        devices=["acme"],
        name="acme",
        **{"acme key": unknown},
    )


def without_names(value: Any) -> Any:
    """The JSON of a command, less its file's name, and with only the line of each frame."""
    if isinstance(value, dict):
        return {key: without_names(item) for key, item in value.items() if key != "file"}
    if isinstance(value, list):
        return sorted(map(without_names, value), key=str)
    return re.sub(r"\S+\.py:(\d+):[\w<>]+", r"\1", value) if isinstance(value, str) else value


class RedactTest(CliTest):
    def redacted(self, data: Any, *options: str) -> Any:
        return json.loads(self.output("convert", "--redact", *options, stdin=pickle.dumps(data)))

    def frames(self, *frames: Record, options: tuple[str, ...] = ()) -> list[Record]:
        result = self.redacted(snapshot(segment(block(512, frames=list(frames)))), *options)
        return result["segments"][0]["blocks"][0]["frames"]


class NothingIsLeft(RedactTest):
    def test_in_any_encoding(self):
        self.write("in.pickle", pickle.dumps(private_snapshot()))
        for name in (f"out.{form}{packing}" for form in FORMATS for packing in COMPRESSIONS):
            with self.subTest(name):
                result = self.memviz("convert", "in.pickle", "--redact", "-o", name)
                self.assert_warned(result, "unknown keys are left out: ", "'acme', 'extra'")
                data = decompressed(name, (self.dir / name).read_bytes())
                self.assertIn(b"torch/nn/modules/module.py", data)
                self.assertEqual(re.findall(rb".{0,60}(?:acm|home).{0,20}", data), [])

    def test_of_the_paths_and_functions_of_a_real_job(self):
        original = snapshot_of("d_adamw_all_stacks")
        before, after = json.dumps(original), json.dumps(self.redacted(original))
        for text in ("workspace", "models.py", "training.py", "common.py", "loss_of", '"update"'):
            self.assertIn(text, before)
            self.assertNotIn(text, after)


class WhatStays(RedactTest):
    def test_pytorchs_python_frames_without_their_folder(self):
        self.assertEqual(
            self.frames(*PYTHON_FRAMES[7:9], frame("<frozen runpy>", 3, "_run_code")),
            [
                frame("C:/site-packages/torch/functional.py", 7, "einsum"),
                frame("/site-packages/torch/nn/modules/module.py", 8, "_call_impl"),
                frame("<frozen runpy>", 3, "_run_code"),
            ],
        )

    def test_pytorchs_and_pythons_native_frames(self):
        frames = [
            frame("??", 0, "at::_ops::addmm::call(at::Tensor const&, c10::Scalar const&)"),
            frame("", 0, "void at::native::(anonymous namespace)::run<float, 4ul>(long)"),
            frame("??", 0, "_PyEval_EvalFrameDefault"),
            frame("none", 0, "aten::addmm"),
        ]
        self.assertEqual(self.frames(*frames), frames)
        self.assertEqual(
            self.frames(frame("/src/Python-3.12.1/Objects/call.c", 5, "object_vacall")),
            [frame("Objects/call.c", 5, "object_vacall")],
        )
        (node,) = self.frames(NATIVE_FRAMES[6])
        self.assertRegex(node["name"], rf"\Atorch::autograd::CppNode<type_{HASH}>::apply\(\)\Z")

    def test_whose_code_each_frame_is(self):
        def user_lines(data: Record) -> list[str]:
            folded = self.output("folded", "--frames", "user", stdin=json.dumps(data))
            return re.findall(r":(\d+):", folded)

        original = snapshot(segment(block(512, *PYTHON_FRAMES[:-1], *NATIVE_FRAMES)))
        self.assertEqual(user_lines(original)[:7], list("1234566"))
        self.assertEqual(user_lines(self.redacted(original)), user_lines(original))

    def test_the_words_that_phases_are_inferred_from(self):
        relative, optimizer = self.frames(*PYTHON_FRAMES[1:3])
        self.assertRegex(relative["filename"], rf"\Afile_{HASH}\.py\Z")
        self.assertRegex(relative["name"], rf"\Aloss_{HASH}\Z")
        self.assertRegex(optimizer["filename"], rf"\A/dir_{HASH}/optim/optimizer_{HASH}\.py\Z")
        self.assertEqual(optimizer["name"], "step")

    def test_pytorchs_annotations(self):
        kept = ["ProfilerStep#12", "Optimizer.step#AdamW.step", "FSDP::all_gather"]
        kept += ["Torch-Compiled Region: 0/1", "gc (dynamo_timed)"]
        result = self.redacted(snapshot(external_annotations=annotated(kept + ANNOTATIONS[2:6:3])))
        self.assertEqual(
            [re.sub(HASH, "X", each["name"]) for each in result["external_annotations"]],
            [*kept, "Optimizer.step#name_X", "FSDP::pre_forward (name_X)"],
        )

    def test_valid_settings_and_the_recorders_key(self):
        text = "large_segment_size_mb:12,max_split_size_mb:16,roundup_power2_divisions:[64:4,>:2]"
        settings = {"PYTORCH_ALLOC_CONF": text, "roundup_power2_divisions": {"64": 4}}
        original = snapshot(allocator_settings=settings, memviz=RECORDER)
        self.assertEqual(self.redacted(original), original)

    def test_a_traceback_names_the_same_frames_as_a_stack(self):
        running = frame("/home/acme/acme.py", 9, "acme")
        result = self.redacted(snapshot(segment(block(512, running, forward_frames=[TRACEBACK]))))
        (held,) = result["segments"][0]["blocks"]
        line = '  File "{filename}", line {line}, in {name}\n'.format(**held["frames"][0])
        self.assertEqual(held["forward_frames"], [line])

    def test_every_figure_and_verdict_of_the_recordings(self):
        commands = ("stats", "leaks", "oom", "top --by category --at peak", "top --at peak")
        recordings = sorted(TESTDATA.glob("record*/*.pickle.gz"))
        self.assertGreater(len(recordings), 15)
        for recording in recordings:
            result = self.memviz("convert", recording, "--redact", "-o", "r.msgpack")
            self.assertEqual((result.status, result.err), (0, ""))
            for command in commands:
                with self.subTest(recording.name, command=command):
                    before, after = (
                        self.memviz(*command.split(), file, "--format", "json").out or "null"
                        for file in (recording, "r.msgpack")
                    )
                    self.assertEqual(
                        without_names(json.loads(after)), without_names(json.loads(before))
                    )


class StandIns(RedactTest):
    def test_they_do_not_depend_on_the_rest_of_the_file(self):
        self.assertEqual(self.frames(*PYTHON_FRAMES)[5:6], self.frames(PYTHON_FRAMES[5]))

    def test_they_are_the_same_in_every_release(self):
        self.assertEqual(
            self.frames(frame("model.py", 1, "allocate")),
            [frame("file_3e98840d.py", 1, "fn_6c393f24")],
        )

    def test_different_names_stay_different(self):
        frames = self.frames(*(frame(f"/{i % 10}/{i // 10}.py", 1, f"f{i}") for i in range(100)))
        for key in ("filename", "name"):
            self.assertEqual(len({each[key] for each in frames}), 100)

    def test_a_salt_changes_them(self):
        plain, salted, again, other = (
            self.frames(PYTHON_FRAMES[0], options=options)[0]["name"]
            for options in ((), ("--salt", "a"), ("--salt", "a"), ("--salt", "b"))
        )
        self.assertEqual(salted, again)
        self.assertEqual(len({plain, salted, other}), 3)

    def test_a_salt_alone_is_refused(self):
        result = self.memviz("convert", "--salt", "a", stdin=json.dumps(snapshot()))
        self.assert_refused(result, "add --redact")
