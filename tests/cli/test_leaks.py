"""`leaks`: steady training has none, and a planted one is found."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from edits import edited, no_annotations, no_times
from simulated import ALLOCATED, GIB, MIB, Options, ReportTest, run_of, site_of, sum_by
from support import Record

STEADY = Options(layers=2, width=512, vocabulary=8000, steps=8)
LEAK_SITE = "metrics.py:38:record_step"
DUMP_MOMENTS = ("end", "forward", "backward", "optimizer")


class LeaksTest(ReportTest):
    def reports(self, options: Options) -> Iterator[tuple[str, Record]]:
        """The report with all clues to where steps begin, with fewer, and with none."""
        data = run_of(options).data
        yield "annotated", self.report(data, "leaks")
        yield "no annotations", self.report(edited(data, no_annotations), "leaks")
        yield "no times", self.report(edited(data, no_times), "leaks")


class Steady(LeaksTest):
    def check(self, **changes: object) -> None:
        for clues, report in self.reports(replace(STEADY, **changes)):
            with self.subTest(clues, **changes):
                self.assertEqual([suspect["site"] for suspect in report["suspects"]], [])
                self.assertEqual({device["conclusive"] for device in report["devices"]}, {True})

    def test_any_moment_of_the_dump(self):
        for moment in DUMP_MOMENTS:
            self.check(dump_at=moment, steps=5)

    def test_three_steps(self):
        self.check(steps=3)

    def test_wrapped_logs(self):
        for seed, moment in enumerate(DUMP_MOMENTS):
            self.check(seed=seed, dump_at=moment, max_entries=2300 + 130 * seed)

    def test_recording_that_starts_late(self):
        self.check(record_from_step=1, steps=4)
        self.check(record_from_step=3)

    def test_cpp_stacks(self):
        self.check(stacks="all", layers=1, steps=5, dump_at="backward")
        self.check(stacks="all", layers=1, max_entries=1500, dump_at="optimizer")

    def test_batches_that_vary_widely(self):
        for seed, moment in enumerate(DUMP_MOMENTS):
            self.check(seed=seed, length_spread=90, dump_at=moment, steps=5)

    def test_a_queue_that_has_filled_up(self):
        self.check(queue=3, steps=12, layers=1)
        self.check(queue=4, steps=16, layers=1, max_entries=2500, length_spread=60)

    def test_gradient_accumulation(self):
        for steps in (12, 14):
            self.check(accumulate=4, steps=steps, layers=1)
        self.check(accumulate=2, steps=9, layers=1, stacks="all", dump_at="backward")

    def test_outputs_kept_until_the_next_step(self):
        for seed in range(5):
            self.check(seed=seed, keep_outputs=True, layers=1, steps=4 + seed, length_spread=50)

    def test_kept_outputs_of_batches_that_happen_to_grow(self):
        self.check(seed=8, keep_outputs=True, layers=1, steps=5)

    def test_several_devices_with_pools_and_host_memory(self):
        self.check(devices=2, private_pool=True, layers=1, steps=5, expandable=True)
        report = self.report(run_of(replace(STEADY, host=True, layers=1)).data, "leaks")
        self.assertEqual(report["suspects"], [])

    def test_one_step_is_too_short_to_tell(self):
        for changes in ({"steps": 1}, {"steps": 4, "record_from_step": 4}, {"max_entries": 400}):
            for clues, report in self.reports(replace(STEADY, leak=MIB, **changes)):
                with self.subTest(clues, **changes):
                    self.assertEqual(report["suspects"], [])
                    self.assertIs(report["devices"][0]["conclusive"], False)

    def test_layers_are_not_taken_for_steps(self):
        for moment in DUMP_MOMENTS:
            for clues, report in self.reports(replace(STEADY, layers=6, steps=2, dump_at=moment)):
                with self.subTest(clues, dump_at=moment):
                    self.assertEqual([suspect["site"] for suspect in report["suspects"]], [])
                    self.assertLessEqual(report["devices"][0]["steps"] or 0, 2)


class Planted(LeaksTest):
    def check(self, growth: float, **changes: object) -> None:
        options = replace(STEADY, **changes)
        blocks = [b for b in run_of(options).devices[0].final if site_of(b.frames) == LEAK_SITE]
        expected = (LEAK_SITE, sum(block.size for block in blocks), len(blocks))
        for clues, report in self.reports(options):
            with self.subTest(clues, **changes):
                found = [(s["site"], s["bytes"], s["count"]) for s in report["suspects"]]
                self.assertEqual(found, [expected])
                (suspect,) = report["suspects"]
                self.assert_between(0.7 * growth, suspect["growth_per_step"], 1.4 * growth)
                self.assertIn("train_step", str(suspect["stack"]))
                self.assertEqual(suspect["growth_per_second"] is None, clues == "no times")

    def test_three_steps_are_enough(self):
        self.check(40 * MIB, leak=40 * MIB, steps=3)
        self.check(40 * MIB, leak=40 * MIB, steps=3, record_from_step=1)

    def test_any_moment_of_the_dump(self):
        for moment in DUMP_MOMENTS:
            self.check(8 * MIB, leak=8 * MIB, steps=6, dump_at=moment)

    def test_cpp_stacks(self):
        self.check(MIB, leak=MIB, steps=5, layers=1, stacks="all")

    def test_40_kb_a_step_under_gigabytes_of_churn_in_a_wrapped_log(self):
        changes = {"leak": 40_000, "steps": 14, "max_entries": 4000, "batch": 32}
        self.assertGreater(run_of(replace(STEADY, **changes)).devices[0].missed, 2000)
        peak = run_of(replace(STEADY, **changes)).devices[0].truth["peak"]["allocated"]
        self.assertGreater(peak, 2 * GIB)
        self.check(40_000, **changes)

    def test_one_tensor_regrown_by_cat(self):
        self.check(3 * MIB, leak=3 * MIB, leak_by_cat=True)
        self.check(40_000, leak=40_000, leak_by_cat=True, steps=12, max_entries=3000)

    def test_a_leak_every_fourth_step(self):
        for steps in (16, 19):
            self.check(MIB, leak=4 * MIB, leak_every=4, steps=steps, layers=1)

    def test_a_small_leak_beside_larger_memory_that_is_bounded(self):
        self.check(40_000, leak=40_000, steps=12, layers=1, queue=3, keep_outputs=True)

    def test_a_leak_under_gradient_accumulation(self):
        self.check(MIB, leak=MIB, steps=14, layers=1, accumulate=4)

    def test_the_larger_of_two_leaks_comes_first(self):
        options = replace(STEADY, leak=40_000, queue=1000, layers=1)
        for clues, report in self.reports(options):
            sites = [suspect["site"] for suspect in report["suspects"]]
            self.assertEqual(sites, ["memory_bank.py:24:push", LEAK_SITE], clues)

    def test_each_device_is_judged(self):
        run = run_of(replace(STEADY, leak=MIB, devices=2, layers=1, steps=6))
        report = self.report(run.data, "leaks")
        found = sorted((s["device"], s["site"], s["bytes"]) for s in report["suspects"])
        self.assertEqual(found, [(0, LEAK_SITE, 6 * MIB), (1, LEAK_SITE, 6 * MIB)])
        for device in report["devices"]:
            self.assert_between(5, device["steps"], 6)


class Ages(ReportTest):
    def setUp(self):
        super().setUp()
        (self.device,) = run_of(replace(STEADY, leak=MIB, dump_at="forward")).devices
        times = [event["time_us"] for event in self.device.events]
        self.duration = (times[-1] - times[0]) / 1e6
        self.ages = [
            (block, (times[-1] - times[block.born]) / 1e6)
            for block in self.device.final
            if block.state == ALLOCATED
        ]

    def test_age_and_growth_per_second_of_a_leak(self):
        (suspect,) = self.report(self.device.run.data, "leaks")["suspects"]
        oldest = max(age for block, age in self.ages if site_of(block.frames) == LEAK_SITE)
        self.assertAlmostEqual(suspect["oldest_age_seconds"], oldest, places=3)
        rate = suspect["bytes"] / self.duration
        self.assert_between(0.7 * rate, suspect["growth_per_second"], 1.4 * rate)

    def test_older_than_lists_what_has_lived_that_long(self):
        for share in (0.3, 0.95, 2):
            limit = round(share * self.duration, 4)
            report = self.report(self.device.run.data, "leaks", "--older-than", f"{limit}s")
            expected = sum_by((site_of(b.frames), b.size) for b, age in self.ages if age >= limit)
            self.assertEqual({s["site"]: s["bytes"] for s in report["suspects"]}, expected, share)

    def test_older_than_needs_times(self):
        data = edited(self.device.run.data, no_times)
        self.assert_refused(self.memviz("leaks", "--older-than", "30s", stdin=data))
