"""Time memviz against its peers on one large simulated snapshot.

Needs GNU time (Debian package `time`). To compare something more, add an entry to COMPARISONS.
"""

from __future__ import annotations

import argparse
import hashlib
import platform
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SIMULATOR = ROOT / "scripts" / "simulate"
WORK = ROOT / "build" / "bench"
SIMULATOR_OPTIONS = ("--stacks", "all", "--layers", "24", "--dump-at", "forward")
MB = 1_000_000
RANKS = 8

# Leaves without tearing down, and keeps the result alive so that freeing it is not timed.
PICKLE_LOAD = """
import os, pickle, sys, time
with open(sys.argv[1], "rb") as file:
    start = time.perf_counter()
    snapshot = pickle.load(file)
    print(time.perf_counter() - start, flush=True)
os._exit(0)
"""


class BenchError(Exception):
    """Something failed, so there is no figure to report."""


@dataclass(frozen=True)
class Program:
    """In `command`, MEMVIZ, FILE, JOB and OUT stand for the binary, the inputs and the output."""

    label: str
    command: tuple[str, ...]
    output_name: str = "out"
    output_is_valid: Callable[[bytes], bool] | None = None
    times_itself: bool = False  # it prints the seconds that count, instead of its whole run


@dataclass(frozen=True)
class Comparison:
    ours: Program
    peer: Program
    min_speedup: float
    max_bytes: int | None = None
    min_memory_ratio: float | None = None


@dataclass(frozen=True)
class Result:
    seconds: list[float]
    peak_bytes: int

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)


def is_flame_graph(content: bytes) -> bool:
    """A whole SVG that shows the simulated job's entry point."""
    return b"<svg" in content and b"train.py" in content and content.rstrip().endswith(b"</svg>")


PYTHON_LOAD = Program("pickle.load", (sys.executable, "-c", PICKLE_LOAD, "FILE"), times_itself=True)
MEMORY_SVG = Program(
    "memviz memory", ("MEMVIZ", "memory", "FILE", "-o", "OUT"), "memory.svg", is_flame_graph
)

PEAK_SVG = Program(
    "memviz memory --at peak",
    ("MEMVIZ", "memory", "FILE", "--at", "peak", "-o", "OUT"),
    "peak.svg",
    is_flame_graph,
)


def stats_of_job(workers: int) -> Program:
    return Program(
        f"memviz stats, {RANKS} ranks, -j {workers}",
        ("MEMVIZ", "stats", "JOB", "-j", str(workers), "-o", "OUT"),
        "job.txt",
        lambda content: f"All {RANKS} ranks".encode() in content,
    )


COMPARISONS = [
    Comparison(MEMORY_SVG, PYTHON_LOAD, min_speedup=100, max_bytes=32 * MB),
    Comparison(PEAK_SVG, PYTHON_LOAD, min_speedup=10, min_memory_ratio=8),
    Comparison(stats_of_job(2), stats_of_job(1), min_speedup=1.6, min_memory_ratio=0.4),
]


def execute(label: str, command: Sequence[str]) -> str:
    finished = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if finished.returncode != 0:
        raise BenchError(f"{label} exited with {finished.returncode}\n{finished.stderr}")
    return finished.stdout


def ensure_snapshot(events: int) -> Path:
    """Generate the snapshot, unless the same simulator and options made the one that is there."""
    snapshot = WORK / f"events-{events}.pickle"
    stamp = snapshot.with_suffix(".sha256")
    sources = b"".join(path.read_bytes() for path in sorted(SIMULATOR.glob("*.py")))
    digest = hashlib.sha256(sources + repr(SIMULATOR_OPTIONS).encode()).hexdigest()
    if not (snapshot.exists() and stamp.exists() and stamp.read_text() == digest):
        print(f"Generating {snapshot.relative_to(ROOT)} ...", file=sys.stderr)
        stamp.unlink(missing_ok=True)
        options = [*SIMULATOR_OPTIONS, "--events", str(events), "-o", str(snapshot)]
        execute("the simulator", [sys.executable, "-B", str(SIMULATOR), *options])
        stamp.write_text(digest)
    return snapshot


def ensure_job(snapshot: Path) -> Path:
    job = WORK / "job"
    shutil.rmtree(job, ignore_errors=True)
    job.mkdir()
    for rank in range(RANKS):
        (job / f"rank{rank}.pickle").symlink_to(snapshot)
    return job


