"""Runs workloads/unchanged.py under `memviz record`, and reads what that leaves."""

from __future__ import annotations

import json
import os
import pickle
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from job import CONTEXT_MIB, Record

HANG_SECONDS = 600
JOB = ("-m", "workloads.unchanged")
PYTHON = (sys.executable, *JOB)


@dataclass(frozen=True)
class Run:
    status: int
    err: str
    truths: list[Record]  # what each process counted itself
    paths: list[Path]

    def snapshots(self) -> list[Record]:
        return [pickle.loads(path.read_bytes()) for path in self.paths]

    def names(self) -> list[str]:
        """Without the host and the pid."""
        return sorted(path.stem.rpartition("-pid")[2].partition("-")[2] for path in self.paths)


def start(memviz: str, folder: Path, *arguments: str, mib: int = 16384) -> subprocess.Popen[str]:
    device = {"MOCK_CUDA_MIB": mib, "MOCK_CUDA_CONTEXT_MIB": CONTEXT_MIB, "MOCK_CUDA_DEVICES": 2}
    return subprocess.Popen(
        [memviz, "record", "-o", folder, *arguments],
        env={**os.environ, **{name: str(value) for name, value in device.items()}},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )


def finish(process: subprocess.Popen[str], folder: Path) -> Run:
    out, err = process.communicate(timeout=HANG_SECONDS)
    lines = (line for line in out.splitlines() if line.startswith("truth "))
    truths = [json.loads(line.removeprefix("truth ")) for line in lines]
    return Run(process.returncode, err, truths, sorted(folder.glob("*.pickle")))


def record(memviz: str, folder: Path, *arguments: str, mib: int = 16384) -> Run:
    return finish(start(memviz, folder, *arguments, mib=mib), folder)
