"""Categories: inferred ones against what the simulator really used each tensor for."""

from __future__ import annotations

import json
from dataclasses import replace

from simulated import (
    ALLOCATED,
    Device,
    Options,
    ReportTest,
    bytes_by_name,
    run_of,
    sum_by,
)
from support import Record, block, frame, segment, snapshot

PYTHON = Options(layers=2, width=512, vocabulary=8000, steps=3)
CPP = replace(PYTHON, stacks="all")
DUMP_MOMENTS = ("end", "forward", "backward", "optimizer")
NAMES = (
    "parameters",
    "gradients",
    "optimizer_state",
    "activations",
    "temporaries",
    "inputs",
    "communication",
    "other",
    "unknown",
)


def true_categories(device: Device, event: int) -> dict[str, int]:
    """Whatever a snapshot shows no stack for has to stay unknown."""
    return sum_by(
        (each.category if each.frames and not device.is_lost(each) else "unknown", each.size)
        for each in device.blocks(event, ALLOCATED)
    )


def workspace_bytes(device: Device, event: int) -> int:
    """A cuBLAS workspace has the Python stack of the operation that first needed it."""
    return sum(b.size for b in device.blocks(event, ALLOCATED) if b.category == "other")


class CategoryTest(ReportTest):
    def categories(self, data: bytes | Record, *args: object) -> dict[str, int]:
        return bytes_by_name(self.top(data, "--by", "category", *args))


class Inferred(CategoryTest):
    def check(self, options: Options) -> None:
        (device,) = run_of(options).devices
        rows = self.stats(device.run.data)[0]["categories"]
        self.assertLessEqual({row["category"] for row in rows}, set(NAMES))
        for key, event in (("end", device.last), ("peak", device.truth["peak_event"]["allocated"])):
            with self.subTest(key, options=options):
                self.compare({row["category"]: row[key] for row in rows}, device, event)

    def compare(self, got: dict[str, int], device: Device, event: int) -> None:
        true = true_categories(device, event)
        self.assertEqual(sum(got.values()), device.counters(event)["allocated"])
        for name in NAMES:
            is_exact = name not in ("activations", "temporaries", "gradients", "other")
            slack = 0 if is_exact else workspace_bytes(device, event)
            self.assertAlmostEqual(got.get(name, 0), true.get(name, 0), msg=name, delta=slack)

    def test_python_stacks(self):
        for moment in DUMP_MOMENTS:
            self.check(replace(PYTHON, dump_at=moment))

    def test_cpp_stacks_reveal_gradients(self):
        for moment in DUMP_MOMENTS:
            self.check(replace(CPP, dump_at=moment))

    def test_a_peak_inside_the_optimizer(self):
        self.check(replace(CPP, batch=1, sequence=32))

    def test_gradient_accumulation(self):
        self.check(replace(CPP, layers=1, accumulate=2, steps=5))

    def test_blocks_older_than_the_log_keep_their_category(self):
        self.check(replace(CPP, max_entries=700, expandable=True, dump_at="forward"))

    def test_blocks_older_than_the_recording_are_unknown(self):
        self.check(replace(CPP, record_from_step=2, expandable=True))

    def test_communication_is_known_by_its_library_frames(self):
        torch = "/venv/lib/python3.10/site-packages/torch/"
        for inner in (
            frame(torch + "distributed/distributed_c10d.py", 3070, "all_gather_object"),
            frame("??", 0, "c10d::Reducer::initialize_buckets(std::vector<unsigned long>)"),
        ):
            document = snapshot(segment(block(1024, frame("/app/train.py", 9, "main"), inner)))
            self.assertEqual(self.categories(document), {"communication": 1024}, inner)

    def test_every_view_gives_the_same_figures(self):
        data = run_of(replace(CPP, dump_at="backward")).data
        rows = self.stats(data)[0]["categories"]
        for moment in ("end", "peak"):
            expected = {row["category"]: row[moment] for row in rows if row[moment]}
            self.assertEqual(self.categories(data, "--at", moment), expected)
            options = ("--group-by", "category", "--state", ALLOCATED, "--at", moment)
            lines = self.output("folded", *options, stdin=data).splitlines()
            roots = ((line.partition(";")[0], int(line.rpartition(" ")[2])) for line in lines)
            self.assertEqual(sum_by(roots), expected)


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
            self.assertEqual(self.categories(document, "--at", moment), expected)

    def test_no_stack_is_unknown(self):
        self.assertEqual(self.categories(snapshot(segment(block(1024)))), {"unknown": 1024})


class Rules(CategoryTest):
    def with_rules(self, data: bytes, **categories: list[str]) -> dict[str, int]:
        rules = self.write("rules.json", json.dumps({"categories": categories}))
        return self.categories(data, "--rules", rules)

    def test_a_rule_matches_any_part_of_path_line_and_function(self):
        data = run_of(replace(PYTHON, leak=5120)).data
        self.assertNotIn("inputs", self.categories(data))
        for text in ("record_step", "gpt/metrics.py", "metrics.py:38:rec", ":112:train_step"):
            with self.subTest(text):
                self.assertEqual(self.with_rules(data, inputs=[text]).get("inputs"), 3 * 5120)

    def test_a_rule_outranks_the_built_in_ones_and_leaves_the_rest(self):
        data = run_of(PYTHON).data
        expected = self.categories(data)
        expected["communication"] = expected.pop("optimizer_state")
        self.assertEqual(self.with_rules(data, communication=["_init_group"]), expected)

    def test_a_misspelt_category_is_refused(self):
        rules = self.write("rules.json", json.dumps({"categories": {"imputs": ["x"]}}))
        result = self.memviz("top", "--by", "category", "--rules", rules, stdin=run_of(PYTHON).data)
        self.assert_refused(result, "imputs")
