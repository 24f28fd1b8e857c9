"""Runs two programs in turns, and measures their time and their peak memory."""

from __future__ import annotations

import os
import shutil
import statistics
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
WORK = ROOT / "build" / "bench"
MB = 1_000_000

# A run that is shorter than this is repeated in each turn, or the clock's noise would decide.
TURN_SECONDS = 0.5
MOST_RUNS_IN_A_TURN = 20


class BenchError(Exception):
    """Something failed, so there is no figure to report."""


@dataclass(frozen=True)
class Program:
    command: Sequence[str | Path]
    must_print: bytes = b""  # shows that it did the work; with none, its output is thrown away
    times_itself: bool = False  # it prints the seconds that count, instead of its whole run
    environment: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Result:
    runs: list[float]
    peak_bytes: int

    @property
    def seconds(self) -> float:
        return statistics.median(self.runs)


def run(program: Program, wrapper: Sequence[str] = ()) -> float:
    output = WORK / "output" if program.must_print or program.times_itself else Path(os.devnull)
    with output.open("wb") as file:
        start = time.perf_counter()
        done = subprocess.run(
            [*wrapper, *program.command],
            stdout=file,
            stderr=subprocess.PIPE,
            env={**os.environ, **program.environment},
        )
        elapsed = time.perf_counter() - start

    if done.returncode or program.must_print not in output.read_bytes():
        command = " ".join(map(str, program.command))
        raise BenchError(f"this failed: {command}\n{done.stderr.decode(errors='replace')}")
    return float(output.read_bytes()) if program.times_itself else elapsed


def peak_bytes(program: Program) -> int:
    """Measures in an untimed run, which also puts the input in the page cache.

    On Linux a child's ru_maxrss starts at its parent's size, so the parent must be a small
    process such as GNU time, and not this interpreter.
    """
    gnu_time = shutil.which("time")
    if gnu_time is None:
        raise BenchError("GNU time is needed to measure memory: install the package `time`")
    report = WORK / "peak-kib.txt"
    run(program, (gnu_time, "--format=%M", f"--output={report}"))
    return int(report.read_text()) * 1024


def take_turn(program: Program) -> list[float]:
    runs = [run(program)]
    while sum(runs) < TURN_SECONDS and len(runs) < MOST_RUNS_IN_A_TURN:
        runs.append(run(program))
    return runs


def measure(programs: Sequence[Program], turns: int) -> list[Result]:
    """Programs take turns, so that a slow spell of the machine hits all of them."""
    results = [Result([], peak_bytes(program)) for program in programs]
    for _ in range(turns):
        for program, result in zip(programs, results):
            result.runs.extend(take_turn(program))
    return results
