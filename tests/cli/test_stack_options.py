"""The options that choose blocks and shape stacks, seen through folded text."""

from __future__ import annotations

import json
from pathlib import Path

from support import TESTDATA, CliTest, block, folded_total, frame, json_of

JOB = Path(__file__).parent / "cases/inputs/job.json"
MIB = 1 << 20
LINEAR = "Linear.cpp:40:at::native::linear(at::Tensor const&)"


class StackTest(CliTest):
    def folded(self, *options: object) -> str:
        return self.output("folded", JOB, *options)

    def total(self, *options: object) -> int:
        return folded_total(self.folded(*options))

    def first_stack(self, *options: object) -> list[str]:
        return self.folded(*options).splitlines()[0].rpartition(" ")[0].split(";")[2:]

    def levels(self, count: int, *options: object) -> set[str]:
        return {";".join(line.split(";")[:count]) for line in self.folded(*options).splitlines()}


class Blocks(StackTest):
    def test_device(self):
        totals = [self.total("--device", device) for device in (0, 1, -1)]
        self.assertEqual(totals, [8 * MIB, 2 * MIB, 4096])

    def test_the_host_is_left_out_by_default(self):
        self.assertEqual(self.total(), 10 * MIB)

    def test_stream(self):
        self.assertEqual(self.levels(1, "--stream", 77), {"stream_77"})
        self.assertEqual(self.total("--stream", 77), 2 * MIB)

    def test_stream_handles_are_compared_exactly(self):
        handle = (1 << 64) - 3
        text = JOB.read_text().replace('"stream": 77', f'"stream": {handle}')
        self.assertEqual(
            folded_total(self.output("folded", "--stream", handle, stdin=text)), 2 * MIB
        )
        self.assertEqual(self.output("folded", "--stream", handle - 1, stdin=text), "")

    def test_state(self):
        self.assertEqual(self.total("--state", "inactive"), 3 * MIB)
        self.assertEqual(self.total("--state", "active_allocated,active_pending_free"), 7 * MIB)

    def test_both_names_of_the_pending_state_are_one(self):
        text = json_of(block(512, state="active_awaiting_free"), block(1024))
        chosen = self.output("folded", "--state", "active_pending_free", stdin=text)
        self.assertEqual(folded_total(chosen), 512)

    def test_filters_that_leave_nothing_say_so(self):
        result = self.memviz("folded", JOB, "--device", 0, "--stream", 77)
        self.assert_warned(result, "no block")
        self.assertEqual(result.out, "")

    def test_compat_allows_choosing_blocks(self):
        self.assertEqual(self.total("--compat", "--device", 1, "--stream", 77), 2 * MIB)


