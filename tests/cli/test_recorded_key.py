"""What the commands make of the key that `memviz record` adds to a snapshot."""

import gzip
import json
import pickle

from support import TESTDATA, CliTest

RECORDED = TESTDATA / "recorded"
MIB = 1 << 20


def load(name):
    return pickle.loads(gzip.decompress((RECORDED / f"{name}.pickle.gz").read_bytes()))


def truth_of(name):
    return json.loads((RECORDED / f"{name}.truth.json").read_text())


def device_of(snapshot):
    return snapshot["memviz"]["devices"][0]


class RecordedTest(CliTest):
    def save(self, snapshot):
        return self.write("s.pickle", pickle.dumps(snapshot))

    def as_json(self, *args):
        return json.loads(self.output(*args, "--format", "json"))

    def stats(self, snapshot):
        return self.as_json("stats", self.save(snapshot))["files"][0]["devices"][0]

    def prose(self, *args):
        return " ".join(self.memviz(*args).out.split())


class LifetimeTest(RecordedTest):
    def test_a_wrapped_log_has_the_peak_that_pytorch_counted(self):
        snapshot = load("wrapped")
        device = self.stats(snapshot)
        self.assertEqual(device["peak"]["allocated"], truth_of("wrapped")["peak"])
        self.assertTrue(device["peak_exact"])
        self.assertTrue(device["recording"]["peak_before_log"])

        del snapshot["memviz"]
        plain = self.stats(snapshot)
        self.assertLess(plain["peak"]["allocated"], device["peak"]["allocated"])
        self.assertEqual(plain["peak"]["allocated"], device["recording"]["log_peak_allocated"])
        self.assertNotIn("recording", plain)

    def test_a_whole_log_agrees_with_it(self):
        device = self.stats(load("training"))
        self.assertFalse(device["recording"]["peak_before_log"])
        self.assertEqual(device["recording"]["log_peak_allocated"], truth_of("training")["peak"])

    def test_a_budget_is_held_to_it(self):
        name, peak = self.save(load("wrapped")), truth_of("wrapped")["peak"]
        self.assertEqual(self.memviz("check", name, "--max-peak", peak).status, 0)
        self.assertEqual(self.memviz("check", name, "--max-peak", peak - 1).status, 1)
        self.assertIn("before the log begins", self.prose("check", name, "--max-peak", peak - 1))

    def test_the_highest_point_of_the_log_is_not_called_the_peak(self):
        name = self.save(load("wrapped"))
        self.assertIn("Peak before the log. 5.1 GiB", self.prose(name))
        self.assertNotIn("At the peak", self.prose(name))
        self.assert_warned(self.memviz("top", name, "--at", "peak"), "peaked at 5.1 GiB before")

    def test_no_view_calls_it_so(self):
        name = self.save(load("wrapped"))
        for command in (
            ["top", "--at", "peak"],
            ["allocations", "--at", "peak"],
            ["memory", "--at", "peak", "--format", "tree"],
            ["timeline", "--format", "text"],
            ["timeline", "--format", "svg"],
            ["report", "--format", "markdown"],
        ):
            with self.subTest(command):
                text = self.prose(*command, name)
                self.assertIn("log's highest point", text.replace("&#39;", "'"))
                self.assertNotRegex(text, r"[Aa]t the peak|>peak \d|\^ peak|Peak:")
        self.assertIn("The job's peak of 5.1 GiB was before the log", self.prose(name))

    def test_whatif_does_not_say_that_the_job_fits(self):
        name = self.save(load("wrapped"))
        text = self.prose("whatif", name, "--capacity", "4GiB")
        self.assertIn("the log fits", text)
        self.assertIn("the job had 5.1 GiB allocated", text)
        peak = self.as_json("whatif", name)["peak_before_log"]
        self.assertEqual(peak, truth_of("wrapped")["peak"])
        self.assertNotIn("peak_before_log", self.as_json("whatif", self.save(load("training"))))

    def test_a_baseline_is_compared_with_it(self):
        snapshot = load("wrapped")
        self.write("before.pickle", pickle.dumps(snapshot))
        self.output("stats", "before.pickle", "-o", "before.json")
        device_of(snapshot)["lifetime"]["allocated"] *= 2
        name = self.save(snapshot)
        for baseline in ("before.pickle", "before.json"):
            with self.subTest(baseline):
                text = self.prose(name, "--baseline", baseline)
                self.assertRegex(text, r"! Against the baseline[^!]* 5\.1 GiB to 10\.\d GiB")
                self.assertNotIn("! Against", self.prose("before.pickle", "--baseline", baseline))

    def test_the_sites_of_the_log_do_not_explain_uneven_ranks(self):
        self.write("rank0.pickle", pickle.dumps(load("training")))
        snapshot = load("wrapped")
        for factor in (1, 10):
            device_of(snapshot)["lifetime"]["allocated"] *= factor
            self.write("rank1.pickle", pickle.dumps(snapshot))
            text = self.prose(".") + self.prose("stats", ".")
            self.assertIn("Uneven ranks", text)
            self.assertNotRegex(text, "The largest (excess|saving)|From the peak of the median")

    def test_it_rules_out_an_oom_before_the_log(self):
        name = self.save(load("wrapped"))
        for command in (["oom"], ["report", "--format", "text"], ["check", "--no-oom"]):
            self.assertNotIn("earlier", self.prose(*command, name))

    def test_it_counts_an_oom_before_the_log(self):
        snapshot = load("wrapped")
        device_of(snapshot)["lifetime"]["ooms"] = 2
        name = self.save(snapshot)
        self.assertEqual(self.memviz("check", name, "--no-oom").status, 1)
        for command in ([], ["oom"], ["stats"], ["report", "--format", "markdown"]):
            text = self.prose(*command, name)
            self.assertIn("2 requests failed before the log begins", text)
            self.assertNotIn("No OOM", text)


