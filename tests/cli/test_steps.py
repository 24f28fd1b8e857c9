"""Loops, steps, phases, annotations and labels, and the commands that show them."""

from __future__ import annotations

from itertools import groupby

from scripted_job import MIB, MODEL_BYTES, Job, ScriptedTest, Trainer, trained
from support import Picture

OPTIMIZERS = [
    {"state_copies": copies, "annotates": annotates}
    for copies in (0, 1, 2)
    for annotates in (True, False)
]


class Steps(ScriptedTest):
    def loops(self, job: Job | bytes) -> list[tuple[str, int]]:
        kinds = (step["kind"] + "?" * (not step["finished"]) for step in self.steps(job))
        return [(kind, len(list(group))) for kind, group in groupby(kinds)]

    def test_a_step_has_all_its_micro_batches_whatever_sign_the_optimizer_leaves(self):
        for options in OPTIMIZERS:
            job = Trainer(**options)
            for _ in range(4):
                job.step(micro_batches=3)
            self.assertEqual(self.loops(job), [("training", 4)], options)

    def test_without_any_sign_of_an_optimizer_each_backward_pass_is_a_step(self):
        job = Trainer()
        for _ in range(5):
            job.micro_batch()
        self.assertEqual(self.loops(job), [("training", 5)])

    def test_an_evaluation_after_each_epoch_is_one_more_loop(self):
        for options in OPTIMIZERS:
            job = Trainer(**options)
            for _ in range(2):
                for _ in range(5):
                    job.step()
                for _ in range(3):
                    job.free_at(32, job.evaluate())
            self.assertEqual(self.loops(job), [("training", 5), ("inference", 3)] * 2, options)
            self.assertEqual({step["loop"] for step in self.steps(job)}, {0, 1})

    def test_a_loop_in_every_training_step_is_part_of_it(self):
        job = Trainer()
        for _ in range(4):
            for _ in range(5):
                job.free_at(32, job.evaluate())
            job.step()
        self.assertEqual(self.loops(job), [("training", 4)])

    def test_optimizers_that_take_turns_make_one_step(self):
        job = Trainer()
        for _ in range(4):
            for line in (40, 50):
                job.zero_grad(line)
                job.free_at(line + 2, job.forward(line=line + 1))
                job.backward(line + 3)
                job.optimize(line + 4)
        self.assertEqual(self.loops(job), [("training", 4)])

    def test_layers_are_no_steps(self):
        for saves in (True, False):
            job = Trainer()
            job.forward(saves=saves)
            self.assertEqual(self.steps(job), [])

    def test_a_log_that_ends_within_a_step(self):
        job = trained(3)
        job.load()
        job.forward()
        self.assertEqual(self.loops(job), [("training", 3), ("training?", 1)])
        job.backward()
        self.assertEqual(self.loops(job), [("training", 3), ("training?", 1)])

    def test_what_follows_the_last_optimizer_step_begins_no_step(self):
        job = Trainer()
        for _ in range(3):
            job.step()
            job.free_at(19, job.forward(line=18, saves=False))
        self.assertEqual(self.loops(job), [("training", 3)])

    def test_steps_follow_each_other_wherever_the_log_begins(self):
        job = trained(5, annotates=False)
        length = len(job.events[0])
        for last in range(length // 2, length * 3 // 4, 7):
            steps = self.steps(job.dump(last))
            self.assertIn(len(steps), (3, 4), last)
            for before, after in zip(steps, steps[1:]):
                self.assertEqual(after["first_event"], before["last_event"] + 1, last)

    def test_figures_are_those_of_the_trace(self):
        job = Trainer()
        for batch in (8, 30, 4):
            job.step(batch)
        events = self.ask(job, "trace")["events"]
        rows = self.ask(job, "allocations", "--all")["rows"]
        for step in self.steps(job):
            own = [e["allocated"] for e in events[step["first_event"] : step["last_event"] + 1]]
            self.assertEqual((step["peak_allocated"], step["end_allocated"]), (max(own), own[-1]))
            peaks = {}
            for row in (row for row in rows if row["step"] == step["step"]):
                level = events[row["event"]]["allocated"]
                peaks[row["phase"]] = max(peaks.get(row["phase"], 0), level)
            self.assertEqual({p["phase"]: p["peak_allocated"] for p in step["phases"]}, peaks)
            self.assertEqual(list(peaks), ["data", "forward", "backward", "optimizer"])

    def test_people_get_both_ends_and_the_highest(self):
        job = Trainer()
        for step in range(40):
            job.step(50 if step == 17 else 8)
        lines = self.output("stats", stdin=job.dump()).partition("at its end\n")[2].splitlines()
        self.assertEqual([int(line.split()[0]) for line in lines[:7]], [0, 1, 2, 17, 37, 38, 39])
        self.assertIn("Step 17 is the highest. 33 more are left out", lines[8])


class Phases(ScriptedTest):
    def phases(self, job: Job) -> dict[str, set[str]]:
        found = {}
        for row in self.ask(job, "allocations", "--all")["rows"]:
            found.setdefault(":".join(row["site"].split(":")[:2]), set()).add(row["phase"])
        return found

    def test_by_names_and_by_places(self):
        for function in ("forward", "run"):
            job = Trainer(function=function)
            job.new_at(4, MIB)
            for _ in range(3):
                job.step()
                job.free_at(18, job.new_at(17, MIB))
            expected = {"model.py:5": "setup", "train.py:4": "setup", "train.py:10": "data"}
            expected |= {"model.py:10": "forward", "model.py:21": "forward"}
            expected |= {"train.py:14": "backward", "<non-python>": "backward"}
            expected |= {"train.py:16": "optimizer", "train.py:17": "other"}
            found = self.phases(job)
            self.assertEqual(
                {site: found[site] for site in expected}, {s: {p} for s, p in expected.items()}
            )

    def test_python_that_autograd_calls_is_in_the_backward_pass(self):
        job = trained(1)
        job.forward()
        with job.autograd_thread():
            job.new(MIB)
            job.free(job.saved.pop())
            with job.at("hooks.py", 7, "on_gradient"), job.at("model.py", 99, "forward"):
                job.new(MIB)
        self.assertEqual(self.phases(job)["model.py:99"], {"backward"})

    def test_no_stack_is_no_backward_pass_unless_it_frees_older_memory(self):
        job = Trainer()
        job.forward()
        job.free(job.new(MIB))
        self.assertEqual(self.phases(job)["<non-python>"], {None})

    def test_each_dimension_adds_up_in_every_view(self):
        job = trained(3)
        total = sum(tensor.size for tensor in job.live.values())
        self.assertEqual(
            self.by(job, "phase"),
            {
                "setup": MODEL_BYTES,
                "data": 8192,
                "backward": MODEL_BYTES,
                "optimizer": 2 * MODEL_BYTES,
            },
        )
        self.assertEqual(
            self.by(job, "step"),
            {"<none>": MODEL_BYTES, "step_0": 2 * MODEL_BYTES, "step_2": MODEL_BYTES + 8192},
        )
        for dimension in ("phase", "step", "annotation", "label"):
            roots = {}
            for line in self.output(
                "folded", "--group-by", dimension, stdin=job.dump()
            ).splitlines():
                name = line.partition(";")[0]
                roots[name] = roots.get(name, 0) + int(line.rpartition(" ")[2])
            self.assertEqual(roots, self.by(job, dimension))
            self.assertEqual(sum(roots.values()), total)
            self.assertTrue(self.ask(job, "timeline", "--by", dimension)["series"])

    def test_memory_older_than_the_log_has_no_step(self):
        job = Trainer(records=False)
        job.records = True
        job.step()
        self.assertEqual(self.by(job, "step")["<before-log>"], MODEL_BYTES)


def annotated() -> Job:
    job = Job()
    with job.line(1):
        job.new(1 * MIB)
        for size in (8, 32, 16):
            with job.annotation("rollout"):
                job.free(job.new(size * MIB))
                with job.annotation("score; all"):
                    job.new(2 * MIB)
                job.new(4 * MIB)
        with job.annotation("empty"):
            pass
    return job


class Annotations(ScriptedTest):
    def test_the_innermost_range_names_an_allocation(self):
        expected = {"<none>": MIB, "rollout": 12 * MIB, "score; all": 6 * MIB}
        self.assertEqual(self.by(annotated(), "annotation"), expected)

    def test_a_name_stays_text(self):
        data = annotated().dump()
        self.assertIn("score: all;", self.output("folded", "--group-by", "annotation", stdin=data))
        picture = Picture(self.output("memory", "--group-by", "annotation", stdin=data))
        self.assertIn("rollout", picture.names)

    def test_an_end_that_the_file_lacks(self):
        job = annotated()
        job.annotations = [job.annotations[3], job.annotations[8]]
        self.assertEqual(self.by(job, "annotation"), {"rollout": 13 * MIB, "<none>": 6 * MIB})

    def test_one_thread_annotates_all_its_devices(self):
        job = Job()
        with job.line(1), job.annotation("both"):
            for job.device in (0, 1):
                job.new(MIB)
        self.assertEqual(self.by(job, "annotation"), {"both": 2 * MIB})

    def test_labels_come_from_metadata_and_annotate_events(self):
        job = Job()
        with job.line(1):
            plain = job.new(MIB)
            job.label = "update"
            marked = job.new(2 * MIB)
            job.new(4 * MIB)
            job.log("annotate", marked, user_metadata="saved")
            job.free(plain)
        rows = self.ask(job, "allocations", "--all")["rows"]
        self.assertEqual([row["label"] for row in rows], [None, "update, saved", "update"])
        self.assertEqual(self.by(job, "label"), {"update": 4 * MIB, "update, saved": 2 * MIB})


class Moments(ScriptedTest):
    def total(self, job: Job, moment: str) -> int:
        return self.ask(job, "top", "--at", moment)["total"]

    def test_a_step_is_its_peak_and_as_a_range_all_its_events(self):
        job = Trainer()
        for batch in (8, 30, 12):
            job.step(batch)
        for step in self.steps(job):
            name = f"step:{step['step']}"
            self.assertEqual(self.total(job, name), step["peak_allocated"])
            events = self.ask(job, "trace", "--from", name, "--to", name)["events"]
            self.assertEqual(
                (events[0]["event"], events[-1]["event"]), (step["first_event"], step["last_event"])
            )
        self.assertIn("at the peak of step 1 (event", self.say(job, "top", "--at", "step:1"))

    def test_an_annotation_is_the_peak_of_all_its_ranges(self):
        self.assertEqual(self.total(annotated(), "annotation:rollout"), 39 * MIB)
        self.assertEqual(self.total(annotated(), "annotation:score"), 15 * MIB)
        self.assertEqual(self.total(annotated(), "annotation:empty"), 19 * MIB)

    def test_a_time_needs_a_prefix_or_a_unit(self):
        job = trained(2)
        self.assertEqual(self.total(job, "50ms"), self.total(job, "time:0.05"))
        self.assert_refused(self.memviz("top", "--at", "50", stdin=job.dump()), "step:N")

    def test_a_moment_that_is_not_there_says_what_is(self):
        for job, moment, phrase in (
            (trained(3), "step:3", "its steps are 0 to 2"),
            (annotated(), "annotation:update", "it has 'rollout', 'score; all', 'empty'"),
            (trained(0), "step:0", "shows no steps"),
            (trained(0), "annotation:x", "record_function"),
        ):
            self.assert_refused(self.memviz("top", "--at", moment, stdin=job.dump()), phrase)

    def test_to_end_lists_the_whole_log(self):
        job = trained(2)
        self.assertEqual(
            self.ask(job, "allocations", "--to", "end"), self.ask(job, "allocations", "--all")
        )


class FreeStacks(ScriptedTest):
    def test_frees_that_repeat_their_allocations_stacks_say_nothing(self):
        job = trained(3)
        for line in range(60, 65):
            job.free_at(70, job.new_at(line, MIB))
        made = {}
        for event in job.events[0]:
            event["frames"] = made.setdefault(event["addr"], event["frames"])
        listed = self.ask(job, "allocations", "--all")
        self.assertEqual({row["freed_site"] for row in listed["rows"]}, {None})
        self.assertIn('context="all"', listed["note"])
        self.assertEqual(self.by(job, "category"), self.by(trained(3), "category"))