class Bench:
    def __init__(self, memviz: Path, snapshot: Path, gnu_time: str) -> None:
        self._placeholders = {"MEMVIZ": str(memviz), "FILE": str(snapshot)}
        self._placeholders["JOB"] = str(ensure_job(snapshot))
        self._gnu_time = gnu_time

    def measure(self, programs: Sequence[Program], runs: int) -> dict[Program, Result]:
        """Programs take turns, so that a slow spell of the machine hits all of them."""
        warm_page_cache(Path(self._placeholders["FILE"]))
        results = {program: Result([], self._peak_bytes(program)) for program in programs}
        for _ in range(runs):
            for program in programs:
                results[program].seconds.append(self._run(program))
        return results

    def _peak_bytes(self, program: Program) -> int:
        """Measure in an untimed run, which also warms the program up.

        On Linux a child's ru_maxrss starts at its parent's size, so the parent must be a small
        process such as GNU time, and not this interpreter.
        """
        report = WORK / "peak-kib.txt"
        self._run(program, (self._gnu_time, "--format=%M", f"--output={report}"))
        return int(report.read_text()) * 1024

    def _run(self, program: Program, wrapper: Sequence[str] = ()) -> float:
        output = WORK / program.output_name
        output.unlink(missing_ok=True)
        values = {**self._placeholders, "OUT": str(output)}
        command = [*wrapper, *(values.get(word, word) for word in program.command)]
        start = time.perf_counter()
        printed = execute(program.label, command)
        elapsed = time.perf_counter() - start
        is_valid = program.output_is_valid
        if is_valid and not (output.exists() and is_valid(output.read_bytes())):
            raise BenchError(f"{program.label} did not write a valid {output.name}")
        return float(printed) if program.times_itself else elapsed


def warm_page_cache(path: Path) -> None:
    with path.open("rb") as file:
        while file.read(1 << 20):
            pass


def cpu_model() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, platform.machine())


def result_row(program: Program, result: Result) -> list[str]:
    return [
        program.label,
        f"{result.median * 1000:.1f} ms",
        f"{min(result.seconds) * 1000:.1f} to {max(result.seconds) * 1000:.1f} ms",
        f"{result.peak_bytes / MB:.1f} MB",
    ]


def memory_target(comparison: Comparison, ours: Result, peer: Result) -> str:
    if comparison.max_bytes:
        target, is_met = (
            f"under {comparison.max_bytes / MB:g} MB",
            ours.peak_bytes < comparison.max_bytes,
        )
    else:
        ratio = comparison.min_memory_ratio or 1
        target, is_met = f"at least {ratio:g}x", peer.peak_bytes >= ratio * ours.peak_bytes
    return f"{target}: {'met' if is_met else 'MISSED'}"


def comparison_rows(comparison: Comparison, results: dict[Program, Result]) -> list[list[str]]:
    ours, peer = results[comparison.ours], results[comparison.peer]
    speedup = peer.median / ours.median
    fast = "met" if speedup >= comparison.min_speedup else "MISSED"
    return [
        result_row(comparison.ours, ours),
        result_row(comparison.peer, peer),
        ["  ratio", f"{speedup:.1f}x", "", f"{peer.peak_bytes / ours.peak_bytes:.1f}x"],
        [
            "  target",
            f"at least {comparison.min_speedup:g}x: {fast}",
            "",
            memory_target(comparison, ours, peer),
        ],
    ]


def print_table(rows: list[list[str]]) -> None:
    label_width, *widths = (max(len(row[i]) for row in rows) for i in range(len(rows[0])))
    for label, *cells in rows:
        print(label.ljust(label_width), *map(str.rjust, cells, widths), sep="   ")


def benchmark(memviz: Path, events: int, runs: int) -> None:
    gnu_time = shutil.which("time")
    if gnu_time is None:
        raise BenchError("GNU time is needed to measure memory: install the package `time`")
    if not memviz.is_file():
        raise BenchError(f"{memviz} does not exist: build it, or name another with --memviz")
    WORK.mkdir(parents=True, exist_ok=True)
    snapshot = ensure_snapshot(events)
    programs = list(dict.fromkeys(p for each in COMPARISONS for p in (each.ours, each.peer)))
    results = Bench(memviz.resolve(), snapshot, gnu_time).measure(programs, runs)
    print(f"Input:   {snapshot.stat().st_size / MB:.0f} MB pickle, about {events:,} events")
    print(f"Machine: {cpu_model()}, Python {platform.python_version()}")
    print(f"Method:  {runs} runs, warm page cache; memviz is timed as a whole process\n")
    rows = [row for each in COMPARISONS for row in comparison_rows(each, results)]
    print_table([["", "median time", "range", "peak resident"], *rows])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memviz", type=Path, default=ROOT / "build" / "release" / "memviz")
    parser.add_argument("--events", type=int, default=1_000_000, help="length of the log")
    parser.add_argument("--runs", type=int, default=5, help="timed runs of each program")
    arguments = parser.parse_args()
    if arguments.runs < 1 or arguments.events < 1:
        parser.error("--runs and --events must be at least 1")
    try:
        benchmark(arguments.memviz, arguments.events, arguments.runs)
    except (BenchError, OSError) as error:
        print(f"bench: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
