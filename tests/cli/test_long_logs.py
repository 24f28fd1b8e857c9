"""A pickle's events are matched by their shape, and paired while the file is read. JSON's are not,
so each log must give the same in both."""

import pickle
import random

from support import CliTest, frame
from writers import json_text, libtorch_pickle

BASE, BLOCK, BLOCKS = 1 << 40, 4096, 500
FRAMES = [frame("train.py", line, "step") for line in range(12)]
STACKS = [[], *(FRAMES[:depth] for depth in range(1, 12))]
LONG = 8000  # allocations, so that the log is worth a thread


def log_of(count, seed=0):
    chance, live, events = random.Random(seed), {}, []

    def add(action, address, size):
        time_us = 1_700_000_000_000_000 + len(events)
        record = {"action": action, "addr": address, "size": size, "stream": 0, "time_us": time_us}
        frames = list(chance.choice(STACKS))
        if action == "free_completed":
            frames = events[-1]["frames"]
        events.append({**record, "compile_context": "".join(["N/", "A"]), "frames": frames})

    def free(address):
        add("free_requested", address, live[address])
        add("free_completed", address, live.pop(address))

    add("segment_alloc", BASE, BLOCK * 512)
    for _ in range(count):
        address = BASE + BLOCK * chance.randrange(BLOCKS)
        if address in live:
            free(address)
        live[address] = chance.choice([1, 200, 255, 256, 4096])
        add("alloc", address, live[address])
    for address in list(live):
        free(address)
    add("segment_free", BASE, BLOCK * 512)
    return events


class Logs(CliTest):
    def answers(self, content):
        name = self.write("file", content)
        commands = (["trace"], ["allocations", "--all"])
        results = [self.memviz(*command, name, "--format", "csv") for command in commands]
        return [*results, self.memviz("stats", name, "--format", "json")]

    def assert_like_json(self, *logs, writers=(lambda value: pickle.dumps(value, 4),), status=0):
        snapshot = {"segments": [], "device_traces": list(logs)}
        expected = self.answers(json_text(snapshot))
        self.assertEqual(expected[-1].status, status, expected[-1].err)
        for write in writers:
            for got, wanted in zip(self.answers(write(snapshot)), expected):
                self.assertEqual((got.status, got.err), (wanted.status, wanted.err))
                self.assertTrue(got.data == wanted.data, "the outputs differ")


class Shapes(Logs):
    WRITERS = (
        *(lambda value, n=protocol: pickle.dumps(value, n) for protocol in (2, 4, 5)),
        libtorch_pickle,
    )

    def assert_with_change(self, change, every, status=0):
        events = log_of(400)
        for index in range(50, len(events), every):
            events[index] = change(events[index], index)
        self.assert_like_json(events, writers=self.WRITERS, status=status)

    def test_keys_in_any_order(self):
        def shuffled(event, index):
            return dict(random.Random(index % 7).sample(list(event.items()), len(event)))

        for every in (1, 2, 90):
            self.assert_with_change(shuffled, every)

    def test_keys_that_come_and_go(self):
        extras = [{"user_metadata": "a"}, {"pool_id": (0, 2)}, {"category": "gradient"}, {"x": []}]
        self.assert_with_change(lambda event, i: {**event, **extras[i // 20 % 4]}, 1)
        for key in ("frames", "time_us", "stream"):
            self.assert_with_change(lambda e, _, k=key: {n: e[n] for n in e if n != k}, 2)

    def test_numbers_of_every_width_and_sign(self):
        numbers = [0, 255, 256, 65536, 2**31 - 1, 2**31, 2**47, 2**55, 2**63 - 1, -1, -(2**40)]
        for key in ("stream", "time_us"):
            self.assert_with_change(lambda e, i, k=key: {**e, k: numbers[i // 5 % len(numbers)]}, 1)

    def test_other_actions_with_the_same_keys(self):
        for action in ("oom", "snapshot", "unheard_of"):
            self.assert_with_change(lambda event, _, a=action: {**event, "action": a}, 30)

    def test_an_invalid_event_is_named(self):
        for wrong in ({"size": -4}, {"size": 2**62}, {"frames": "a"}, {"addr": None}):
            self.assert_with_change(lambda event, _, w=wrong: {**event, **w}, 10_000, status=2)

    def test_one_event_in_two_places(self):
        events = log_of(100)
        self.assert_like_json(events + events[:200])


class Pairing(Logs):
    def test_a_whole_and_a_wrapped_log(self):
        self.assert_like_json(log_of(LONG))
        self.assert_like_json(log_of(LONG)[777:])

    def test_a_log_that_contradicts_itself(self):
        self.assert_like_json([event for i, event in enumerate(log_of(LONG)) if i % 1000 != 500])

    def test_a_log_without_one_kind_of_free(self):
        for action in ("free_requested", "free_completed"):
            self.assert_like_json([each for each in log_of(2 * LONG) if each["action"] != action])

    def test_several_devices(self):
        dump = [{"action": "snapshot", "addr": 0, "size": 0, "stream": 0}]
        self.assert_like_json(dump, [], log_of(LONG), dump)
        self.assert_like_json(dump + log_of(LONG))
        self.assert_like_json(log_of(LONG), log_of(LONG, 1))
        self.assert_like_json(log_of(50), log_of(LONG, 1))

    def test_a_file_that_is_cut_short_stops_the_thread(self):
        whole = pickle.dumps({"segments": [], "device_traces": [log_of(LONG)]}, 4)
        self.assert_refused(self.memviz("stats", self.write("file", whole[:-999])), "cut short")
