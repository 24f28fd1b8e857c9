"""allocations: single blocks at a moment, over a log, at an address, and those that pin."""

from __future__ import annotations

import csv
import io
import json

from simulated import ALLOCATED, PENDING, ChurnOptions, ReportTest, Settings, run_of, sum_by
from support import TESTDATA, Record, block, frame, segment, snapshot
from test_many_files import JobTest, column
from test_reports import BASE, MIB, event, free_block

LOAD = frame("/job/train.py", 5, "load")
LOGITS = frame("/job/model.py", 56, "forward")
STEP = frame("/job/train.py", 20, "step")
KEEP = frame("/job/train.py", 30, "keep")
KEYS = "address size requested_size stream event freed_event site freed_site category"
COMPLETE = ChurnOptions(seed=1, streams=3)
WRAPPED = ChurnOptions(seed=2, streams=2, max_entries=300, settings=Settings(expandable=True))


def freed_at(site: Record, address: int, size: int, seconds: float) -> list[Record]:
    """The completion has the stack of an unrelated call, as in PyTorch."""
    return [
        event("free_requested", address, size, seconds, site),
        event("free_completed", address, size, seconds, KEEP),
    ]


def reused() -> Record:
    """One segment of 258 MiB. Two tensors use its start in turn, and a small one stays above."""
    log = [
        event("segment_alloc", BASE, 258 * MIB, 0, LOAD),
        event("alloc", BASE, 256 * MIB, 1, LOAD),
        event("alloc", BASE + 256 * MIB, 2 * MIB - 100, 2, KEEP),
        *freed_at(STEP, BASE, 256 * MIB, 3),
        event("alloc", BASE, 100 * MIB, 4, LOGITS),
        *freed_at(STEP, BASE, 100 * MIB, 4.5),
    ]
    kept = block(2 * MIB, KEEP, requested_size=2 * MIB - 100)
    return snapshot(segment(free_block(256 * MIB), kept, address=BASE), device_traces=[log])


class AllocationsTest(JobTest):
    def setUp(self):
        super().setUp()
        self.save("reused", reused())

    def rows(self, *args: object, name: str = "reused") -> list[Record]:
        return self.document("allocations", name, *args)["rows"]


