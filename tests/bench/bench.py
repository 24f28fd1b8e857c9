"""Times memviz beside its peers, and prints the figures for docs/performance.md."""

from __future__ import annotations

import argparse
import platform
import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import browse
import explorer
import inputs
import peers
import scaling
from inputs import MILLION
from measure import MB, ROOT, WORK, BenchError, Program, Result, measure
from row import Row

# Each makes about 250 MB of JSON.
EVENTS_WITH_CPP, EVENTS_WITHOUT_CPP = 37_000, 380_000

# The commands that go through a whole log, and how many times faster they are to be.
BESIDE_PICKLE_LOAD = (
    ("", 1.5),
    ("report", 1.5),
    ("trace --format csv", 2),
    ("allocations --all --format csv", 2),
    ("whatif", 0.5),
)

MUST_PRINT = {
    "": b"To go deeper",
    "allocations": b"address",
    "memory": b"</svg>",
    "render": b"</svg>",
    "report": b"</html>",
    "stats": b"allocated",
    "trace": b"free_completed",
    "whatif": b"as recorded",
}


class Table:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self.arguments = arguments

    def memviz(self, command: str, make_input: Callable[[], Path]) -> Callable[[], Program]:
        ending = MUST_PRINT[command.partition(" ")[0]]
        return lambda: Program((self.arguments.memviz, *command.split(), make_input()), ending)

    def rows(self) -> Iterator[Row]:
        yield from self.pickles()
        yield from self.other_encodings()
        yield from self.other_inputs()
        yield from scaling.rows(self.arguments.memviz)

    def pickles(self) -> Iterator[Row]:
        for stacks, name, floors in (("python", "Python stacks", 2), ("cpp", "C++ stacks", 1.5)):
            yield from self.million_events(partial(inputs.recorded, MILLION, stacks), name, floors)
        for path in self.arguments.samples:
            yield self.beside_pytorch(path.name, partial(Path, path), 20)

        def ranks() -> Path:
            return inputs.job(inputs.recorded(MILLION), 8)

        workers = [self.memviz(f"stats -j {n}", ranks) for n in (2, 1)]
        yield Row("`stats -j 2`, eight ranks", "`-j 1`", workers[0], workers[1], 1.6)

    def million_events(self, file: Callable[[], Path], name: str, floors: float) -> Iterator[Row]:
        yield self.beside_pytorch(name, file, 300)
        for command in ("memory --at peak", "stats"):
            yield Row(
                f"`{command}`, {name}",
                "the floor",
                self.memviz(command, file),
                lambda: peers.floor(file()),
                faster=1 / floors,
                under_bytes=80 * MB,
            )
        for command, faster in BESIDE_PICKLE_LOAD:
            yield Row(
                f"`{command or 'memviz FILE'}`, {name}",
                "`pickle.load`",
                self.memviz(command, file),
                lambda: peers.python_load("pickle", file()),
                faster,
            )

    def beside_pytorch(self, name: str, make_input: Callable[[], Path], faster: float) -> Row:
        return Row(
            f"`memory`, {name}",
            "`_memory_viz.py memory`",
            self.memviz("memory", make_input),
            lambda: peers.memory_viz(self.arguments.memory_viz, make_input()),
            faster,
        )

    def other_encodings(self) -> Iterator[Row]:
        def with_cpp(extension: str) -> Path:
            return self.converted(inputs.recorded(EVENTS_WITH_CPP), extension)

        def without_cpp(extension: str) -> Path:
            return self.converted(inputs.recorded(EVENTS_WITHOUT_CPP, "python"), extension)

        yield from self.encodings_of("C++ stacks,", with_cpp)
        yield from self.encodings_of("Python stacks,", without_cpp)
        if self.arguments.samples:
            largest = max(self.arguments.samples, key=lambda path: Path(path).stat().st_size)
            yield from self.encodings_of(f"{largest.stem},", partial(self.converted, largest))

    def converted(self, sample: Path, extension: str) -> Path:
        command = [self.arguments.memviz, "convert", sample, "-o"]
        return inputs.kept(
            f"{sample.stem}.{extension}", lambda path: subprocess.run([*command, path], check=True)
        )

    def encodings_of(self, name: str, make_input: Callable[[str], Path]) -> Iterator[Row]:
        json, msgpack = partial(make_input, "json"), partial(make_input, "msgpack")
        yield Row(
            f"`stats`, {name} JSON",
            "`json.load`",
            self.memviz("stats", json),
            lambda: peers.python_load("json", json()),
            faster=5,
            smaller=20,
        )
        yield Row(
            f"`stats`, {name} MessagePack",
            "`msgpack.unpack`",
            self.memviz("stats", msgpack),
            lambda: peers.python_load("msgpack", msgpack()),
            faster=5,
        )
        yield Row(
            f"`stats`, {name} JSON in gzip",
            "`gzip -dc`",
            self.memviz("stats", lambda: inputs.gzipped(json())),
            lambda: Program(("gzip", "-dc", inputs.gzipped(json()))),
            faster=1,
        )

    def other_inputs(self) -> Iterator[Row]:
        yield self.beside_flamegraph("long", partial(inputs.folded, 100))
        yield self.beside_flamegraph("short", partial(inputs.short_folded, 100))
        yield Row(
            "`report`, 1 GB profiler trace",
            "`json.load`",
            lambda: Program((self.arguments.memviz, "report", inputs.trace(1000)), b"</html>"),
            lambda: peers.python_load("json", inputs.trace(1000)),
            faster=1,
            under_bytes=500 * MB,
        )

    def beside_flamegraph(self, name: str, make_input: Callable[[], Path]) -> Row:
        return Row(
            f"`render`, 100 MB of {name} stacks",
            "flamegraph.pl",
            self.memviz("render", make_input),
            lambda: peers.flamegraph(make_input()),
            faster=25,
        )


