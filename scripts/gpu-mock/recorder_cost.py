"""Measures the table of docs/record.md. `run recorder-cost` starts this."""

from __future__ import annotations

import argparse
import sys
import tempfile
from pathlib import Path
from statistics import median

from recorded_runs import record

from job import MIB

RUNS = 3
JOB = (sys.executable, "-m", "workloads.timed")
COLUMNS = ("events a step", "ms a step", "MiB for the log", "s a dump", "MiB in it", "MiB a file")
CHOICES = {
    "not recorded": ("env", f"PYTHONPATH={Path(__file__).resolve().parent}"),
    "--max-entries 100000": ("--max-entries", "100000"),
    "defaults": (),
    "--max-entries 1000000": ("--max-entries", "1000000"),
    "--stacks all": ("--stacks", "all"),
}


def measure(memviz: str, arguments: tuple[str, ...]) -> tuple[float, ...]:
    """A figure for each of COLUMNS."""
    with tempfile.TemporaryDirectory() as folder:
        run = record(memviz, Path(folder), *arguments, *JOB)
        file_bytes = sum(path.stat().st_size for path in run.paths)
    (costs,) = run.truths
    return (
        costs["events"],
        (costs["trained_seconds"] - costs["warm_seconds"]) / costs["steps"] * 1000,
        costs["trained_mib"] - costs["warm_mib"],
        costs["dumped_seconds"] - costs["trained_seconds"],
        costs["dumped_mib"] - costs["trained_mib"],
        file_bytes / MIB,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("memviz")
    memviz = parser.parse_args().memviz

    print(" " * 22, *(f"{column:>16}" for column in COLUMNS))
    for name, arguments in CHOICES.items():
        runs = [measure(memviz, arguments) for _ in range(RUNS)]
        print(f"{name:22}", *(f"{median(each):16.1f}" for each in zip(*runs)), flush=True)


if __name__ == "__main__":
    main()
