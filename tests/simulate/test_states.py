"""The bookkeeping that the replay tests rely on."""

import sys
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "scripts"))

from simulate.allocator import OutOfMemoryError
from simulate.churn import Churn, ChurnOptions
from simulate.sizes import MIB, Settings
from simulate.states import state_of, watch


def totals(state):
    active = [block for block in state if block.state != "inactive"]
    return {
        "allocated": sum(block.size for block in active if block.state == "active_allocated"),
        "active": sum(block.size for block in active),
        "requested": sum(block.requested for block in active),
        "reserved": sum(block.size for block in state),
    }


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