def ratio_text(ratio: float, better: str, worse: str) -> str:
    times = max(ratio, 1 / ratio)
    return f"{times:,.{0 if times >= 20 else 1}f}× {better if ratio >= 1 else worse}"


def against_target(ratio: float, target: float | None, better: str, worse: str) -> str:
    text = ratio_text(ratio, better, worse)
    if target is None:
        return text
    return f"{text} ({max(target, 1 / target):g}{'' if ratio >= target else ': MISSED'})"


def result_text(result: Result) -> str:
    milliseconds = result.seconds * 1000
    return f"{milliseconds:,.{1 if milliseconds < 20 else 0}f} ms, {result.peak_bytes / MB:,.0f} MB"


def cells_of(row: Row, turns: int) -> list[str]:
    try:
        peer_program = row.peer()
    except peers.MissingPeerError as reason:
        return [row.work, "", row.beside, f"not measured: {reason}", "", ""]

    ours, peer = measure([row.ours(), peer_program], turns)
    memory = against_target(peer.peak_bytes / ours.peak_bytes, row.smaller, "less", "more")
    if row.under_bytes:
        is_met = ours.peak_bytes < row.under_bytes
        memory += f" (under {row.under_bytes // MB} MB{'' if is_met else ': MISSED'})"
    time = against_target(peer.seconds / ours.seconds, row.faster, "faster", "slower")
    return [row.work, result_text(ours), row.beside, result_text(peer), time, memory]


def cpu_model() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    name = re.search(r"model name\s*: (.*)", cpuinfo.read_text() if cpuinfo.exists() else "")
    return name[1] if name else platform.machine()


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", nargs="*", type=Path, help="real pickles to measure as well")
    parser.add_argument("--memviz", type=Path, default=ROOT / "build" / "program" / "memviz")
    parser.add_argument(
        "--memory-viz",
        type=Path,
        default=inputs.find_memory_viz(),
        help="PyTorch's torch/cuda/_memory_viz.py",
    )
    parser.add_argument("--only", default="", metavar="REGEX", help="the rows whose work matches")
    parser.add_argument("--turns", type=int, default=3, choices=range(1, 100), metavar="N")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    WORK.mkdir(parents=True, exist_ok=True)
    print(f"{cpu_model()}, Python {platform.python_version()}, {arguments.turns} turns\n")
    print("| Work | memviz | Beside | Its figures | Time (target) | Memory (target) |")
    print("|---|---|---|---|---|---|")
    try:
        for row in Table(arguments).rows():
            if re.search(arguments.only, row.work):
                print(f"| {' | '.join(cells_of(row, arguments.turns))} |", flush=True)
        if re.search(arguments.only, "explorer"):
            print()
            explorer.print_table(arguments.memviz)
        if re.search(arguments.only, "browse"):
            print()
            browse.print_table(arguments.memviz)
    except (BenchError, OSError, subprocess.CalledProcessError) as error:
        print(f"bench: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
