"""Categories: each kind of evidence, and what stays unknown. test_recordings.py has real jobs."""

from __future__ import annotations

import json
import pickle

from scripted_job import MIB, MODEL_BYTES, TORCH, WEIGHT_SIZES, Job, ScriptedTest, Trainer, trained
from support import block, frame, segment, snapshot

WORKSPACE = 8_519_680


class CategoryTest(ScriptedTest):
    def categories(self, job: Job | bytes, *args: object) -> dict[str, int]:
        return self.by(job, "category", *args)

    def copies(self, job: Job | bytes, *args: object) -> dict[str, float]:
        """In models, and without the inputs."""
        found = self.categories(job, *args)
        return {name: size / MODEL_BYTES for name, size in found.items() if name != "inputs"}

    def category_at(self, job: Job, site: str) -> set[str]:
        rows = self.ask(job, "allocations", "--all")["rows"]
        return {row["category"] for row in rows if row["site"].startswith(site)}


def recorded_after(steps: int, *, zeroes: bool = True, others: int = 0, **options) -> Trainer:
    """`others` is a number of further models of the same shape."""
    job = Trainer(records=False, **options)
    for size in WEIGHT_SIZES * others:
        job.new(size)
    for step in range(steps + 2):
        job.records = step >= steps
        job.step(zeroes=zeroes)
    return job


class BySizes(CategoryTest):
    def test_wherever_the_recording_begins(self):
        for steps in (0, 1):
            for state in (0, 1, 2, 3):
                expected = {"parameters": 1, "gradients": 1} | (
                    {"optimizer_state": state} if state else {}
                )
                found = self.copies(recorded_after(steps, state_copies=state))
                self.assertEqual(found, expected, (steps, state))

    def test_gradients_that_are_older_than_the_recording(self):
        job = recorded_after(1)
        self.assertEqual(self.copies(job, "--at", "start"), self.copies(job))
        for state in (1, 2):
            self.assertEqual(
                self.copies(recorded_after(1, zeroes=False, state_copies=state)),
                {"parameters": 1, "gradients": 1, "optimizer_state": state},
            )

    def test_another_model_stays_unknown(self):
        self.assertEqual(
            self.copies(recorded_after(0, others=1)),
            {"parameters": 1, "gradients": 1, "optimizer_state": 2, "unknown": 1},
        )
        self.assertEqual(
            self.copies(recorded_after(1, others=2)),
            {"parameters": 1, "gradients": 1, "unknown": 4},
        )

    def test_without_a_backward_pass_old_memory_stays_unknown(self):
        job = Trainer(records=False)
        job.records = True
        for _ in range(3):
            job.free_at(32, job.evaluate())
        self.assertEqual(self.copies(job), {"unknown": 1})

    def test_an_optimizer_that_replaces_its_state_and_the_parameters(self):
        job = Trainer(records=False)
        state = [job.new(size) for size in WEIGHT_SIZES]
        job.records = True
        for _ in range(2):
            job.zero_grad()
            job.micro_batch()
            with job.line(16), job.at("my_optimizer.py", 7, "step"):
                for tensors in (state, job.weights):
                    for index, old in enumerate(tensors):
                        tensors[index] = job.new(old.size)
                        job.free(old)
        self.assertEqual(self.copies(job, "--at", "start"), {"parameters": 1, "optimizer_state": 1})
        self.assertEqual(self.copies(job), {"parameters": 1, "gradients": 1, "optimizer_state": 1})

    def test_a_dump_within_the_backward_pass(self):
        job = Trainer()
        job.forward()
        with job.autograd_thread():
            job.new(WEIGHT_SIZES[0])
            job.free(job.saved.pop())
            job.new(17 * MIB)
        found = self.categories(job)
        self.assertEqual((found["gradients"], found["temporaries"]), (WEIGHT_SIZES[0], 17 * MIB))


class ByPlaces(CategoryTest):
    def test_saved_activations_need_no_function_named_forward(self):
        self.assertEqual(
            self.category_at(trained(3, function="run"), "model.py:10:"), {"activations"}
        )

    def test_what_the_loop_makes_before_its_forward_pass_is_input(self):
        self.assertEqual(self.category_at(trained(3), "train.py:10:"), {"inputs"})

    def test_weights_that_are_moved_in_the_forward_pass(self):
        job = Job()
        with job.line(1), job.at("model.py", 4, "forward"):
            with job.at(TORCH + "nn/modules/module.py", 990, "_apply"):
                job.new(8 * MIB)
            job.new(MIB)
        self.assertEqual(self.categories(job), {"parameters": 8 * MIB, "activations": MIB})

    def test_weights_that_are_converted_as_soon_as_they_are_made(self):
        job = Job()
        with job.line(1), job.at("model.py", 4, "__init__"):
            weight, scratch = job.new(8 * MIB), job.new(MIB)
        with job.line(2), job.at(TORCH + "nn/modules/module.py", 990, "_apply"):
            job.new(4 * MIB)
            job.free(weight)
        with job.line(3):
            job.free(scratch)
        self.assertEqual(
            self.by(job, "category", "--at", "peak"), {"parameters": 12 * MIB, "temporaries": MIB}
        )

    def test_workspaces_are_kept_once_and_leaks_again_and_again(self):
        for size, steps, expected in (
            (WORKSPACE, (0,), "other"),
            (32 * MIB, (0,), "other"),
            (32 * MIB, (0, 1, 2), "activations"),
            (32 * MIB, (2,), "activations"),
        ):
            job = Trainer()
            for step in range(3):
                job.load()
                with job.line(12), job.at("model.py", 19, "forward"):
                    job.free(job.new(MIB))
                    if step in steps:
                        job.new(size)
                job.step()
            rows = self.ask(job, "allocations", "--min-size", WORKSPACE, "--focus", ":19:")["rows"]
            self.assertEqual([row["category"] for row in rows], [expected] * len(steps), size)

    def regrown(self, count: int) -> Trainer:
        job, old = Trainer(), []
        for length in range(10, 15):
            job.load()
            with job.line(12), job.at("model.py", 30, "forward"), job.at("model.py", 40, "append"):
                new = [job.new(length * MIB) for _ in range(count)]
                job.free(*old)
                old = new
        return job

    def test_keys_and_values_that_grow_by_a_token(self):
        self.assertEqual(self.category_at(self.regrown(2), "model.py:40:"), {"kv_cache"})
        self.assertEqual(self.ask(self.regrown(2), "leaks")["suspects"], [])

    def test_one_tensor_that_grows_is_no_kv_cache(self):
        self.assertEqual(self.category_at(self.regrown(1), "model.py:40:"), {"activations"})


