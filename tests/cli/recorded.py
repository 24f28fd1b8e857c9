"""The files of testdata/recordings: PyTorch's real allocator, on a mock device."""

from __future__ import annotations

import gzip
import pickle
import sys
from collections import Counter
from pathlib import Path

from support import MEMVIZ, TESTDATA, Record

sys.path.append(str(Path(__file__).resolve().parents[2] / "scripts" / "gpu-mock"))

from truth import compare, recordings_in

# Tests import the mock's checks from here, where they have been put on the path.
__all__ = ["compare"]

RECORDINGS = {each.name: each for each in recordings_in(TESTDATA / "recordings", MEMVIZ)}


def data_of(name: str) -> bytes:
    return gzip.decompress(RECORDINGS[name].file.read_bytes())


def snapshot_of(name: str) -> Record:
    """A new copy, which the caller may edit."""
    return pickle.loads(data_of(name))


def site_of(frames: list[Record]) -> str:
    """The innermost frame of the job's own code."""
    for frame in frames:
        if frame["filename"].startswith("/workspace/job/"):
            return f"{Path(frame['filename']).name}:{frame['line']}:{frame['name']}"
    return "<non-python>"


def final_sites(snapshot: Record) -> dict[str, int]:
    """Each site's allocated bytes at the dump."""
    sites: Counter[str] = Counter()
    for segment in snapshot["segments"]:
        for block in segment["blocks"]:
            if block["state"] == "active_allocated":
                sites[site_of(block["frames"])] += block["size"]
    return dict(sites)


def leaking_site() -> str:
    """The line that `e_leak_cache` leaks from."""
    (site,) = (s for s in final_sites(snapshot_of("e_leak_cache")) if s.endswith(":after_step"))
    return site
