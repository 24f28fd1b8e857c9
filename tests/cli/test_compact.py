"""--frames compact, and whose code is the user's in a job that runs from a package."""

from __future__ import annotations

import json

from support import TESTDATA, CliTest, Picture, Record, block, frame, json_of

PACKAGES = "/env/lib/python3.12/site-packages/"
TRAIN, MODEL = frame("/job/train.py", 5, "main"), frame("/job/model.py", 9, "forward")


def installed(path: str, name: str) -> Record:
    return frame(PACKAGES + path, 1, name)


def native(name: str) -> Record:
    return frame("??", 0, name + "(at::Tensor const&)")


CALL = [installed("torch/nn/modules/module.py", n) for n in ("_wrapped_call_impl", "_call_impl")]
LINEAR = installed("torch/nn/modules/linear.py", "forward")
ADDMM = [native(f"at::_ops::{name}::call") for name in ("linear", "addmm", "empty")]
MALLOC = native("c10::cuda::CUDACachingAllocator::malloc")
NODE = native("torch::autograd::generated::MmBackward0::apply")


class Compact(CliTest):
    def compact(self, *stack: Record, options: tuple[str, ...] = ()) -> list[str]:
        text = json_of(block(512, *stack))
        line = self.output("folded", "--frames", "compact", *options, stdin=text)
        return [name.partition("(")[0] for name in line.rpartition(" ")[0].split(";")[2:]]

    def test_user_frames_then_the_library_call_then_the_operator(self):
        self.assertEqual(
            self.compact(TRAIN, *CALL, MODEL, *CALL, LINEAR, *ADDMM, MALLOC),
            [
                "train.py:5:main",
                "model.py:9:forward",
                "linear.py:1:forward",
                "??:0:at::_ops::linear::call",
            ],
        )

    def test_wrappers_are_no_library_call(self):
        wrappers = [
            installed("torch/utils/_device.py", "__torch_function__"),
            installed("torch/utils/_contextlib.py", "decorate_context"),
            installed("torch/optim/optimizer.py", "wrapper"),
            installed("torch/nn/modules/container.py", "forward"),
            installed("torch/nn/parallel/distributed.py", "forward"),
        ]
        self.assertEqual(self.compact(TRAIN, *wrappers, LINEAR)[1:], ["linear.py:1:forward"])
        self.assertEqual(self.compact(TRAIN, *wrappers), ["train.py:5:main"])

    def test_only_the_first_library_frame_stays(self):
        inner = installed("torch/nn/functional.py", "linear")
        self.assertEqual(self.compact(TRAIN, LINEAR, inner)[1:], ["linear.py:1:forward"])

    def test_the_backward_pass_is_its_autograd_node(self):
        self.assertEqual(
            self.compact(native("torch::autograd::Engine::thread_main"), NODE, *ADDMM, MALLOC),
            ["??:0:torch::autograd::generated::MmBackward0::apply"],
        )

    def test_a_stack_without_user_code_keeps_its_site(self):
        hook = installed("torch/distributed/fsdp.py", "allocate")
        self.assertEqual(
            self.compact(*CALL, hook, *ADDMM), ["fsdp.py:1:allocate", "??:0:at::_ops::linear::call"]
        )

    def test_a_hidden_frame_gives_way_to_the_next(self):
        inner = installed("torch/nn/functional.py", "linear")
        stack = self.compact(TRAIN, LINEAR, inner, *ADDMM, options=("--hide", "linear.py|::linear"))
        self.assertEqual(stack[1:], ["functional.py:1:linear", "??:0:at::_ops::addmm::call"])

    def test_it_is_the_default_of_pictures_only(self):
        path = TESTDATA / "recordings/d_adamw_all_stacks.pickle.gz"
        defaults = dict(
            svg="compact", tree="compact", folded="default", speedscope="default", pprof="default"
        )
        for form, choice in defaults.items():
            with self.subTest(form):
                plain, chosen = (
                    self.memviz("memory", path, "--format", form, *options).data
                    for options in ((), ("--frames", choice))
                )
                self.assertTrue(plain)
                self.assertEqual(plain, chosen)
        names = Picture(self.output("memory", path, "--compat")).names
        self.assertIn("_call_impl", " ".join(names))


SPAWN = [
    frame("<string>", 1, "<module>"),
    frame("/env/lib/python3.12/multiprocessing/spawn.py", 1, "spawn_main"),
]
ENGINE = [installed("vllm/engine.py", "run"), *CALL, installed("vllm/models/llama.py", "forward")]
KERNEL = installed("flash_attn/interface.py", "attention")


class InstalledJob(CliTest):
    def user_frames(self, *stacks: list[Record], options: tuple[str, ...] = ()) -> tuple[str, str]:
        text = json_of(*(block(512, *stack) for stack in stacks))
        result = self.memviz("folded", "--frames", "user", *options, stdin=text)
        return result.out.partition(" ")[0].removeprefix("stream_0;active_allocated;"), result.err

    def test_the_outermost_package_is_the_user_s_behind_any_launcher(self):
        launchers = {
            "none": [],
            "script": [frame("/env/bin/vllm", 8, "<module>")],
            "module": [frame("<frozen runpy>", 88, "_run_code")],
            "spawn": SPAWN,
            "ray": [installed("ray/_private/worker.py", "main_loop")],
            "torch": [installed("torch/multiprocessing/spawn.py", "_wrap")],
        }
        for name, launcher in launchers.items():
            with self.subTest(name):
                stack, note = self.user_frames([*launcher, *ENGINE, KERNEL], [KERNEL], ENGINE)
                self.assertEqual(stack, "engine.py:1:run;llama.py:1:forward")
                self.assertRegex(note, "installed package vllm.*--user-code")

    def test_any_code_of_the_user_s_own_comes_first(self):
        for own in (TRAIN, frame("<string>", 1, "<module>")):
            stack, note = self.user_frames([own, *ENGINE], ENGINE)
            self.assertEqual((stack.count(";"), "vllm" in stack + note), (0, False))

    def test_a_few_files_from_elsewhere_do_not_matter_but_many_do(self):
        downloaded = frame("/home/.cache/huggingface/modules/net.py", 1, "forward")
        stack, _ = self.user_frames([*ENGINE, downloaded], ENGINE, [*ENGINE, KERNEL])
        self.assertEqual(stack, "engine.py:1:run;llama.py:1:forward;net.py:1:forward")
        self.assertEqual(self.user_frames([*ENGINE, MODEL], ENGINE), ("model.py:9:forward", ""))

    def test_user_code_overrides_it(self):
        stack, note = self.user_frames([*ENGINE, KERNEL], options=("--user-code", "flash_attn"))
        self.assertEqual((stack, note), ("interface.py:1:attention", ""))

    def test_torch_alone_is_nobody_s(self):
        self.assertEqual(self.user_frames([*CALL, LINEAR]), ("linear.py:1:forward", ""))

    def test_pictures_and_tables_agree_and_say_so(self):
        text = json_of(block(512, *SPAWN, *ENGINE, KERNEL))
        picture = Picture(self.output("memory", stdin=text))
        self.assertEqual([box.style for box in picture.boxes[3:]], ["user", "user", "library"])
        self.assertIn("installed package vllm", " ".join(picture.texts))

        top = json.loads(self.output("top", "--format", "json", stdin=text))
        self.assertEqual(top["rows"][0]["site"], "llama.py:1:forward")
        self.assertIn("installed package vllm", top["notes"][0])
        self.assertEqual(self.memviz("folded", stdin=text).err, "")
