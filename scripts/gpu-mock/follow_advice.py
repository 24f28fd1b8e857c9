"""Runs jobs out of memory, and again with memviz's first advice. `run advice` starts this."""

from __future__ import annotations

import argparse
import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import torch
import torch._dynamo  # Each optimizer imports it, which is slow, so it is done before the forks.
from workloads.curable import JOBS, Attempt

Workload = Callable[[Attempt], None]


class Outcome(NamedTuple):
    is_finished: bool
    progress: int


def run_here(workload: Workload, cure: str, settings: str, snapshot: Path) -> Outcome:
    os.environ["MOCK_CUDA_MIB"] = str(JOBS[workload])
    torch.backends.cudnn.enabled = False
    torch.cuda.init()
    if settings:
        torch.cuda.memory._set_allocator_settings(settings)
    torch.cuda.memory._record_memory_history(stacks="python")

    attempt = Attempt(cure)
    try:
        workload(attempt)
    except torch.cuda.OutOfMemoryError:
        torch.cuda.memory._dump_snapshot(str(snapshot))
        return Outcome(False, attempt.progress)
    return Outcome(True, attempt.progress)


def run(workload: Workload, cure: str, settings: str, snapshot: Path) -> Outcome:
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.apply(run_here, (workload, cure, settings, snapshot))


def first_advice(memviz: str, snapshot: Path) -> tuple[str, str]:
    """Its kind, and the settings string if it has one."""
    environment = {key: value for key, value in os.environ.items() if key != "LD_PRELOAD"}
    command = [memviz, "oom", str(snapshot), "--format", "json"]
    output = subprocess.run(command, capture_output=True, check=True, env=environment).stdout
    line = json.loads(output)["ooms"][-1]["advice_details"][0]
    return line["kind"], (line["command"] or "").partition("=")[2]


def follow(memviz: str, workload: Workload, snapshot: Path) -> tuple[str, str]:
    """The advice's kind, and what came of it."""
    before = run(workload, "", "", snapshot)
    if before.is_finished:
        return "none", "did not run out"

    kind, settings = first_advice(memviz, snapshot)
    after = run(workload, kind, settings, snapshot)
    if after.is_finished:
        return kind, "finished"
    return kind, "got further" if after.progress > before.progress else "got no further"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("memviz")
    memviz = parser.parse_args().memviz

    results = []
    with tempfile.TemporaryDirectory() as directory:
        for workload in JOBS:
            kind, result = follow(memviz, workload, Path(directory, "snapshot.pickle"))
            print(f"{workload.__name__:24}{kind:16}{result}", flush=True)
            results.append(result)

    helped = results.count("finished") + results.count("got further")
    print(f"{helped} of {len(results)} got further, and {results.count('finished')} finished")
    return 0 if helped == len(results) else 1


if __name__ == "__main__":
    sys.exit(main())
