"""Records the catalog's jobs, each in a process of its own. `run record` starts this."""

from __future__ import annotations

import argparse
import json
import os
import re
import signal
import sys
import traceback
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

import catalog
import torch
import torch._dynamo  # Each optimizer imports it, which is slow, so it is done before the forks.
from recorder import Recorder, events_in

from job import Job

RELEASE = tuple(int(part) for part in torch.__version__.split(".")[:2])


def run(job: Job, directory: Path) -> NoReturn:
    """The whole life of a forked process."""
    status = 1
    try:
        signal.alarm(job.seconds)
        recorder = Recorder(job, directory)
        try:
            job.workload(recorder, **job.arguments)
        except torch.cuda.OutOfMemoryError as error:
            recorder.save()  # The traceback still holds the workload's tensors.
            recorder.truth["fatal_oom"] = str(error)
        recorder.finish()
        status = 0
    except Exception:
        traceback.print_exc(limit=-3)
    finally:
        sys.stderr.flush()
        os._exit(status)


def record(job: Job, directory: Path) -> bool:
    truth_path = directory / f"{job.name}.truth.json"
    for stale in directory.glob(f"{job.name}.*"):
        stale.unlink()

    child = os.fork()
    if child == 0:
        run(job, directory)
    if os.waitpid(child, 0)[1] != 0:
        return False
    if "window_step" not in job.arguments or "max_entries" in job.history:
        return True

    # This run tells which max_entries makes the log begin where the peaks were reset.
    truth = json.loads(truth_path.read_text())
    entries = events_in(truth["end"][0]) - events_in(truth["start"][0])
    return record(replace(job, history={**job.history, "max_entries": entries}), directory)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("pattern", nargs="?", default="", help="picks jobs by name")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    arguments.directory.mkdir(parents=True, exist_ok=True)
    results = []
    for job in catalog.jobs(arguments.directory):
        is_picked = re.search(arguments.pattern, job.name) if arguments.pattern else job.is_usual
        if not is_picked:
            continue
        if job.since > RELEASE:
            print(f"skipped {job.name}: it needs a later PyTorch", flush=True)
            continue
        results.append(record(job, arguments.directory))
        if not results[-1]:
            print(f"FAILED {job.name}", flush=True)

    print(f"PyTorch {torch.__version__}: recorded {sum(results)} of {len(results)} jobs")
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
