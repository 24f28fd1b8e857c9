"""Encodings, the command line and the committed test data."""

import gzip
import json
import pickle
import struct
import subprocess
import sys
import tempfile
import unittest
from io import BytesIO
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "scripts"))

from simulate.encode import MessagePacker, write_snapshot
from simulate.options import Options
from simulate.regenerate import RECIPES, TESTDATA, regenerate, truth_name
from simulate.training import simulate

SIMULATOR = Path(__file__).resolve().parents[2] / "scripts" / "simulate"
TINY = Options(layers=1, width=128, vocabulary=500, steps=1, host=True, dump_at="backward")
NUMBER_TAGS = {0xCB: "d", **dict(enumerate("BHIQbhiq", 0xCC))}
LENGTH_TAGS = {0xD9: (str, "B"), 0xDA: (str, "H"), 0xDC: (list, "H"), 0xDE: (dict, "H")}


def read_number(stream, code):
    return struct.unpack(">" + code, stream.read(struct.calcsize(">" + code)))[0]


def unpack(stream):
    """Decode as much of MessagePack as small snapshots use."""
    tag = stream.read(1)[0]
    if tag < 0x80 or tag >= 0xE0:
        return tag if tag < 0x80 else tag - 256
    if tag in (0xC2, 0xC3):
        return tag == 0xC3
    if tag in NUMBER_TAGS:
        return read_number(stream, NUMBER_TAGS[tag])
    if tag in LENGTH_TAGS:
        kind, length = LENGTH_TAGS[tag][0], read_number(stream, LENGTH_TAGS[tag][1])
    else:
        kind = {0x8: dict, 0x9: list, 0xA: str, 0xB: str}[tag >> 4]
        length = tag & (31 if kind is str else 15)
    if kind is str:
        return stream.read(length).decode()
    if kind is list:
        return [unpack(stream) for _ in range(length)]
    return {unpack(stream): unpack(stream) for _ in range(length)}


def decode(path):
    data = path.read_bytes()
    if path.suffix == ".gz":
        data = gzip.decompress(data)
    if ".json" in path.suffixes:
        return json.loads(data)
    return unpack(BytesIO(data)) if ".msgpack" in path.suffixes else pickle.loads(data)


class InDirectory(unittest.TestCase):
    def setUp(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.directory = Path(directory.name)


class Encodings(InDirectory):
    def round_trip(self, snapshot, name):
        write_snapshot(snapshot, self.directory / name)
        return decode(self.directory / name)

    def test_all_encodings_hold_the_same_data(self):
        snapshot, _ = simulate(TINY)
        for name in ("a.pickle", "a.pickle.gz", "a.json", "a.json.gz", "a.msgpack", "a.msgpack.gz"):
            with self.subTest(name):
                same = json.dumps(self.round_trip(snapshot, name)) == json.dumps(snapshot)
                self.assertTrue(same)

    def test_message_pack_uses_the_shortest_form(self):
        cases = [
            (127, "7f"),
            (128, "cc80"),
            (256, "cd0100"),
            (2**32, "cf0000000100000000"),
            (-1, "ff"),
            (-33, "d0df"),
            (-129, "d1ff7f"),
            (False, "c2"),
            (0.5, "cb3fe0000000000000"),
            ("é", "a2c3a9"),
            ("a" * 32, "d920" + "61" * 32),
            ((0, 1), "920001"),
            ([0] * 65536, "dd00010000" + "00" * 65536),
            ({"a": True}, "81a161c3"),
        ]
        for value, expected in cases:
            self.assertEqual(MessagePacker().pack(value).hex(), expected)

    def test_pickle_shares_objects_like_pytorch(self):
        snapshot = self.round_trip(simulate(TINY)[0], "a.pickle")
        events = snapshot["device_traces"][0]
        allocations = [event for event in events if event["action"] == "alloc"]
        frames = [frame for event in events for frame in event["frames"]]
        self.assertEqual(len({id(f) for f in frames}), len({tuple(f.values()) for f in frames}))
        self.assertEqual(len({id(event["frames"]) for event in allocations}), len(allocations))
        self.assertEqual(len({id(event["compile_context"]) for event in events}), len(events))
        latest = {event["addr"]: event["frames"] for event in allocations}
        blocks = [block for segment in snapshot["segments"] for block in segment["blocks"]]
        self.assertEqual(len({id(b["frames"]) for b in blocks if b["state"] == "inactive"}), 1)
        for block in blocks:
            if block["state"] != "inactive":
                self.assertIs(block["frames"], latest[block["address"]])


class CommandLine(InDirectory):
    def simulate(self, name, *options):
        command = [sys.executable, "-B", SIMULATOR, "--layers", "1", *options, "-o", name]
        return subprocess.run(command, cwd=self.directory, capture_output=True, text=True)

    def test_seed_decides_the_bytes(self):
        contents = []
        for name, seed in (("a.pickle.gz", "1"), ("b.pickle.gz", "1"), ("c.pickle.gz", "2")):
            self.assertEqual(self.simulate(name, "--seed", seed).returncode, 0)
            contents.append((self.directory / name).read_bytes())
        self.assertEqual(contents[0], contents[1])
        self.assertNotEqual(contents[0], contents[2])
        self.assertEqual(contents[0][4:8], bytes(4), "gzip's time stamp")

    def test_bad_options_are_explained_and_write_nothing(self):
        for options, message in (
            (["--capacity", "lots"], "not a size"),
            (["--devices", "0"], "at least 1"),
            (["--max-split-size", "4MiB"], "above 20 MiB"),
            (["--dump-at", "oom"], "never ran out"),
        ):
            result = self.simulate("a.pickle", *options)
            self.assertEqual(result.returncode, 2)
            self.assertIn(message, result.stderr)
        self.assertEqual(list(self.directory.iterdir()), [])


class CommittedData(InDirectory):
    def test_it_is_what_regenerate_makes(self):
        regenerate(self.directory)
        for name in [*RECIPES, *map(truth_name, RECIPES)]:
            # Not assertEqual, which would take minutes to describe a difference this large.
            same = decode(TESTDATA / name) == decode(self.directory / name)
            self.assertTrue(same, f"{name} is stale: run scripts/simulate/regenerate.py")
