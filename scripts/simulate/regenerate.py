"""Rebuild testdata/: `python3 scripts/simulate/regenerate.py [DIRECTORY]`."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from simulate.cli import run
from simulate.options import parse_command

TESTDATA = Path(__file__).resolve().parents[2] / "testdata"

RECIPES = {
    "training.pickle": (
        "--seed 2 --layers 10 --width 896 --steps 3 --dump-at forward --max-entries 1500"
    ),
    "cpp-frames.pickle.gz": (
        "--seed 1 --layers 4 --width 640 --steps 2 --dump-at backward --stacks all"
    ),
    "two-devices.json.gz": (
        "--seed 3 --layers 2 --width 512 --vocabulary 8000 --steps 2 --dump-at backward "
        "--devices 2 --private-pool --host --snapshot-every 1"
    ),
    "oom.msgpack.gz": (
        "--seed 0 --layers 4 --batch 8 --steps 20 --dump-at oom "
        "--expandable --capacity 3500MiB --leak 24MiB"
    ),
}


def truth_name(snapshot_name: str) -> str:
    return snapshot_name.split(".")[0] + ".truth.json"


def regenerate(directory: Path) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    for name, recipe in RECIPES.items():
        outputs = ["-o", str(directory / name), "--truth", str(directory / truth_name(name))]
        run(parse_command([*recipe.split(), *outputs]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Rebuild the simulated test data.")
    parser.add_argument("directory", nargs="?", type=Path, default=TESTDATA)
    regenerate(parser.parse_args().directory)
