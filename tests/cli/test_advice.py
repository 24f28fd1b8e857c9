"""The advice of `oom` and the report, and the screen of `memviz FILE`."""

from __future__ import annotations

import json
import pickle
import shlex

from recorded import data_of, snapshot_of
from scripted_job import MIB, MODEL_BYTES, Job, ScriptedTest, Trainer, trained
from scripted_log import with_holes
from support import Record

EXPANDABLE = "expandable_segments:True"


def kinds(oom: Record) -> dict[str, int]:
    return {line["kind"]: line["bytes"] for line in oom["advice_details"]}


def command_of(oom: Record) -> str | None:
    return next((line["command"] for line in oom["advice_details"] if line["command"]), None)


class AdviceTest(ScriptedTest):
    def oom(self, data: Job | bytes | str) -> Record:
        return self.ask(data, "oom")["ooms"][-1]


class Figures(AdviceTest):
    def test_lines_are_ranked_by_their_figures(self):
        for name in "b_full_forward", "b_fragmented_holes":
            oom = self.oom(data_of(name))
            figures = [line["bytes"] for line in oom["advice_details"]]
            self.assertEqual(figures, sorted(figures, reverse=True))
            self.assertEqual(len(figures), len(oom["advice"]))
            for line in oom["advice"]:
                self.assertRegex(line, r"\A[\d.]+ [MG]iB: ")

    def test_the_least_that_must_be_saved(self):
        oom = self.oom(data_of("b_full_forward"))
        lacking = oom["allocated"] + oom["request"] - oom["reserved"] - oom["device_free"]
        self.assertEqual(oom["least_saving"], lacking)
        self.assertEqual(self.oom(data_of("b_fragmented_holes"))["least_saving"], 0)

    def test_a_leak_comes_first(self):
        self.assertIn(
            "A leak filled the device", self.oom(data_of("b_full_leak_expandable"))["advice"][0]
        )
        screen = self.output("-", stdin=data_of("b_full_leak_expandable"))
        self.assertIn("leak filled the device", screen.splitlines()[0])

    def test_a_leak_is_only_what_has_piled_up(self):
        for size, kind in (30 * MIB, "leak"), (MIB, "growth"):
            job = Trainer()
            for _ in range(12):
                job.step()
                job.new_at(18, size)
            with job.line(12):
                job.run_out(5 * MIB)
            self.assertEqual(kinds(self.oom(job))[kind], 12 * size)

    def test_an_oom_that_the_job_got_over(self):
        job = trained(1)
        job.run_out(60_000 * MIB)
        self.assertFalse(self.oom(job)["caught"])
        for _ in range(3):
            job.step()
        self.assertTrue(self.oom(job)["caught"])
        self.assertIn("caught the error, and went on", self.say(job, "-"))
        self.assertIsNone(self.ask(job, "whatif")["final_oom_event"])

    def test_what_scales_with_the_batch_leaves_out_the_model(self):
        job = trained(2)
        job.zero_grad(9)
        job.load(64)
        job.forward(64)
        with job.line(12), job.at("model.py", 22, "forward"):
            job.run_out(100 * MIB)
        oom = self.oom(job)
        self.assertEqual(oom["scales_with_batch"], oom["allocated"] - 3 * MODEL_BYTES + 100 * MIB)
        self.assertEqual(kinds(oom)["batch"], oom["scales_with_batch"] // 2)
        self.assertNotIn("first", " ".join(oom["remarks"]))

    def test_a_job_without_a_model_has_no_batch(self):
        self.assertNotIn("batch", kinds(self.oom(data_of("b_fragmented_holes"))))

    def test_a_tensor_of_the_step_before(self):
        job, output = Trainer(), None
        for _ in range(3):
            output, old = job.evaluate(64), output
            job.free_at(31, old)
        job.load(64, line=30)
        with job.line(31):
            with job.at("model.py", 20, "forward"), job.at("model.py", 9, "forward"):
                job.new(16 * MIB)
            with job.at("model.py", 21, "forward"):
                job.run_out(output.size)
        self.assertEqual(kinds(self.oom(job))["stale"], output.size)

    def test_the_optimizers_temporaries(self):
        job = Trainer()
        job.micro_batch()
        adam = "/venv/site-packages/torch/optim/adam.py"
        with job.line(16), job.at(adam, 1, "step"), job.at(adam, 791, "_multi_tensor_adam"):
            job.new(12 * MIB)
            job.run_out(12 * MIB)
        oom = self.oom(job)
        self.assertEqual(kinds(oom)["optimizer"], 24 * MIB)
        self.assertIn("first optimizer step", oom["remarks"][0])


class Layers(AdviceTest):
    def test_the_line_that_calls_them(self):
        job = Trainer()
        job.load(64)
        with job.line(12):
            with job.at("model.py", 19, "forward"):
                job.new(7 * MIB)
            for _ in range(10):
                with job.at("model.py", 20, "forward"):
                    for line, size in (9, 20), (10, 30), (10, 30):
                        with job.at("model.py", line, "forward"):
                            job.new(size * MIB)
            with job.at("model.py", 21, "forward"):
                job.run_out(100 * MIB)

        oom = self.oom(job)
        self.assertEqual(
            oom["layers"],
            {
                "site": "model.py:20:forward",
                "calls": 10,
                "bytes_each": 80 * MIB,
                "bytes": 800 * MIB,
                "failed_call": None,
            },
        )
        self.assertEqual(kinds(oom)["checkpointing"], 720 * MIB)
        self.assertIn("80.0 MiB for each of 10 calls", oom["advice"][0])
        self.assertIn("first forward pass, so its true need is higher", oom["remarks"][0])

    def fail_in_layer(self, call: int, line: int, frozen: tuple[int, int] = (0, 0)) -> Job:
        """Nothing is kept up to `frozen`, which is a call and a line."""
        job = Trainer()
        job.load(64)
        with job.line(12), job.at("model.py", 20, "forward"):
            for place in [(n, each) for n in range(1, call + 1) for each in (9, 10)]:
                with job.at("model.py", place[1], "forward"):
                    if place == (call, line):
                        job.run_out(100 * MIB)
                        return job
                    tensor = job.new(50 * MIB)
                    if place <= frozen:
                        job.free(tensor)
        raise AssertionError("the line is not one of the layer's")

    def test_the_call_that_failed(self):
        for call, line in (4, 9), (4, 10), (7, 9):
            job = self.fail_in_layer(call, line)
            self.assertEqual(self.oom(job)["layers"]["failed_call"], call)
        self.assertIn(
            "in call 7 of the layers that model.py:20:forward calls",
            " ".join(self.output("-", stdin=job.dump()).split()),
        )

    def test_it_is_unknown_after_calls_that_kept_nothing(self):
        layers = self.oom(self.fail_in_layer(7, 10, frozen=(2, 10)))["layers"]
        self.assertEqual((layers["calls"], layers["failed_call"]), (5, None))

    def test_it_is_unknown_at_a_line_that_kept_nothing_in_the_first_call(self):
        for line, call in (9, None), (10, 7):
            layers = self.oom(self.fail_in_layer(7, line, frozen=(1, 9)))["layers"]
            self.assertEqual(layers["failed_call"], call)

    def test_a_real_model_fails_in_the_last_of_its_three_blocks(self):
        self.assertEqual(self.oom(data_of("b_full_forward"))["layers"]["failed_call"], 3)

    def run_layers(self, job: Job, count: int, line: int = 12) -> None:
        container = "/venv/site-packages/torch/nn/modules/container.py"
        with job.line(line), job.at(container, 250, "forward"):
            with job.at("stem.py", 3, "forward"):
                job.new(7 * MIB)
            for number in (9, 10) * count:
                with job.at("model.py", number, "forward"):
                    job.new(50 * MIB)
            with job.at("head.py", 4, "forward"):
                job.run_out(100 * MIB)

    def test_two_layers_in_a_container_are_blamed_on_its_caller(self):
        job = Trainer()
        self.run_layers(job, 2)
        layers = self.oom(job)["layers"]
        self.assertEqual((layers["site"], layers["calls"]), ("train.py:12:<module>", 2))

    def test_an_evaluation_that_keeps_its_graph(self):
        job = trained(4)
        self.run_layers(job, 6, line=31)
        oom = self.oom(job)
        self.assertEqual(oom["advice_details"][0]["kind"], "no_grad")
        self.assertNotIn("accumulate", " ".join(oom["advice"]))

    def test_passes_that_all_ran_out_are_not_taken_for_inference(self):
        job = Trainer()
        model = set(job.live)
        for _ in range(4):
            with job.line(13):
                job.free(*(job.live[address] for address in set(job.live) - model))
            self.run_layers(job, 6)
        kinds = [each["kind"] for each in self.oom(job)["advice_details"]]
        self.assertIn("checkpointing", kinds)
        self.assertNotIn("no_grad", kinds)

    def test_steps_that_leak_their_graphs_are_no_layers(self):
        oom = self.oom(data_of("b_full_leak_expandable"))
        self.assertLess(oom["layers"]["bytes"], oom["allocated"] / 20)


class Settings(AdviceTest):
    def test_one_is_advised_only_where_it_helps(self):
        line = f"export PYTORCH_CUDA_ALLOC_CONF={EXPANDABLE}"
        self.assertEqual(command_of(self.oom(data_of("b_fragmented_holes"))), line)
        self.assertIsNone(command_of(self.oom(data_of("b_full_forward"))))
        self.assertIsNone(command_of(self.oom(data_of("b_full_leak_expandable"))))

    def test_fragmentation_that_no_setting_cures(self):
        log = with_holes()
        log.events[-1] |= {"size": 1100 * MIB}
        oom = self.oom(log.json())
        self.assertEqual((oom["verdict"], command_of(oom)), ("fragmented", None))
        self.assertIn("none of the usual allocator settings", oom["remarks"][0])

    def test_the_line_keeps_other_settings_and_is_one_word_for_the_shell(self):
        kept = "pinned_use_cuda_host_register:True,roundup_power2_divisions:[64:0,>:0]"
        conf = f"expandable_segments:False,{kept},x:$(touch planted)"
        words = shlex.split(command_of(self.oom(with_holes(conf).json())))
        self.assertEqual(words, ["export", f"PYTORCH_CUDA_ALLOC_CONF={kept},{EXPANDABLE}"])

    def test_each_backend_has_its_variable(self):
        for variable in "PYTORCH_ALLOC_CONF", "PYTORCH_HIP_ALLOC_CONF":
            log = with_holes()
            log.settings = {variable: ""}
            self.assertEqual(command_of(self.oom(log.json())), f"export {variable}={EXPANDABLE}")

    def test_expandable_segments_are_not_advised_on_windows(self):
        text = with_holes().json().replace("job.py", "C:\\\\job\\\\job.py")
        oom = self.oom(text)
        self.assertNotIn("expandable_segments", " ".join(oom["advice"]))
        self.assertIn("Windows", " ".join(oom["remarks"]))


class Balance(AdviceTest):
    def job(self, layers: int, device: int = 0) -> Job:
        job = Job()
        job.device = device
        with job.at("model.py", 5, "build"):
            job.new(100 * MIB)
        with job.at("model.py", 8, "gather"):
            for _ in range(layers):
                job.new(100 * MIB)
        return job

    def test_a_rank_with_several_times_the_others(self):
        for layers, is_named in (3, True), (0, False):
            worst = self.job(layers)
            worst.run_out(50 * MIB)
            for rank, job in enumerate((self.job(0), worst, self.job(0))):
                self.write(f"rank{rank}.pickle", job.dump())
            (oom,) = json.loads(self.output("oom", ".", "--format", "json"))["ooms"]
            self.assertEqual("balance" in kinds(oom), is_named)
            self.assertEqual(
                "Rank 1 peaks at 4 times the 100.0 MiB of the others. The largest excess, of "
                "300.0 MiB, is in model.py:8:gather" in " ".join(oom["advice"]),
                is_named,
            )

    def test_a_device_with_several_times_the_other(self):
        job = self.job(3)
        job.device = 1
        job.new(100 * MIB)
        self.assertIn("Uneven devices. Device 0 peaks at 4 times", self.say(job, "-"))


class ManyOoms(AdviceTest):
    def test_text_groups_them_and_json_keeps_them_all(self):
        job = Job()
        job.new(100 * MIB)
        for index in range(2000):
            with job.at("tune.py", 7 if index % 4 else 9, "try_size"):
                job.run_out((200 + index) * MIB)
        self.assertEqual(len(self.ask(job, "oom")["ooms"]), 2000)

        text = self.output("oom", stdin=job.dump())
        self.assertRegex(text, r"1,500 +201.0 MiB to 2.1 GiB .* full +tune.py:7:try_size")
        self.assertRegex(text, r" 500 +200.0 MiB to 2.1 GiB .* full +tune.py:9:try_size")
        self.assertEqual(text.count("== OOM"), 2)


class Screen(AdviceTest):
    def test_it_is_short_and_its_commands_work(self):
        for recording in "b_full_forward", "b_fragmented_holes", "e_leak_cache", "a_late_default":
            name = self.write("it's a job.pickle", data_of(recording))
            screen = self.output(name)
            self.assertEqual(screen, self.output("report", name, "--format", "text"))
            self.assertLessEqual(len(screen.splitlines()), 32, screen)

            commands = screen.partition("To go deeper:\n")[2].splitlines()
            self.assertEqual(len(commands), 3)
            for command in commands:
                self.output(*shlex.split(command)[1:])

    def test_a_file_without_a_log_gets_no_advice_that_needs_one(self):
        snapshot = snapshot_of("d_adamw") | {"device_traces": [[]]}
        screen = self.output("-", stdin=pickle.dumps(snapshot))
        self.assertIn("At the end", screen)
        self.assertNotIn("whatif", screen)

    def test_a_log_whose_peak_is_at_the_dump(self):
        job = trained(1)
        job.records = False
        job.new(5000 * MIB)
        self.assertIn("To go deeper", self.say(job, "-"))

    def test_the_page_has_the_same_advice(self):
        for form in "html", "markdown":
            page = self.output("report", "--format", form, stdin=data_of("b_fragmented_holes"))
            self.assertEqual(page.count(f"export PYTORCH_CUDA_ALLOC_CONF={EXPANDABLE}"), 1)
