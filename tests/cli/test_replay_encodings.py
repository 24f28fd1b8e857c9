"""The readers' shortcuts give the same log as their general paths."""

from __future__ import annotations

import functools
import gzip
import json
import pickle

import writers
from support import TESTDATA, CliTest


class Encodings(CliTest):
    def test_a_long_log_is_the_same_in_every_encoding(self):
        data = pickle.loads(
            gzip.decompress((TESTDATA / "recordings/d_adamw_all_stacks.pickle.gz").read_bytes())
        )
        events = data["device_traces"][0]
        # Values that a shortcut must decline, in the midst of those that it takes.
        events[300].update(stream=-1, extra={"a": 1.5})
        events[400].update(frames=events[400]["frames"][:1], time_us=2**62)
        events[500].update({f"key{i}": i for i in range(40)})

        command = ("trace", "--format", "csv")
        expected = self.output(*command, stdin=json.dumps(data)).encode()
        self.assertEqual(expected.count(b"\n"), len(events) + 1)

        picklers = [functools.partial(pickle.dumps, protocol=number) for number in range(6)]
        for encode in (*picklers, writers.libtorch_pickle, writers.msgpack):
            with self.subTest(encode):
                self.assert_prints(self.memviz(*command, stdin=encode(data)), expected)

    def test_an_event_that_is_pickled_once_can_be_in_the_log_twice(self):
        oom = {"action": "oom", "size": 512, "device_free": 0, "stream": 0}
        data = {"segments": [], "device_traces": [[oom, dict(oom, size=1024), oom]]}
        report = json.loads(self.output("oom", "--format", "json", stdin=pickle.dumps(data)))
        self.assertEqual([each["request"] for each in report["ooms"]], [512, 1024, 512])
