"""The bookkeeping that the replay tests rely on, and the variations of the training loop."""

import sys
import unittest
from collections import Counter
from dataclasses import replace
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "scripts"))

from simulate.allocator import OutOfMemoryError
from simulate.churn import Churn, ChurnOptions
from simulate.options import Options
from simulate.sizes import MIB, Settings
from simulate.states import state_of, watch
from simulate.training import Training

SMALL = Options(layers=1, width=128, vocabulary=500, steps=6, length_spread=0)


def totals(state):
    active = [block for block in state if block.state != "inactive"]
    return {
        "allocated": sum(block.size for block in active if block.state == "active_allocated"),
        "active": sum(block.size for block in active),
        "requested": sum(block.requested for block in active),
        "reserved": sum(block.size for block in state),
    }


def final_blocks(**changes):
    job = Training(replace(SMALL, **changes))
    job.run()
    return [block for block in state_of(job.devices[0]) if block.state == "active_allocated"]


def sizes_from(function, **changes):
    blocks = final_blocks(**changes)
    return [b.requested for b in blocks if function in [frame["name"] for frame in b.frames]]


def categories(**changes):
    sums = Counter()
    for block in final_blocks(**changes):
        sums[block.category] += block.requested
    return sums


class States(unittest.TestCase):
    def test_blocks_agree_with_the_counters_after_every_event(self):
        for expandable in (False, True):
            settings = Settings(capacity=400 * MIB, expandable=expandable)
            job = Churn(ChurnOptions(settings=settings, streams=2, pools=2))
            states = watch(job.devices[0], range(10**6))
            job.run()
            self.assertEqual([*map(totals, states.values())], job.devices[0].ledger.history())

    def test_a_block_knows_its_alloc_event(self):
        job = Churn(ChurnOptions())
        job.run()
        events = list(job.devices[0].ledger.events)
        live = [block for block in state_of(job.devices[0]) if block.state != "inactive"]
        self.assertTrue(live)
        for block in live:
            event = events[block.born]
            self.assertEqual((event["action"], event["addr"]), ("alloc", block.address))

    def test_history_of_a_wrapped_log_is_a_suffix(self):
        whole, wrapped = Churn(ChurnOptions()), Churn(ChurnOptions(max_entries=50))
        whole.run()
        wrapped.run()
        history = whole.devices[0].ledger.history()
        self.assertEqual(wrapped.devices[0].ledger.history(), history[-51:])


class Limits(unittest.TestCase):
    def test_padding_comes_before_rounding(self):
        self.assertEqual([Settings(padding=32).rounded(n) for n in (480, 481)], [512, 1024])

    def test_only_foreign_memory_lowers_what_the_driver_calls_free(self):
        allocator = Churn(ChurnOptions(settings=Settings(capacity=100 * MIB))).devices[0]
        allocator.foreign, allocator.limit = 30 * MIB, 50 * MIB
        allocator.malloc(40 * MIB, None)
        self.assertRaises(OutOfMemoryError, allocator.malloc, 12 * MIB, None)
        self.assertEqual(allocator.ledger.truth()["run_ooms"], 1)
        allocator.limit = None
        allocator.malloc(30 * MIB, None)
        self.assertRaises(OutOfMemoryError, allocator.malloc, 1, None)


class Variations(unittest.TestCase):
    def test_queue_stops_growing(self):
        self.assertEqual([len(sizes_from("push", queue=n)) for n in (4, 9)], [4, 6])

    def test_leak_can_skip_steps_or_regrow_one_tensor(self):
        self.assertEqual(sizes_from("record_step", leak=1000, leak_every=3), [1000, 1000])
        self.assertEqual(sizes_from("record_step", leak=1000, leak_by_cat=True), [6000])

    def test_only_the_last_outputs_are_kept(self):
        kept = sizes_from("cross_entropy", keep_outputs=True)
        self.assertEqual(sorted(kept), [4, 4 * 512 * 500 * 4])

    def test_accumulation_keeps_one_gradient_per_weight(self):
        sums = categories(accumulate=4, steps=7)
        self.assertEqual(2 * sums["gradients"], sums["optimizer_state"])
        self.assertEqual(
            set(categories(accumulate=4, steps=8)), {"parameters", "optimizer_state", "other"}
        )
