"""`leaks`: steady jobs have none, a planted one is found, and what is only freed late is apart."""

from __future__ import annotations

import pickle
import random
from collections.abc import Callable, Iterator

from scripted_job import MIB, MODEL_BYTES, Job, ScriptedTest, Tensor, Trainer, trained
from support import Record

LEAK = "train.py:18:<module>"
OUTPUT = "model.py:21:forward"
OUTPUT_BYTES = 7 * MIB
AfterStep = Callable[[Trainer, int], None]


def varied(count: int, seed: int) -> list[int]:
    return random.Random(seed).choices(range(2, 60), k=count)


def looped(
    batches: list[int], after_step: AfterStep | None = None, micro_batches: int = 1
) -> Trainer:
    job = Trainer()
    for step, batch in enumerate(batches):
        job.step(batch, micro_batches)
        if after_step:
            after_step(job, step)
    return job


def keep(size: int, every: int = 1, until: int = 1000) -> AfterStep:
    return lambda job, step: step % every == 0 and step < until and job.new_at(18, size)


def replace(size_at: Callable[[int], int], queue: int = 1) -> AfterStep:
    held: list[Tensor] = []

    def after_step(job: Trainer, step: int) -> None:
        held.append(job.new_at(18, size_at(step)))
        job.free_at(18, held.pop(0) if len(held) > queue else None)

    return after_step


def evaluated(batches: list[int], job: Trainer | None = None, keeps: bool = False) -> Trainer:
    job, output = job or Trainer(), None
    for batch in batches:
        old, output = output, job.evaluate(batch)
        job.free_at(31, None if keeps else old)
    return job


