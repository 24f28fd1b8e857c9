"""`whatif`. test_recordings.py holds its predictions to PyTorch's own runs."""

from __future__ import annotations

import json
import pickle

from recorded import RECORDINGS, data_of, snapshot_of
from scripted_job import TORCH, trained
from scripted_log import MIB, Log, with_holes
from support import TESTDATA, CliTest, Record

EXPANDABLE = "expandable_segments:True"


class WhatifTest(CliTest):
    def ask(self, data: bytes | str, *args: object) -> Record:
        return json.loads(self.output("whatif", *args, "--format", "json", stdin=data))

    def run_of(self, name: str, *args: object) -> Record:
        return self.ask(data_of(name), "--set", "default", *args)["runs"][0]

    def say(self, data: bytes | str, *args: object) -> str:
        return " ".join(self.output("whatif", *args, stdin=data).split())


class SelfCheck(WhatifTest):
    def test_every_logged_address_is_reproduced(self):
        names = [name for name, each in RECORDINGS.items() if each.file.exists()]
        self.assertGreater(len(names), 10)
        for name in names:
            with self.subTest(name):
                result = self.ask(data_of(name), "--set", "default")
                self.assertGreater(result["addresses_logged"], 0)
                self.assertEqual(result["addresses_reproduced"], result["addresses_logged"])
                self.assertEqual(result["exact"], result["complete"])

    def test_the_recorded_settings_give_pytorchs_own_peaks(self):
        for name in "d_adamw", "b_full_forward", "b_full_leak_expandable":
            (run,) = (run for run in self.ask(data_of(name))["runs"] if run["recorded"])
            end = RECORDINGS[name].truth["end"][0]
            self.assertEqual(
                [run["peak_allocated"], run["peak_reserved_range"], run["retries"], run["fits"]],
                [
                    end["allocated_bytes.all.peak"],
                    [end["reserved_bytes.all.peak"]] * 2,
                    end["num_alloc_retries"],
                    not end["num_ooms"],
                ],
            )

    def test_a_log_that_the_rules_do_not_explain_is_an_estimate(self):
        snapshot = snapshot_of("c_images_default")
        snapshot["allocator_settings"]["max_split_size"] = 32 * MIB
        result = self.ask(pickle.dumps(snapshot))
        self.assertLess(result["addresses_reproduced"], result["addresses_logged"])
        self.assertFalse(result["exact"])
        self.assertIn(f"at event {result['first_difference']}", self.say(pickle.dumps(snapshot)))

    def test_a_late_log_is_an_estimate(self):
        self.assertFalse(self.ask(data_of("a_late_default"))["exact"])
        self.assertIn("starts late, so these are estimates", self.say(data_of("a_late_default")))


class Capacity(WhatifTest):
    def test_there_is_no_limit_without_an_oom(self):
        result = self.ask(data_of("d_adamw"))
        self.assertIsNone(result["capacity"])
        self.assertTrue(all(run["fits"] and not run["retries"] for run in result["runs"]))

    def test_an_oom_shows_it_less_the_drivers_reserve(self):
        room = RECORDINGS["b_full_forward"].room()
        self.assertEqual(self.ask(data_of("b_full_forward"))["capacity"], room - 4 * MIB)

    def test_the_smallest_fits_and_the_next_smaller_does_not(self):
        data = data_of("c_images_default")
        for run in self.ask(data)["runs"]:
            for less, fits in (0, True), (2 * MIB, False):
                capacity = run["smallest_capacity"] - less
                (again,) = self.ask(data, "--set", run["settings"], "--capacity", capacity)["runs"]
                self.assertEqual(again["fits"], fits, run["settings"])

    def test_a_recorded_fraction_applies_to_it(self):
        log = Log()
        log.filled(600)
        for fraction, fits in ("0.7", True), ("0.5", False):
            conf = f"per_process_memory_fraction:{fraction}"
            (run,) = self.ask(log.json(), "--set", conf, "--capacity", "1000MiB")["runs"]
            self.assertEqual(run["fits"], fits)
        self.assertEqual(run["smallest_capacity"], 1200 * MIB)

    def test_memory_that_something_else_took_later_does_not_end_the_run_early(self):
        log = Log()
        log.release(log.free(log.filled(3000)), "empty_cache")
        log.filled(1000)
        log.oom(800, 100)
        (run,) = self.ask(log.json(), "--set", "default")["runs"]
        self.assertEqual(run["oom_event"], len(log.events) - 1)

    def test_the_order_of_addresses_gives_a_range(self):
        """Two free blocks are equal. Which one is pinned decides whether a larger can form."""
        log = Log()
        large, small = log.free(log.filled(400)), log.segment(200, 0)
        log.events.pop()
        log.alloc(large, 200)
        log.alloc(large + 200 * MIB, 200)
        log.add("segment_alloc", log.segments[small], "make", addr=small, size=200 * MIB)
        log.free(log.alloc(small, 200))
        log.free(large + 200 * MIB)
        log.alloc(large + 200 * MIB, 200)
        log.free(large)
        log.filled(400)
        (run,) = self.ask(log.json(), "--set", "roundup_power2_divisions:64")["runs"]
        self.assertEqual(run["peak_reserved_range"], [600 * MIB, 1000 * MIB])
        self.assertEqual(run["peak_reserved"], 1000 * MIB)


