"""Run one command line."""

from __future__ import annotations

import gc
import json
import sys
from collections.abc import Sequence

from .encode import write_snapshot
from .options import Command, parse_command
from .training import NoDumpError, simulate


def main(argv: Sequence[str]) -> int:
    command = parse_command(argv)
    gc.disable()  # it would keep scanning millions of events, none of which is garbage
    try:
        run(command)
    except (NoDumpError, OSError) as error:
        print(f"simulate: {error}", file=sys.stderr)
        return 2
    return 0


def run(command: Command) -> None:
    snapshot, truth = simulate(command.options)
    write_snapshot(snapshot, command.output, command.protocol)
    if command.truth:
        command.truth.write_text(json.dumps(truth, indent=2) + "\n")