class CategoryTest(RecordedTest):
    def categories_after_step(self, snapshot):
        moment = device_of(snapshot)["tensors"][1]["time_us"]
        event = sum(each["time_us"] <= moment for each in snapshot["device_traces"][0]) - 1
        rows = self.as_json(
            "top", self.save(snapshot), "--at", f"event:{event}", "--by", "category"
        )["rows"]
        return {row["site"]: row["bytes"] for row in rows}

    def without_stacks(self):
        snapshot = load("training")
        for event in snapshot["device_traces"][0]:
            event["frames"] = []
        snapshot["external_annotations"] = []
        return snapshot

    def test_they_need_no_stacks(self):
        found, truth = self.categories_after_step(self.without_stacks()), truth_of("training")
        for name in ("parameters", "gradients", "optimizer_state"):
            # The truth is of the tensors, whose blocks can be larger.
            self.assertGreaterEqual(found[name], truth[name])
            self.assertLess(found[name], truth[name] * 1.01)

    def test_they_overrule_what_is_inferred(self):
        snapshot = load("training")
        usual = self.categories_after_step(snapshot)
        for entry in device_of(snapshot)["tensors"]:
            entry["parameters"], entry["optimizer_state"] = (
                entry["optimizer_state"],
                entry["parameters"],
            )
        swapped = self.categories_after_step(snapshot)
        self.assertEqual(swapped["parameters"], usual["optimizer_state"])
        self.assertEqual(swapped["optimizer_state"], usual["parameters"])

    def test_the_note_says_which_are_not_inferred(self):
        result = self.memviz("top", self.save(load("training")), "--by", "category")
        self.assertIn("parameters, gradients and optimizer state were recorded", result.err)

    def test_a_list_whose_time_does_not_fit_the_log_is_not_used(self):
        snapshot = load("training")
        frees = [each for each in snapshot["device_traces"][0] if each["action"] == "alloc"]
        for entry in device_of(snapshot)["tensors"]:
            entry["time_us"] = frees[100]["time_us"]
        self.assertFalse(self.stats(snapshot)["recording"]["categories_recorded"])