class Lists(AllocationsTest):
    def test_a_row_has_the_whole_life_of_its_block(self):
        first, second = self.rows("--at", "peak")
        self.assertEqual(
            [first[key] for key in KEYS.split()[:-1]],
            [str(BASE), 256 * MIB, 256 * MIB, "0", 1, 3, "train.py:5:load", "train.py:20:step"],
        )
        self.assertEqual((first["time"], first["freed_time"], first["lifetime"]), (1, 3, 2))
        self.assertEqual(
            column([second], "size", "requested_size", "freed_event", "freed_site", "lifetime"),
            [(2 * MIB, 2 * MIB - 100, None, None, None)],
        )

    def test_the_whole_log_is_in_order_and_a_part_of_it_is_the_largest(self):
        self.assertEqual(column(self.rows("--all"), "event"), [1, 2, 5])
        self.assertEqual(column(self.rows("--all", "-n", 2), "event"), [1, 5])

    def test_a_range_has_what_is_live_at_any_time_in_it(self):
        self.assertEqual(column(self.rows("--from", "event:4"), "event"), [2, 5])
        self.assertEqual(column(self.rows("--to", "event:1"), "event"), [1])

    def test_filters(self):
        for args, events in (
            (["--min-size", "100MiB"], [1, 5]),
            (["--focus", "model"], [5]),
            (["--ignore", "load"], [2, 5]),
            (["--stream", 7], []),
        ):
            with self.subTest(args[0]):
                self.assertEqual(column(self.rows("--all", *args), "event"), events)

    def test_a_block_older_than_the_log_has_only_its_free(self):
        document = reused()
        del document["device_traces"][0][:2]
        row = self.rows("--at", "start", name=self.save("late", document))[0]
        self.assertEqual(
            column([row], "event", "freed_event", "site", "freed_site", "lifetime"),
            [(None, 1, "<before-log>", "train.py:20:step", None)],
        )

    def test_programs_get_every_row_and_people_twenty(self):
        name = TESTDATA / "training.pickle"
        document = self.document("allocations", name, "--at", "peak")
        self.assertGreater(document["count"], 20)
        self.assertEqual(len(document["rows"]), document["count"])

        table = list(
            csv.DictReader(
                io.StringIO(self.output("allocations", name, "--at=peak", "--format=csv"))
            )
        )
        self.assertEqual(list(table[0]), list(document["rows"][0]))
        self.assertEqual(column(table, "address"), column(document["rows"], "address"))
        self.assertEqual(self.output("allocations", name, "--at", "peak").count(" 0x"), 20)

    def test_json_has_one_list_and_no_object_beside_it_as_pandas_needs(self):
        for args in ([], ["--all"], ["--pins"], ["--address", BASE]):
            document = self.document("allocations", "reused", *args)
            nested = [key for key, value in document.items() if isinstance(value, (list, dict))]
            self.assertEqual(nested, ["rows"])
            self.assertIn("categories are inferred", document["note"])

    def test_refusals(self):
        for line, phrase in (
            ("--all --at peak", "--all cannot go with --at"),
            ("--pins --address 1", "--address cannot go with --pins"),
            ("--state inactive", "no allocation"),
            ("--address 0x", "hex such as"),
            ("--address -1", "hex such as"),
            ("--address 0x10000000000000000", "hex such as"),
        ):
            with self.subTest(line):
                self.assert_refused(self.memviz("allocations", "reused", *line.split()), phrase)

    def test_trace_has_both_sites(self):
        events = self.document("trace", "reused")["events"]
        self.assertEqual(
            column(events[2:5], "site", "freed_site"),
            [("train.py:30:keep", None), *[("train.py:5:load", "train.py:20:step")] * 2],
        )
        self.assertIn("0x100000000 ", self.output("trace", "reused"))


class Address(AllocationsTest):
    def test_all_that_held_it_with_both_stacks(self):
        inside = BASE + 4096
        for spelling in (inside, hex(inside), hex(inside).upper()):
            self.assertEqual(
                column(self.rows("--address", spelling), "event", "offset", "stack", "freed_stack"),
                [
                    (1, 4096, ["train.py:5:load"], ["train.py:20:step"]),
                    (5, 4096, ["model.py:56:forward"], ["train.py:20:step"]),
                ],
            )
        self.assertEqual(column(self.rows("--address", inside, "-n", 1), "event"), [5])

    def test_a_block_ends_before_the_address_of_the_next(self):
        self.assertEqual(column(self.rows("--address", BASE + 100 * MIB - 1), "event"), [1, 5])
        self.assertEqual(column(self.rows("--address", BASE + 100 * MIB), "event"), [1])
        self.assertEqual(column(self.rows("--address", BASE + 256 * MIB), "event"), [2])

    def test_the_state_and_the_neighbours_at_a_moment(self):
        keys = ("state", "below_site", "below_distance", "above_site", "above_distance")
        for address, moment, expected in (
            (
                100 * MIB + 8,
                "event:5",
                ("free", "model.py:56:forward", 8, "train.py:30:keep", 156 * MIB - 8),
            ),
            (0, "event:5", ("allocated", None, None, "train.py:30:keep", 256 * MIB)),
            (0, "event:6", ("pending_free", None, None, "train.py:30:keep", 256 * MIB)),
            (258 * MIB, "end", ("unreserved", "train.py:30:keep", 100, None, None)),
        ):
            document = self.document(
                "allocations", "reused", "--address", BASE + address, "--at", moment
            )
            self.assertEqual(column([document], *keys), [expected])

    def test_text_says_when_the_address_is_past_the_end_of_its_tensor(self):
        phrase = "past the end of the tensor, which has 2,097,052 bytes"
        self.assertIn(
            phrase, self.prose("allocations", "reused", "--address", BASE + 258 * MIB - 100)
        )
        self.assertNotIn(
            phrase, self.prose("allocations", "reused", "--address", BASE + 258 * MIB - 101)
        )


