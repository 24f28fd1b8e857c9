"""The pprof export as `go tool pprof` reads it, and the speedscope export's figures."""

from __future__ import annotations

import json
import re
import subprocess

from simulated import ALLOCATED, ChurnOptions, run_of, sum_by
from support import HANG_SECONDS, CliTest, Record, block, frame, json_of, segment, snapshot

Place = tuple[str, str, int]  # function, path and line
Stacks = dict[tuple[Place, ...], tuple[int, int]]  # outermost first, to blocks and bytes

MAIN, LOAD = ("<module>", "/work/train.py", 3), ("load", "/work/data.py", 40)


def holding(size: int, *places: Place, **fields: object) -> Record:
    return block(size, *(frame(path, line, name) for name, path, line in places), **fields)


def levels(*names: str) -> tuple[Place, ...]:
    return tuple((name, "", 0) for name in names)


LIVE = levels("stream_0", ALLOCATED)
BLOCKS = (
    holding(1024, MAIN, LOAD),
    holding(2048, MAIN, LOAD, requested_size=2000),
    holding(512, MAIN),
    holding(4096, state="inactive"),
)


class Export:
    """What holds for both formats."""

    def stacks(self, *args: object, stdin: bytes | str = b"") -> Stacks:
        raise NotImplementedError

    def test_bytes_and_blocks_of_each_stack(self):
        stacks = self.stacks("memory", stdin=json_of(*BLOCKS))
        self.assertEqual(stacks.pop(levels("stream_0", "inactive", "<gaps>"))[1], 4096)
        expected = {
            (*LIVE, MAIN, LOAD): (2, 3024),
            (*LIVE, MAIN): (1, 512),
            (*LIVE, *levels("<gaps>")): (0, 48),
        }
        self.assertEqual(stacks, expected)

    def assert_kept_apart(self, *places: Place) -> None:
        blocks = (holding(512 * size, place) for size, place in enumerate(places, 1))
        expected = {(*LIVE, place): (1, 512 * size) for size, place in enumerate(places, 1)}
        self.assertEqual(self.stacks("memory", stdin=json_of(*blocks)), expected)

    def test_lines_of_one_function_stay_apart(self):
        self.assert_kept_apart(("f", "/work/t.py", 1), ("f", "/work/t.py", 2))

    def test_files_of_one_name_stay_apart(self):
        self.assert_kept_apart(("f", "/work/a/model.py", 1), ("f", "/work/b/model.py", 1))

    def test_names_are_kept_as_they_are(self):
        self.assert_kept_apart(
            ("at::empty<float>(long)", "/src/Empty.cpp", 9),
            ('größe "x" \\ </script>', "C:\\my work\\模型.py", 70000),
        )

    def test_sizes_above_32_bits(self):
        stacks = self.stacks("memory", stdin=json_of(holding(2**45 + 512, MAIN)))
        self.assertEqual(stacks, {(*LIVE, MAIN): (1, 2**45 + 512)})

    def test_a_snapshot_that_holds_nothing(self):
        self.assertEqual(self.stacks("memory", stdin=json.dumps(snapshot())), {})

    def test_segments_and_compare(self):
        before = self.write("a.json", json_of(holding(512, MAIN)))
        after = self.write("b.json", json.dumps(snapshot(segment(holding(1024, LOAD), address=8))))
        first = (*levels("stream_0", "seg_4096", ALLOCATED), MAIN)
        second = (*levels("stream_0", "seg_8", ALLOCATED), LOAD)
        self.assertEqual(self.stacks("segments", before), {first: (1, 512)})
        expected = {
            (*levels("only_before"), *first): (1, 512),
            (*levels("only_after"), *second): (1, 1024),
        }
        self.assertEqual(self.stacks("compare", before, after), expected)

    def test_the_peak_of_a_simulated_run(self):
        run = run_of(ChurnOptions())
        (device,) = run.devices
        event = device.truth["peak_event"]["allocated"]
        stacks = self.stacks("memory", "--at", "peak", "--state", ALLOCATED, stdin=run.data)
        live = device.blocks(event, ALLOCATED)
        totals = [sum(column) for column in zip(*stacks.values())]
        self.assertEqual(totals, [len(live), device.counters(event)["allocated"]])

        innermost = ((item.frames[0], item.requested) for item in live if item.frames)
        expected = sum_by(((f["name"], f["filename"], f["line"]), size) for f, size in innermost)
        got = sum_by((stack[-1], size) for stack, (_, size) in stacks.items() if stack[-1][1])
        self.assertEqual(got, expected)


def add(stacks: Stacks, stack: tuple[Place, ...], count: int, size: int) -> None:
    known = stacks.get(stack, (0, 0))
    stacks[stack] = known[0] + count, known[1] + size


class Pprof(Export, CliTest):
    def pprof(self, *args: str) -> str:
        done = subprocess.run(
            ["go", "tool", "pprof", *args, "out.pb.gz"],
            cwd=self.dir,
            capture_output=True,
            encoding="utf-8",
            timeout=HANG_SECONDS,
        )
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        return done.stdout

    def stacks(self, *args: object, stdin: bytes | str = b"") -> Stacks:
        self.output(*args, "-o", "out.pb.gz", stdin=stdin)
        raw = self.pprof("-raw")
        self.assertIn("inuse_objects/count inuse_space/bytes", raw)

        # A path here is empty, or starts at a root or a drive.
        location = r"^ *(\d+): 0x0 M=1 (.+?) ((?:/|\w:\\).*|):(\d+)(?::0)? s=0"
        found = re.findall(location, raw, re.M)
        places = {number: (name, path, int(line)) for number, name, path, line in found}
        stacks: Stacks = {}
        for count, size, numbers in re.findall(r"^ *(\d+) +(\d+): ([\d ]+)$", raw, re.M):
            stack = tuple(places[number] for number in reversed(numbers.split()))
            add(stacks, stack, int(count), int(size))
        return stacks

    def test_top_shows_bytes_by_default_and_blocks_on_request(self):
        self.output("memory", "--state", ALLOCATED, "-o", "out.pb.gz", stdin=json_of(*BLOCKS))
        top = self.pprof("-top", "-unit=B", "-lines")
        self.assertIn("of 3584B total", top)
        self.assertRegex(top, r"(?m)^ +3024B .* 3024B .* load /work/data\.py:40$")
        self.assertRegex(top, r"(?m)^ +512B .* 3536B .* <module> /work/train\.py:3$")
        self.assertIn("of 3 total", self.pprof("-top", "-inuse_objects"))


class Speedscope(Export, CliTest):
    """tests/browser opens the export in speedscope itself."""

    def stacks(self, *args: object, stdin: bytes | str = b"") -> Stacks:
        self.output(*args, "-o", "out.speedscope.json", stdin=stdin)
        document = json.loads((self.dir / "out.speedscope.json").read_bytes())
        frames = document["shared"]["frames"]
        places = [(each["name"], each.get("file", ""), each.get("line", 0)) for each in frames]
        self.assertEqual([each["unit"] for each in document["profiles"]], ["bytes", "none"])

        stacks: Stacks = {}
        for profile in document["profiles"]:
            self.assertEqual(len(profile["samples"]), len(profile["weights"]))
            self.assertEqual(profile["endValue"] - profile["startValue"], sum(profile["weights"]))
            for sample, weight in zip(profile["samples"], profile["weights"]):
                amounts = (0, weight) if profile["unit"] == "bytes" else (weight, 0)
                add(stacks, tuple(places[index] for index in sample), *amounts)
        return stacks