class DeviceTest(RecordedTest):
    def test_memory_outside_the_allocator(self):
        snapshot = load("training")
        recorded = device_of(snapshot)
        reserved = sum(segment["total_size"] for segment in snapshot["segments"])
        self.assertEqual(
            self.stats(snapshot)["recording"]["outside_allocator"],
            recorded["total_memory"] - recorded["driver_free"] - reserved,
        )
        self.assertNotIn("Outside the allocator", self.prose(self.save(snapshot)))

        recorded["driver_free"] //= 2
        self.assertIn("Outside the allocator", self.prose(self.save(snapshot)))

    def test_the_capacity_needs_no_oom(self):
        snapshot = load("training")
        reserved = sum(segment["total_size"] for segment in snapshot["segments"])
        name = self.save(snapshot)
        whatif = self.as_json("whatif", name)
        self.assertEqual(
            whatif["capacity"], reserved + device_of(snapshot)["driver_free"] - 4 * MIB
        )
        self.assertTrue(whatif["exact"])
        self.assertIn("capacity 15.6 GiB", self.output("timeline", name, "--format", "svg"))

    def test_a_memory_fraction_is_named_as_the_cause(self):
        snapshot = load("oom_fraction")
        name = self.save(snapshot)
        self.assertIn("set_per_process_memory_fraction(0.5)", self.prose("oom", name))
        self.assertEqual(
            self.as_json("whatif", name)["capacity"], device_of(snapshot)["total_memory"] // 2
        )


class OomTest(RecordedTest):
    def with_request(self, size):
        snapshot = load("oom")
        failed = [each for each in snapshot["device_traces"][0] if each["action"] == "oom"]
        failed[-1]["size"] = size
        return snapshot

    def test_a_request_larger_than_the_device_is_called_so(self):
        snapshot = self.with_request(4 << 40)
        name = self.save(snapshot)
        for command in ([], ["oom"], ["check", "--no-oom"]):
            text = self.prose(*command, name)
            self.assertIn("the request alone was larger than the device", text)
            self.assertNotRegex(text, "truly full|must be saved|outside the allocator")
        self.assertEqual(self.as_json("oom", name)["ooms"][-1]["verdict"], "full")

        del snapshot["memviz"]
        self.assertIn("larger than all that the process could get", self.prose(self.save(snapshot)))

    def test_a_request_that_the_whole_device_could_hold_is_not(self):
        size = device_of(load("oom"))["total_memory"]
        text = self.prose(self.save(self.with_request(size)))
        self.assertIn("truly full", text)
        self.assertIn("was held outside the allocator: by the driver", text)

    def test_nothing_is_said_of_the_rest_of_a_device_that_has_none(self):
        snapshot = load("oom")
        oom = self.as_json("oom", self.save(snapshot))["ooms"][-1]
        self.assertIn("another process", " ".join(oom["remarks"]))

        device_of(snapshot)["total_memory"] = oom["reserved"] + oom["device_free"]
        self.assertNotIn("another process", self.prose("oom", self.save(snapshot)))

    def test_a_device_that_others_hold_is_the_first_cure(self):
        snapshot = load("oom")
        device_of(snapshot)["total_memory"] *= 5
        oom = self.as_json("oom", self.save(snapshot))["ooms"][-1]
        outside = device_of(snapshot)["total_memory"] - oom["reserved"] - oom["device_free"]
        self.assertEqual(
            oom["advice_details"][0], {"kind": "limit", "bytes": outside, "command": None}
        )

    def test_a_fraction_in_the_settings_is_of_the_recorded_size(self):
        snapshot = load("oom_fraction")
        snapshot["allocator_settings"]["PYTORCH_CUDA_ALLOC_CONF"] = (
            "per_process_memory_fraction:0.5"
        )
        page = self.output("report", self.save(snapshot), "--format", "html")
        self.assertRegex(page, rf'title="{8 << 30:,}[^"]*">capacity')


class FormTest(RecordedTest):
    def test_every_encoding_keeps_it(self):
        expected = self.stats(load("wrapped"))
        for name in ("s.json", "s.msgpack"):
            self.output("convert", "s.pickle", "-o", name)
            self.assertEqual(self.as_json("stats", name)["files"][0]["devices"][0], expected)

    def test_a_later_version_is_left_unused(self):
        snapshot = load("training")
        snapshot["memviz"]["version"] = 2
        self.assert_warned(self.memviz("stats", self.save(snapshot)), "a later memviz")
        self.assertNotIn("recording", self.stats(snapshot))

    def test_a_part_of_another_form_is_skipped(self):
        peak = truth_of("training")["peak"]
        for key in device_of(load("training")):
            for wrong in (None, -1, "text", [1, 2], [[]], {"a": 1}, 1e300, 1 << 70):
                snapshot = load("training")
                device_of(snapshot)[key] = wrong
                self.assertEqual(self.stats(snapshot)["peak"]["allocated"], peak, (key, wrong))