class Frames(StackTest):
    def test_each_choice_of_frames(self):
        user = ["train.py:9:main", "model.py:20:forward"]
        python = [*user, "linear.py:125:forward"]
        default = [*python, LINEAR]
        everything = [*default, "??:0:torch::unwind::unwind()"]
        choices = {"user": user, "python": python, "default": default, "all": everything}
        for choice, expected in choices.items():
            with self.subTest(choice):
                self.assertEqual(self.first_stack("--frames", choice), expected)

    def test_what_counts_as_the_users_code(self):
        users = ["/app/a.py", "b.py", "D:\\c.py", "<stdin>", "<string>", "/app/torch_utils/d.py"]
        users += ["<ipython-input-3-1f2e>", "/tmp/ipykernel_41/2207.py"]
        others = ["/v/site-packages/x/e.py", "/usr/lib/python3/dist-packages/f.py", "/app/g.cpp"]
        others += ["/usr/lib/python3.11/runpy.py", "<frozen runpy>", "/tmp/torchinductor_me/h.py"]
        others += ["C:\\v\\Lib\\site-packages\\i.py", "C:\\Python311\\Lib\\threading.py"]
        stack = [frame(filename, 1, "f") for filename in others + users]
        text = self.output(
            "folded", "--frames", "user", "--full-paths", stdin=json_of(block(1, *stack))
        )
        self.assertEqual(text.removesuffix(" 1\n").split(";")[2:], [f"{u}:1:f" for u in users])

    def test_a_stack_without_user_code_keeps_its_autograd_node(self):
        last = self.folded("--frames", "user").splitlines()[-1]
        self.assertRegex(last, r"^stream_77;active_allocated;[^;]*MmBackward0[^;]* 524288$")

    def test_user_frames_shorten_cpp_stacks_and_keep_the_total(self):
        path = TESTDATA / "recordings/d_adamw_all_stacks.pickle.gz"
        whole, short = (self.output("folded", path, "--frames", f) for f in ("default", "user"))
        deepest = [max(line.count(";") for line in text.splitlines()) for text in (whole, short)]
        self.assertLess(3 * deepest[1], deepest[0])
        self.assertEqual(folded_total(short), folded_total(whole))

    def test_user_code_replaces_the_guess(self):
        stack = self.first_stack("--frames", "user", "--user-code", "/torch/nn/|train")
        self.assertEqual(stack, ["train.py:9:main", "linear.py:125:forward"])

    def test_granularity(self):
        python = ["--frames", "python", "--granularity"]
        self.assertEqual(self.first_stack(*python, "line")[0], "train.py:9:main")
        self.assertEqual(self.first_stack(*python, "function")[0], "train.py:main")
        self.assertEqual(self.first_stack(*python, "file"), ["train.py", "model.py", "linear.py"])

    def test_full_paths(self):
        self.assertEqual(self.first_stack("--full-paths")[0], "/app/train.py:9:main")

    def test_group_by_adds_levels_in_the_order_given(self):
        self.assertEqual(
            self.levels(3, "--group-by", "device,pool"),
            {"device_0;pool_0_0;stream_0", "device_1;pool_0_3;stream_77"},
        )
        self.assertIn("pool_0_3;device_1", self.levels(2, "--group-by", "pool,device"))

    def test_rules_omit_more_frames(self):
        rules = {"omit_functions": ["mai"], "omit_filenames": ["/torch/nn/"]}
        name = self.write("rules.json", json.dumps(rules))
        self.assertEqual(self.first_stack("--rules", name), ["model.py:20:forward", LINEAR])

    def test_bad_rules_are_refused(self):
        for text in ("", "[]", '{"omit": []}', '{"omit_functions": [1]}', '{"omit_functions": '):
            with self.subTest(text):
                name = self.write("rules.json", text)
                self.assert_refused(self.memviz("folded", JOB, "--rules", name), "rules.json")


class Patterns(StackTest):
    def test_focus_keeps_whole_blocks_with_their_gaps(self):
        self.assertEqual(self.total("--focus", "native::linear"), 4 * MIB)

    def test_focus_and_ignore_split_the_total(self):
        self.assertEqual(self.total("--focus", r"model\.py:2\d"), 5 * MIB)
        self.assertEqual(self.total("--ignore", r"model\.py:2\d"), 5 * MIB)
        self.assertEqual(self.total("--focus", "train", "--ignore", "hooks|linear"), MIB)

    def test_repeated_patterns_add_up(self):
        self.assertEqual(self.total("--focus", "hooks", "--focus", "Backward"), 2 * MIB)

    def test_focus_sees_frames_that_are_not_shown(self):
        self.assertEqual(self.total("--frames", "user", "--focus", "site-packages"), 4 * MIB)

    def test_hide_drops_frames_and_keeps_bytes(self):
        self.assertEqual(self.first_stack("--hide", "forward$"), ["train.py:9:main", LINEAR])
        self.assertEqual(self.first_stack("--hide", "."), ["<non-python>"])
        self.assertEqual(self.total("--hide", "."), 10 * MIB)


class Views(StackTest):
    def test_each_command_has_its_folded_view(self):
        for view in ("memory", "segments"):
            self.assertEqual(
                self.output(view, JOB, "--format", "folded"), self.folded("--view", view)
            )

    def test_segments_are_named_by_address(self):
        self.assertEqual(
            self.levels(2, "--view", "segments"), {"stream_0;seg_1048576", "stream_77;seg_16777216"}
        )