class Pins(AllocationsTest):
    def test_a_small_block_pins_a_large_segment(self):
        keys = ("pinned", "size", "segment_size", "site", "segment_site", "segment_stack")
        for moment in ("end", "event:7"):
            self.assertEqual(
                column(self.rows("--pins", "--at", moment), *keys),
                [
                    (
                        256 * MIB,
                        2 * MIB,
                        258 * MIB,
                        "train.py:30:keep",
                        "train.py:5:load",
                        ["train.py:5:load"],
                    )
                ],
            )
        self.assertEqual(self.rows("--pins", "--at", "peak"), [])

    def test_without_a_log_the_segment_has_its_own_stack(self):
        part = segment(block(2 * MIB, KEEP), free_block(18 * MIB), frames=[LOAD])
        (row,) = self.rows("--pins", name=self.save("plain", snapshot(part)))
        self.assertEqual((row["pinned"], row["segment_site"]), (18 * MIB, "train.py:5:load"))

    def test_in_an_expandable_segment_only_the_blocks_next_to_a_gap_pin_it(self):
        """Granules are 20 MiB. The gap from 25 to 67 MiB has one whole, which can go back."""
        blocks = (
            block(20 * MIB, LOAD),
            block(5 * MIB, KEEP),
            free_block(42 * MIB),
            block(13 * MIB, STEP),
        )
        name = self.save(
            "grown", snapshot(segment(*blocks, is_expandable=True, segment_type="large"))
        )
        expected = [("train.py:30:keep", 15 * MIB), ("train.py:20:step", 7 * MIB)]
        self.assertEqual(column(self.rows("--pins", name=name), "site", "pinned"), expected)

        (check,) = self.document("check", name, "--max-fragmentation", "1%", status=1)["checks"]
        self.assertEqual(column(check["sites"], "site", "bytes"), expected)


class AgainstTheSimulator(ReportTest):
    def test_the_rows_are_its_live_blocks_and_add_up_to_top(self):
        for device in (run_of(options).devices[0] for options in (COMPLETE, WRAPPED)):
            for moment in device.samples:
                args = (*device.at(moment), "--state", "active_allocated,active_pending_free")
                rows = self.report(device.run.data, "allocations", *args)["rows"]
                self.assertCountEqual(
                    [(int(row["address"]), row["size"], row["site"]) for row in rows],
                    [
                        (b.address, b.size, device.site(b))
                        for b in device.blocks(moment, ALLOCATED, PENDING)
                    ],
                )
                self.assertEqual(column(rows, "size"), sorted(column(rows, "size"), reverse=True))

                top = self.top(device.run.data, *args, "--by", "category")
                self.assertEqual(
                    sum_by(column(rows, "category", "size")),
                    dict(column(top["rows"], "site", "bytes")),
                )

    def test_pins_add_up_to_the_trapped_bytes(self):
        for options in (COMPLETE, WRAPPED):
            data = run_of(options).data
            stats = self.stats(data, "--at", "peak")[0]
            rows = self.report(data, "allocations", "--pins")["rows"]
            self.assertTrue(rows)
            share = sum(column(rows, "pinned")) / stats["end"]["reserved"]
            self.assertAlmostEqual(share, stats["fragmentation"], places=6)


class FreesWithoutPython(ReportTest):
    def test_the_site_is_what_let_go_of_the_tensor_and_not_its_destructor(self):
        path = TESTDATA / "recordings/d_adamw_all_stacks.pickle.gz"
        listed = self.output("allocations", path, "--all", "-n", 10_000, "--format", "json")
        sites = " ".join({row["freed_site"] or "" for row in json.loads(listed)["rows"]})
        self.assertIn("AddmmBackward0::release_variables", sites)
        self.assertIn("Engine::evaluate_function", sites)
        self.assertNotIn("::~", sites)
