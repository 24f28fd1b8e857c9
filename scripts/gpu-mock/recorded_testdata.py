"""Makes testdata/recorded with `memviz record`. `run recorded-testdata` starts this."""

from __future__ import annotations

import argparse
import gzip
import json
import tempfile
from pathlib import Path

from recorded_runs import PYTHON, record

from testdata import HERE, with_neutral_paths

TARGET = HERE.parents[1] / "testdata" / "recorded"

# The options of record, those of the job, and the device's size in MiB.
RUNS = {
    "training": ("", "", 16384),
    "wrapped": ("--max-entries 1500", "--first-batch 16 --steps 8 --resets-peaks", 16384),
    "leak": ("", "--leaks --steps 8", 16384),
    "oom": ("", "--first-batch 4 --batch 32", 8192),
    "oom_fraction": ("", "--first-batch 4 --batch 32 --fraction 0.5", 16384),
}


def make(memviz: str, name: str) -> None:
    options, job_options, mib = RUNS[name]
    with tempfile.TemporaryDirectory() as folder:
        arguments = (*options.split(), "--", *PYTHON, *job_options.split())
        run = record(memviz, Path(folder), *arguments, mib=mib)
        (path,) = run.paths
        data = with_neutral_paths(path.read_bytes())

    (TARGET / f"{name}.pickle.gz").write_bytes(gzip.compress(data, mtime=0))
    for truth in run.truths:
        del truth["pid"]
        (TARGET / f"{name}.truth.json").write_text(json.dumps(truth, indent=1) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("memviz")
    memviz = parser.parse_args().memviz
    TARGET.mkdir(exist_ok=True)
    for name in RUNS:
        make(memviz, name)


if __name__ == "__main__":
    main()
