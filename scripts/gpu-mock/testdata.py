"""Chooses the recordings of testdata/recordings, and copies them there. `run testdata` uses it."""

from __future__ import annotations

import argparse
import gzip
import json
import pickle
import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from job import Record

HERE = Path(__file__).resolve().parent
TARGET = HERE.parents[1] / "testdata" / "recordings"

CURRENT, OLD = "2.10.0", "2.3.1"
PREFIXES = {CURRENT: "", OLD: "old_"}
SNAPSHOTS = {
    CURRENT: (
        "a_late_default",
        "a_two_devices_default",
        "a_wrapped_gpt_expandable",
        "b_fragmented_holes",
        "b_fragmented_holes_expandable",
        "b_full_forward",
        "b_full_leak_expandable",
        "c_batch_08",
        "c_images_default",
        "d_adamw",
        "d_adamw_all_stacks",
        "e_fine_stale_logits",
        "e_fine_steady",
        "e_leak_cache",
    ),
    OLD: ("d_adamw",),
}
# Other runs of a job whose snapshot is kept. A prediction needs only their truth.
TRUTH_ALONE = {CURRENT: ("b_full_forward_expandable", "c_batch_.*", "c_images_.*"), OLD: ()}

# The first that matches replaces the start of a path.
NEUTRAL_PATHS = (
    (rf"{re.escape(str(HERE))}/", "/workspace/job/"),
    (r"/.*/(?=lib/python3[^/]*/)", "/workspace/venv/"),
    (r"/usr/local/src/conda/", "/src/"),
    (r"/.*/", "/src/"),
)


def pattern_of(version: str) -> str:
    return f"^({'|'.join(SNAPSHOTS[version] + TRUTH_ALONE[version])})$"


def neutral(path: str) -> str:
    for start, replacement in NEUTRAL_PATHS:
        if match := re.match(start, path):
            return replacement + path[match.end() :]
    return path


def dicts_in(value: object) -> Iterator[Record]:
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from dicts_in(item)


def with_neutral_paths(data: bytes) -> bytes:
    """Changes the frames in place, so that they stay shared as PyTorch shares them."""
    snapshot = pickle.loads(data)
    frames = {id(record): record for record in dicts_in(snapshot) if "filename" in record}
    for frame in frames.values():
        frame["filename"] = neutral(frame["filename"])
    return pickle.dumps(snapshot, protocol=data[1])


def copy_one(source: Path, name: str, version: str) -> None:
    new_name = PREFIXES[version] + name
    truth = json.loads((source / f"{name}.truth.json").read_text())
    truth["name"] = new_name
    if name in SNAPSHOTS[version]:
        data = with_neutral_paths(gzip.decompress((source / f"{name}.pickle.gz").read_bytes()))
        (TARGET / f"{new_name}.pickle.gz").write_bytes(gzip.compress(data, mtime=0))
    else:
        truth["marks"] = []  # They point into the snapshot.
    (TARGET / f"{new_name}.truth.json").write_text(json.dumps(truth, indent=1) + "\n")


def copy(work: Path) -> None:
    shutil.rmtree(TARGET, ignore_errors=True)
    TARGET.mkdir()
    for version in SNAPSHOTS:
        source = work / f"recordings-{version}"
        recorded = (path.name.removesuffix(".truth.json") for path in source.glob("*.truth.json"))
        for name in {*SNAPSHOTS[version], *filter(re.compile(pattern_of(version)).match, recorded)}:
            copy_one(source, name, version)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("list", help="print each version, and the pattern of its jobs")
    commands.add_parser("copy", help="copy from WORK/recordings-*").add_argument("work", type=Path)
    arguments = parser.parse_args()

    if arguments.command == "copy":
        copy(arguments.work)
    else:
        for version in SNAPSHOTS:
            print(version, pattern_of(version))
    return 0


if __name__ == "__main__":
    sys.exit(main())
