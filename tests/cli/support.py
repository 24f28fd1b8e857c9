"""Runs the program under test, and builds and reads the small documents that tests need."""

from __future__ import annotations

import json
import os
import re
import subprocess
import tempfile
import unittest
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

if "MEMVIZ" not in os.environ:
    raise RuntimeError("set MEMVIZ to the path of the program to test")

MEMVIZ = str(Path(os.environ["MEMVIZ"]).resolve())
HAVE_ZSTD = os.environ.get("MEMVIZ_HAVE_ZSTD") != "0"
HAVE_NCURSES = os.environ.get("MEMVIZ_HAVE_NCURSES") != "0"
TESTDATA = Path(__file__).resolve().parents[2] / "testdata"
HANG_SECONDS = 120  # only ends a hang; no test measures time
SVG = "{http://www.w3.org/2000/svg}"

Record = dict[str, Any]


@dataclass(frozen=True)
class Result:
    status: int
    data: bytes
    err: str

    @property
    def out(self) -> str:
        return self.data.decode()


def environment(**extra: str) -> dict[str, str]:
    """The caller's environment, less whatever changes how output looks."""
    unwanted = {"COLUMNS", "LINES", "NO_COLOR", "COLORTERM"}
    kept = {key: value for key, value in os.environ.items() if key not in unwanted}
    return {**kept, "LC_ALL": "C.UTF-8", "TERM": "xterm-256color", **extra}


def run(*args: object, stdin: bytes | str = b"", cwd: Path | None = None) -> Result:
    done = subprocess.run(
        [MEMVIZ, *map(str, args)],
        input=stdin.encode() if isinstance(stdin, str) else stdin,
        capture_output=True,
        cwd=cwd,
        env=environment(),
        timeout=HANG_SECONDS,
    )
    return Result(done.returncode, done.stdout, done.stderr.decode())


def in_parallel(function: Callable[[Any], Result], items: Iterable[Any]) -> list[Result]:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(function, items))


class CliTest(unittest.TestCase):
    """Each test runs the program in an empty directory of its own."""

    maxDiff = 4000

    def setUp(self) -> None:
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.dir = Path(directory.name)

    def write(self, name: str, content: bytes | str) -> str:
        (self.dir / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def memviz(self, *args: object, stdin: bytes | str = b"") -> Result:
        return run(*args, stdin=stdin, cwd=self.dir)

    def output(self, *args: object, stdin: bytes | str = b"") -> str:
        result = self.memviz(*args, stdin=stdin)
        self.assertEqual(result.status, 0, result.err)
        return result.out

    def assert_refused(self, result: Result, *phrases: str) -> None:
        """Status 2, no output, and one line of the form `memviz: cause; way out`."""
        self.assertEqual((result.status, result.data), (2, b""), result.err)
        self.assertRegex(result.err, r"\Amemviz: [^\n]+; [^\n]+\n\Z")
        for phrase in phrases:
            self.assertIn(phrase, result.err)

    def assert_warned(self, result: Result, *phrases: str) -> None:
        self.assertEqual(result.status, 0, result.err)
        self.assertRegex(result.err, r"\Amemviz: [^\n]*(warning|note): [^\n]+; [^\n]+\n\Z")
        for phrase in phrases:
            self.assertIn(phrase, result.err)

    def assert_prints(self, result: Result, expected: bytes) -> None:
        """Names the first line that differs, as a diff of long texts takes minutes."""
        self.assertEqual(result.status, 0, result.err)
        for number, (got, wanted) in enumerate(
            zip(result.data.split(b"\n"), expected.split(b"\n"))
        ):
            self.assertEqual(got, wanted, f"line {number + 1}")
        self.assertEqual(len(result.data), len(expected))


def frame(filename: str, line: int, name: str) -> Record:
    return {"filename": filename, "line": line, "name": name}


def block(size: int, *outermost_first: Record, **fields: Any) -> Record:
    return {
        "size": size,
        "requested_size": size,
        "state": "active_allocated",
        "frames": list(reversed(outermost_first)),
        **fields,
    }


def segment(*blocks: Record, **fields: Any) -> Record:
    total = sum(item["size"] for item in blocks)
    base = {"device": 0, "address": 4096, "stream": 0, "total_size": total}
    return {**base, "blocks": list(blocks), **fields}


def snapshot(*segments: Record, **fields: Any) -> Record:
    return {"segments": list(segments), "device_traces": [[]], **fields}


def json_of(*blocks: Record) -> str:
    return json.dumps(snapshot(segment(*blocks)))


def folded_total(text: str) -> int:
    return sum(int(line.rpartition(" ")[2]) for line in text.splitlines())


@dataclass(frozen=True)
class Box:
    """One frame of a flame graph."""

    name: str
    detail: str
    label: str
    style: str
    x: float
    y: float
    width: float
    height: float


class Picture:
    """A parsed SVG. Parsing fails unless it is well-formed."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.root = ElementTree.fromstring(source)
        self.height = float(self.root.attrib["height"])
        self.texts = ["".join(text.itertext()) for text in self.root.iter(f"{SVG}text")]
        self.boxes = [_box(group) for group in self.root.findall(f"{SVG}g[@id='frames']/{SVG}g")]
        self.names = [box.name for box in self.boxes]

    def __getitem__(self, name: str) -> Box:
        (box,) = (box for box in self.boxes if box.name == name)
        return box

    def fill(self, name: str) -> tuple[int, ...]:
        """The red, green and blue of a frame in light mode."""
        style = self[name].style.split()[0]
        (colour, *_) = re.findall(rf"\.{style} rect {{ fill: #(\w{{6}})", self.source)
        return tuple(bytes.fromhex(colour))


def _box(group: ElementTree.Element) -> Box:
    name, _, detail = group.findtext(f"{SVG}title", "").partition("\n")
    (rect,) = group.findall(f"{SVG}rect")
    geometry = (float(rect.attrib[key]) for key in ("x", "y", "width", "height"))
    return Box(name, detail, group.findtext(f"{SVG}text", ""), group.attrib["class"], *geometry)