class CutLogs(ScriptedTest):
    def test_a_part_of_a_step_does_not_make_the_third(self):
        job = Trainer()
        for _ in range(5):
            before = len(job.events[0])
            job.step()
        step = len(job.events[0]) - before
        for events, is_conclusive in (2 * step + step // 3, False), (3 * step, True):
            self.assertEqual(self.ask(job.dump(events), "leaks")["conclusive"], is_conclusive)


class LeaksTest(ScriptedTest):
    def reports(self, job: Job, last: int | None = None) -> Iterator[tuple[str, Record]]:
        """The report with all clues to where steps begin, with fewer, and with none."""
        document = pickle.loads(job.dump(last))
        yield "annotated", self.ask(pickle.dumps(document), "leaks")
        del document["external_annotations"]
        yield "no annotations", self.ask(pickle.dumps(document), "leaks")
        for event in (event for log in document["device_traces"] for event in log):
            del event["time_us"]
        yield "no times", self.ask(pickle.dumps(document), "leaks")


class Steady(LeaksTest):
    def check(self, job: Job, last: int | None = None, conclusive: bool = True) -> None:
        for clues, report in self.reports(job, last):
            self.assertEqual([suspect["site"] for suspect in report["suspects"]], [], (clues, last))
            self.assertEqual(
                (report["conclusive"], report["garbage"]), (conclusive, []), (clues, last)
            )

    def test_any_moment_of_the_dump(self):
        job = trained(3)
        for part in (job.zero_grad, job.load, job.forward, job.backward, job.optimize):
            self.check(job)
            part()

    def test_wrapped_logs(self):
        job = looped(varied(8, 1))
        for last in range(450, 600, 13):
            self.check(job, last)

    def test_outputs_of_batches_that_vary_or_are_sorted_by_length(self):
        for batches in (
            *(varied(6, seed) for seed in range(6)),
            sorted(varied(12, 1)),
            range(2, 20, 2),
        ):
            self.check(evaluated(batches))
            self.check(looped(batches, replace(lambda step, batches=batches: batches[step] * MIB)))

    def test_a_queue_that_has_filled_up(self):
        self.check(looped([8] * 12, replace(lambda step: MIB, queue=3)))
        self.check(looped(varied(16, 2), replace(lambda step: MIB, queue=4)), last=1100)

    def test_a_full_queue_that_is_longer_than_a_wrapped_log(self):
        for size_at in (lambda step: 3 * MIB, lambda step: (5 + step % 3) * MIB):
            job = looped([8] * 24, replace(size_at, queue=10))
            for last in range(450, 1500, 70):
                self.check(job, last)

    def test_warming_up(self):
        self.check(looped([8] * 14, keep(MIB, until=5)))

    def test_gradient_accumulation(self):
        for steps in (1, 2, 4):
            self.check(looped([8] * steps, micro_batches=4))

    def test_results_of_a_loop_that_came_before_the_training(self):
        job = evaluated([8] * 6, keeps=True)
        for _ in range(4):
            job.step()
        self.check(job)

    def test_a_loop_over_the_weights_after_the_training(self):
        job = trained(4)
        for weight in job.weights:
            scaled = job.new_at(40, weight.size)
            job.new_at(41, weight.size // 4)
            job.free_at(41, scaled)
        self.check(job)

    def test_two_steps_are_too_short_to_tell(self):
        self.check(looped([8] * 2, keep(MIB)), conclusive=False)

    def test_layers_are_not_taken_for_steps(self):
        job = Trainer()
        job.forward()
        self.check(job, conclusive=False)

    def test_nor_are_the_rounds_of_a_loop_that_is_the_whole_forward_pass(self):
        job = Job()
        for _ in range(8):
            with job.line(1), job.at("net.py", 5, "forward"), job.at("linear.py", 2, "forward"):
                product = job.new(4 * MIB)
            with job.line(1), job.at("net.py", 6, "forward"):
                job.new(4 * MIB)
                job.free(product)
        self.check(job, conclusive=False)


class Planted(LeaksTest):
    def check(self, job: Job, growth: float, site: str = LEAK, last: int | None = None) -> None:
        sizes = [
            t.size for t in job.live.values() if t.frames and f":{t.frames[-1]['line']}:" in site
        ]
        for clues, report in self.reports(job, last):
            found = [(s["site"], s["bytes"], s["count"]) for s in report["suspects"]]
            self.assertEqual(found, [(site, sum(sizes), len(sizes))], clues)
            (suspect,) = report["suspects"]
            self.assertAlmostEqual(suspect["growth_per_step"], growth, delta=growth / 4, msg=clues)
            self.assertEqual(suspect["stack"][0], site)
            self.assertEqual(suspect["growth_per_second"] is None, clues == "no times")
            self.assertNotIn(site, [stale["site"] for stale in report["stale"]])

    def test_three_steps_are_enough(self):
        self.check(looped([8] * 3, keep(40 * MIB)), 40 * MIB)

    def test_any_moment_of_the_dump(self):
        job = looped([8] * 5, keep(MIB))
        for part in (job.zero_grad, job.load, job.forward, job.backward):
            part()
            self.check(job, MIB)

    def test_a_few_kilobytes_a_step_under_much_churn_in_a_wrapped_log(self):
        self.check(looped(varied(14, 3), keep(40_960)), 40_960, last=600)

    def test_a_leak_every_fourth_step(self):
        for steps in (16, 19):
            self.check(looped([8] * steps, keep(4 * MIB, every=4)), MIB)

    def test_a_tensor_regrown_just_after_the_optimizer_step(self):
        for batches in ([8] * 5, varied(10, 4), sorted(varied(10, 5))):
            self.check(looped(batches, replace(lambda step: (step + 1) * MIB)), MIB)

    def test_a_tensor_regrown_by_a_line_that_first_makes_a_temporary(self):
        job, held = Trainer(), None
        for step in range(6):
            job.micro_batch()
            job.free_at(18, job.new_at(18, 512))
            old, held = held, job.new_at(18, (step + 1) * MIB)
            job.free_at(18, old)
            job.optimize(line=19)
        self.check(job, MIB)

    def test_under_gradient_accumulation(self):
        self.check(looped([8] * 4, keep(MIB), micro_batches=4), MIB)

    def test_micro_batches_stand_in_for_too_few_steps(self):
        job = Trainer()
        for _ in range(6):
            job.micro_batch()
            job.new_at(18, MIB)
        job.optimize()
        self.check(job, MIB)

    def test_beside_a_full_queue_in_a_wrapped_log(self):
        job, queue = Trainer(), []
        for _ in range(24):
            job.step()
            job.new_at(18, MIB)
            queue.append(job.new_at(19, 3 * MIB))
            job.free_at(19, queue.pop(0) if len(queue) > 10 else None)
        for clues, report in self.reports(job, last=800):
            self.assertEqual([suspect["site"] for suspect in report["suspects"]], [LEAK], clues)

    def test_in_a_short_loop_after_a_long_one(self):
        self.check(evaluated([8] * 4, trained(40), keeps=True), OUTPUT_BYTES, OUTPUT)

    def test_in_the_training_that_an_evaluation_follows(self):
        self.check(evaluated([8] * 30, looped([8] * 5, keep(MIB))), MIB)

    def test_in_a_loop_without_a_model(self):
        job = Job()
        for _ in range(5):
            with job.line(17):
                job.free(job.new(MIB))
            with job.line(18):
                job.new(2 * MIB)
        self.check(job, 2 * MIB)

    def test_the_larger_of_two_leaks_comes_first(self):
        job = looped([8] * 5, lambda job, step: (job.new_at(18, MIB), job.new_at(19, 2 * MIB)))
        sites = [suspect["site"] for suspect in self.ask(job, "leaks")["suspects"]]
        self.assertEqual(sites, ["train.py:19:<module>", LEAK])

    def test_a_finding_names_its_device(self):
        def on_second_device(job: Trainer, step: int) -> None:
            job.device = 1
            job.new_at(18, MIB)
            job.device = 0

        job = looped([8] * 5, on_second_device)
        self.assertEqual([s["device"] for s in self.ask(job, "leaks")["suspects"]], [1])
        for args in (("leaks",), ("report", "--format", "markdown")):
            self.assertRegex(self.say(job, *args), r"keeps growing[^|]{0,30} on device 1")


class Garbage(LeaksTest):
    def piled(self, function: str = "") -> Trainer:
        pile: list[Tensor] = []

        def after_step(job: Trainer, step: int) -> None:
            pile.append(job.new_at(18, 10 * MIB))
            if len(pile) == 5:
                with job.line(19), job.at("/usr/src/python/gc.c", 1, function or "list_clear"):
                    job.free(*pile)
                pile.clear()

        return looped([8] * 14, after_step)

    def test_it_is_apart_from_the_suspects(self):
        report = self.ask(self.piled(), "leaks")
        (found,) = report["garbage"]
        self.assertEqual(report["suspects"], [])
        self.assertEqual(
            [found[key] for key in ("site", "freed_site", "bytes", "steps", "by_collector")],
            [LEAK, "train.py:19:<module>", 50 * MIB, 5, None],
        )
        self.assertEqual(self.memviz("check", "--no-leaks", stdin=self.piled().dump()).status, 0)
        self.assertIn("Unless your code clears it", self.say(self.piled(), "leaks"))
        self.assertIn("Freed late", self.say(self.piled(), "report", "--format", "markdown"))

    def test_cpp_frames_make_it_certain(self):
        job = self.piled("gc_collect_main")
        self.assertIs(self.ask(job, "leaks")["garbage"][0]["by_collector"], True)
        self.assertIn("It is in a reference cycle", self.say(job, "leaks"))

    def test_the_results_of_a_loop_are_none(self):
        job = Trainer()
        for _ in range(3):
            for _ in range(4):
                job.step()
            job.free_at(35, *[job.evaluate() for _ in range(5)])
        self.assertEqual(self.ask(job, "leaks")["garbage"], [])


class Stale(LeaksTest):
    def peak(self, job: Job) -> int:
        return self.ask(job, "top", "--at", "peak")["total"]

    def test_the_saving_is_what_the_job_with_a_del_shows(self):
        for batches in ([8] * 4, [40, 30, 8, 38], [8, 50, 8]):
            deleting = Trainer()
            for batch in batches:
                deleting.free_at(32, deleting.evaluate(batch))
            (found,) = self.ask(evaluated(batches), "leaks")["stale"]
            saving = self.peak(evaluated(batches)) - self.peak(deleting)
            self.assertEqual((found["site"], found["saving"]), (OUTPUT, saving), batches)
            self.assertEqual(self.ask(deleting, "leaks")["stale"], [])

    def test_gradients_that_are_zeroed_after_the_forward_pass(self):
        job = Trainer(state_copies=0)
        for _ in range(3):
            job.load()
            job.free_at(13, job.forward(100))
            job.zero_grad(13)
            job.backward()
            job.optimize()
        self.assertEqual([s["saving"] for s in self.ask(job, "leaks")["stale"]], [MODEL_BYTES])
        self.assertIn("Calling zero_grad() right after", self.say(job, "leaks"))
        self.assertIn("Stale tensors", self.say(job, "report", "--format", "markdown"))

    def test_a_job_that_dies_in_its_second_step(self):
        job = evaluated([8])
        job.load(line=30)
        with job.line(31):
            with job.at("model.py", 20, "forward"):
                job.new(20 * MIB)
            with job.at("model.py", 21, "forward"):
                job.run_out(OUTPUT_BYTES)
        self.assertEqual([s["bytes"] for s in self.ask(job, "leaks")["stale"]], [OUTPUT_BYTES])


class Ages(LeaksTest):
    def setUp(self):
        super().setUp()
        self.job = looped([8] * 8, keep(MIB))
        events = self.job.events[0]
        self.duration = (events[-1]["time_us"] - events[0]["time_us"]) / 1e6
        born = {e["addr"]: e["time_us"] for e in events if e["action"] == "alloc"}
        self.ages = [
            (tensor, (events[-1]["time_us"] - born[tensor.address]) / 1e6)
            for tensor in self.job.live.values()
        ]

    def test_age_and_growth_per_second_of_a_leak(self):
        (suspect,) = self.ask(self.job, "leaks")["suspects"]
        oldest = max(age for tensor, age in self.ages if tensor.size == MIB)
        self.assertAlmostEqual(suspect["oldest_age_seconds"], oldest, places=3)
        rate = suspect["bytes"] / self.duration
        self.assertAlmostEqual(suspect["growth_per_second"], rate, delta=rate / 4)

    def test_older_than_lists_what_has_lived_that_long(self):
        for share in (0.3, 0.95, 2):
            limit = round(share * self.duration, 4)
            suspects = self.ask(self.job, "leaks", "--older-than", f"{limit}s")["suspects"]
            old = [tensor.size for tensor, age in self.ages if age >= limit]
            self.assertEqual(sum(s["bytes"] for s in suspects), sum(old), share)
            self.assertEqual(sum(s["count"] for s in suspects), len(old), share)

    def test_older_than_needs_times(self):
        for event in self.job.events[0]:
            del event["time_us"]
        self.assert_refused(self.memviz("leaks", "--older-than", "30s", stdin=self.job.dump()))
