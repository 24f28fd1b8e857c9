"""Holds memviz to the truth of each recording in a directory. `run check` starts this."""

from __future__ import annotations

import argparse
import re
import sys
from pathlib import Path

from truth import GROUPS, Recording, compare, recordings_in

# Some logs do not hold the evidence for a category. Every other group must pass whole.
SHARE_TO_PASS = {"categories": 0.95}


def check(group: str, recordings: list[Recording]) -> tuple[int, int]:
    """Prints each failure. Returns how many comparisons held, and how many there were."""
    results = []
    for recording in recordings:
        for comparison in compare(group, recording):
            results.append(comparison.holds())
            if not results[-1]:
                print(f"FAIL {group}: {recording.name}: {comparison}")
    return sum(results), len(results)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("memviz")
    parser.add_argument("directory", type=Path)
    parser.add_argument("pattern", nargs="?", default="", help="picks by name")
    parser.add_argument("--groups", nargs="+", choices=GROUPS, default=list(GROUPS))
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    recordings = recordings_in(arguments.directory, arguments.memviz)
    chosen = [each for each in recordings if re.search(arguments.pattern, each.name)]
    results = {group: check(group, chosen) for group in arguments.groups}
    if not any(total for _, total in results.values()):
        print(f"check: {arguments.directory} has nothing to compare", file=sys.stderr)
        return 2

    print(", ".join(f"{group} {held}/{total}" for group, (held, total) in results.items()))
    passes = (held >= SHARE_TO_PASS.get(group, 1) * n for group, (held, n) in results.items())
    return 0 if all(passes) else 1


if __name__ == "__main__":
    sys.exit(main())