class Ooms(WhatifTest):
    def test_the_best_run_comes_first_and_is_never_said_to_fit(self):
        runs = self.ask(with_holes().json())["runs"]
        self.assertTrue(runs[0]["fits"])
        self.assertFalse(any(run["fits"] for run in runs if run["recorded"]))

        text = self.say(with_holes().json())
        self.assertIn("past the OOM", text)
        self.assertIn("may still fail later", text)
        self.assertNotIn("fits", text)
        self.assertIn(f"export PYTORCH_CUDA_ALLOC_CONF={runs[0]['settings']}", text)

    def test_a_batch_that_gets_past_it_is_only_an_upper_bound(self):
        text = self.say(data_of("b_full_forward"), "--batch", "64")
        self.assertIn("batch at most", text)
        self.assertNotIn("largest batch", text)

    def test_no_line_is_given_where_the_oom_is_not_repeated(self):
        log = Log()
        log.alloc(log.segment(4000), 100)
        log.oom(800, 100, stream=7)
        text = self.say(log.json())
        self.assertIn("cannot repeat", text)
        self.assertNotIn("export", text)

    def test_no_line_is_given_where_nothing_helps(self):
        text = self.say(data_of("b_full_forward"))
        self.assertIn("None of these settings is enough", text)
        self.assertNotIn("export", text)

    def test_a_caught_oom_does_not_end_the_run(self):
        log = with_holes()
        for _ in range(2):
            log.free(log.alloc(1 << 40, 500))
        result = self.ask(log.json(), "--set", "default", "--set", EXPANDABLE)
        self.assertIsNone(result["final_oom_event"])
        self.assertEqual(
            [(r["fits"], r["caught_ooms"]) for r in result["runs"]], [(True, 1), (True, 0)]
        )


class Changes(WhatifTest):
    def test_ignored_tensors_are_left_out(self):
        whole, without = self.run_of("d_adamw"), self.run_of("d_adamw", "--ignore", "_init_group")
        weights = RECORDINGS["d_adamw"].truth["marks"][-1]["tensors"]["optimizer_state"]["bytes"]
        self.assertAlmostEqual(
            whole["peak_allocated"] - without["peak_allocated"], weights, delta=weights / 100
        )

    def test_a_pattern_that_matches_nothing_is_noted(self):
        result = self.memviz("whatif", "--ignore", "nowhere", stdin=data_of("d_adamw"))
        self.assertIn("--ignore matches no allocation", result.err)

    def test_the_largest_batch_fits_and_the_next_does_not(self):
        capacity = ("--capacity", "12GiB")
        largest = self.run_of("c_batch_08", "--batch", "8", *capacity)["largest_batch"]
        for batch, fits in (largest, True), (largest + 1, False):
            self.assertEqual(
                self.run_of("c_batch_08", "--batch", f"8:{batch}", *capacity)["fits"], fits
            )
        self.assertIsNone(self.run_of("c_batch_08", "--batch", "8")["largest_batch"])

    def test_a_workspace_of_the_backward_pass_does_not_scale(self):
        def saving(temporary: int) -> int:
            job = trained(1)
            job.load()
            job.forward(1000)
            with job.line(14), job.at(TORCH + "_tensor.py", 630, "backward"):
                one = job.new(512)
                with job.autograd_thread():
                    job.free(job.new(temporary), *job.saved)
                job.free(one)
            full, half = (
                self.ask(job.dump(), "--set", "default", "--batch", batch)["runs"][0]
                for batch in ("8:8", "8:4")
            )
            return full["peak_allocated"] - half["peak_allocated"]

        like_an_activation = 500 * MIB
        self.assertAlmostEqual(
            saving(like_an_activation) - saving(like_an_activation + 8 * MIB),
            like_an_activation / 2,
            delta=2 * MIB,
        )

    def test_another_batch_is_an_estimate(self):
        self.assertFalse(self.ask(data_of("c_batch_08"), "--batch", "8:4")["exact"])
        self.assertIn("are estimates", self.say(data_of("c_batch_08"), "--batch", "8:4"))

    def test_runs_do_not_depend_on_the_number_of_threads(self):
        data = data_of("c_images_default")
        self.assertEqual(self.ask(data, "-j", 1), self.ask(data, "-j", 4))

    def test_each_device_can_be_chosen(self):
        for device in 0, 1:
            self.assertEqual(
                self.ask(data_of("a_two_devices_default"), "--device", device)["device"], device
            )


class Refusals(WhatifTest):
    def test_bad_options(self):
        for option, value, phrase in (
            ("--set", "expandable_segments:true", "True or False"),
            ("--set", "max_split_size:128", "not a setting"),
            ("--set", "max_split_size_mb:5", "no less than"),
            ("--set", "backend:cudaMallocAsync", "cannot be simulated"),
            ("--batch", "8:0", "such as 8:4"),
            ("--batch", "8:", "such as 8:4"),
            ("--capacity", "lots", "a size"),
            ("--capacity", "24", "such as 24GiB"),
        ):
            self.assert_refused(
                self.memviz("whatif", option, value, stdin=data_of("d_adamw")), phrase
            )

    def test_a_batch_needs_a_model(self):
        self.assert_refused(
            self.memviz("whatif", "--batch", "8:4", stdin=with_holes().json()), "no pass"
        )

    def test_a_file_that_cannot_drive_the_simulator(self):
        self.assert_refused(self.memviz("whatif", TESTDATA / "cpu-trace.json.gz"), "whatif")
        snapshot = snapshot_of("d_adamw") | {"device_traces": [[]]}
        self.assert_refused(self.memviz("whatif", stdin=pickle.dumps(snapshot)), "history")