class ByNames(CategoryTest):
    def test_known_functions(self):
        for name, *inner in (
            (
                "communication",
                frame(TORCH + "distributed/distributed_c10d.py", 3, "all_gather_object"),
            ),
            (
                "communication",
                frame("??", 0, "c10d::Reducer::initialize_buckets(std::vector<long>)"),
            ),
            ("kv_cache", frame("/app/worker.py", 3, "_allocate_kv_cache")),
            (
                "kv_cache",
                frame("/app/net.py", 3, "forward"),
                frame("/app/cache_utils.py", 3, "update"),
            ),
            (
                "activations",
                frame("/app/worker.py", 3, "init_kv_caches"),
                frame("/app/net.py", 3, "forward"),
            ),
            ("parameters", frame("/home/adam/net.py", 3, "__init__")),
            ("optimizer_state", frame(TORCH + "optim/adagrad.py", 3, "__init__")),
        ):
            document = snapshot(segment(block(1024, frame("/app/train.py", 9, "main"), *inner)))
            self.assertEqual(self.categories(pickle.dumps(document)), {name: 1024}, inner)

    def test_every_view_gives_the_same_figures(self):
        job = trained(3)
        rows = self.ask(job, "stats")["files"][0]["devices"][0]["categories"]
        for moment in ("end", "peak"):
            expected = {row["category"]: row[moment] for row in rows if row[moment]}
            self.assertEqual(self.categories(job, "--at", moment), expected)
            roots = dict.fromkeys(expected, 0)
            args = ("folded", "--group-by", "category", "--at", moment)
            for line in self.output(*args, stdin=job.dump()).splitlines():
                roots[line.partition(";")[0]] += int(line.rpartition(" ")[2])
            self.assertEqual(roots, expected)


class Given(CategoryTest):
    def test_a_category_in_the_file_outranks_the_stack(self):
        names = {
            "parameter": "parameters",
            "gradient": "gradients",
            "optimizer_state": "optimizer_state",
            "activation": "activations",
            "temporary": "temporaries",
            "input": "inputs",
        }
        adam = frame("/venv/lib/python3.10/site-packages/torch/optim/adam.py", 177, "_init_group")
        blocks = [block(512 << index, adam) for index in range(len(names))]
        events, address = [], 4096
        for name, each in zip(names, blocks):
            event = {"action": "alloc", "addr": address, "size": each["size"], "stream": 0}
            events.append({**event, "frames": each["frames"], "category": name})
            address += each["size"]
        document = snapshot(segment(*blocks), device_traces=[events])
        expected = {name: each["size"] for name, each in zip(names.values(), blocks)}
        for moment in ("end", "peak"):
            self.assertEqual(self.categories(pickle.dumps(document), "--at", moment), expected)

    def test_no_stack_is_unknown(self):
        self.assertEqual(
            self.categories(pickle.dumps(snapshot(segment(block(1024))))), {"unknown": 1024}
        )


class Rules(CategoryTest):
    def with_rules(self, job: Job, **categories: list[str]) -> dict[str, int]:
        rules = self.write("rules.json", json.dumps({"categories": categories}))
        return self.categories(job, "--rules", rules)

    def test_a_rule_matches_any_part_of_path_line_and_function(self):
        job = trained(2)
        with job.line(18), job.at("metrics.py", 38, "record_step"):
            job.new(5120)
        for text in ("record_step", "job/metrics.py", "metrics.py:38:rec", ":18:<module>"):
            self.assertEqual(self.with_rules(job, kv_cache=[text]).get("kv_cache"), 5120, text)

    def test_a_rule_outranks_the_built_in_ones_and_leaves_the_rest(self):
        expected = self.categories(trained(2))
        expected["communication"] = expected.pop("optimizer_state")
        self.assertEqual(self.with_rules(trained(2), communication=["_init_group"]), expected)

    def test_a_misspelt_category_is_refused(self):
        rules = self.write("rules.json", json.dumps({"categories": {"imputs": ["x"]}}))
        result = self.memviz("top", "--by", "category", "--rules", rules, stdin=trained(1).dump())
        self.assert_refused(result, "imputs")
