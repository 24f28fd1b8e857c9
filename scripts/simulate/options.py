"""The simulator's command line."""

from __future__ import annotations

import argparse
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from pathlib import Path

from .encode import PICKLE_PROTOCOL
from .sizes import GIB, KIB, LARGE_SEGMENT, MIB, Settings
from .transformer import Shape

_UNITS = {"": 1, "kib": KIB, "mib": MIB, "gib": GIB}


@dataclass(frozen=True)
class Options:
    """Everything that decides the snapshot's content. The parser below explains each field."""

    seed: int = 0
    steps: int = 3
    events: int | None = None
    layers: int = 12
    width: int = 768
    vocabulary: int = 32000
    batch: int = 4
    sequence: int = 512
    devices: int = 1
    length_spread: int = 25
    accumulate: int = 1
    keep_outputs: bool = False
    queue: int = 0
    leak: int = 0
    leak_every: int = 1
    leak_by_cat: bool = False
    private_pool: bool = False
    host: bool = False
    capacity: int = 80 * GIB
    expandable: bool = False
    max_split_size: int | None = None
    roundup_divisions: int = 0
    stacks: str = "python"
    max_entries: int | None = None
    record_from_step: int = 0
    snapshot_every: int = 0
    dump_at: str = "end"

    @property
    def shape(self) -> Shape:
        return Shape(self.layers, self.width, self.vocabulary)

    @property
    def settings(self) -> Settings:
        return Settings(self.capacity, self.expandable, self.max_split_size, self.roundup_divisions)


@dataclass(frozen=True)
class Command:
    options: Options
    output: Path
    truth: Path | None
    protocol: int


def parse_command(argv: Sequence[str]) -> Command:
    parser = _parser()
    given = parser.parse_args(argv)
    options = Options(**{field.name: getattr(given, field.name) for field in fields(Options)})
    limit = options.max_split_size
    if limit is not None and (limit <= LARGE_SEGMENT or limit % MIB or options.expandable):
        parser.error("--max-split-size takes whole MiB above 20 MiB, and excludes --expandable")
    return Command(options, given.output, given.truth, given.protocol)


def byte_size(text: str) -> int:
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([kmg]ib)?", text.lower())
    if not match:
        raise argparse.ArgumentTypeError(f"{text!r} is not a size such as 4096, 64MiB or 1.5GiB")
    return int(float(match[1]) * _UNITS[match[2] or ""])


def _at_least(minimum: int) -> Callable[[str], int]:
    def integer(text: str) -> int:
        if int(text) < minimum:
            raise argparse.ArgumentTypeError(f"must be at least {minimum}")
        return int(text)

    return integer


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="simulate",
        description="Simulate a training job and write its PyTorch allocator snapshot.",
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    for add_group in (
        _add_output,
        _add_job,
        _add_retention,
        _add_model,
        _add_allocator,
        _add_recording,
    ):
        add_group(parser)
    parser.set_defaults(**vars(Options()))
    return parser


def _add_output(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("output").add_argument
    add(
        "-o",
        "--output",
        type=Path,
        required=True,
        metavar="FILE",
        help="a pickle, unless the name ends in .json or .msgpack; add .gz to compress",
    )
    add("--truth", type=Path, metavar="FILE", help="write the true counters there, as JSON")
    add("--protocol", type=int, choices=range(2, 6), default=PICKLE_PROTOCOL, help="of the pickle")


def _add_job(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("job")
    length = group.add_mutually_exclusive_group().add_argument
    length("--steps", type=_at_least(1), metavar="N", help="run N training steps")
    length("--events", type=_at_least(1), metavar="N", help="run until N events are recorded")
    add = group.add_argument
    add("--seed", type=int, metavar="N", help="decides batch lengths and times")
    add("--devices", type=_at_least(1), metavar="N", help="data-parallel replicas")
    add("--accumulate", type=_at_least(1), metavar="N", help="update weights every N steps")
    add("--private-pool", action="store_true", help="capture a CUDA graph before training")
    add("--host", action="store_true", help="stage batches in pinned host memory")


def _add_retention(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("memory that outlives a step").add_argument
    add("--keep-outputs", action="store_true", help="hold loss and logits until the next ones")
    add("--queue", type=_at_least(0), metavar="N", help="keep features of the last N steps")
    add("--leak", type=byte_size, metavar="BYTES", help="keep this much more after every step")
    add("--leak-every", type=_at_least(1), metavar="N", help="leak only after every Nth step")
    add("--leak-by-cat", action="store_true", help="leak by regrowing one tensor")


def _add_model(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("model").add_argument
    add("--layers", type=_at_least(1), metavar="N", help="transformer layers")
    add("--width", type=_at_least(1), metavar="N", help="embedding width")
    add("--vocabulary", type=_at_least(1), metavar="N", help="distinct tokens")
    add("--batch", type=_at_least(1), metavar="N", help="sequences per batch")
    add("--sequence", type=_at_least(1), metavar="N", help="longest sequence, in tokens")
    add(
        "--length-spread",
        type=int,
        choices=range(101),
        metavar="PERCENT",
        help="how much shorter a batch can be",
    )


def _add_allocator(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("allocator").add_argument
    add("--capacity", type=byte_size, metavar="BYTES", help="memory of each device")
    add("--expandable", action="store_true", help="use expandable segments")
    add("--max-split-size", type=byte_size, metavar="BYTES", help="never split blocks this large")
    add(
        "--roundup-divisions",
        type=int,
        choices=(0, 2, 4, 8, 16),
        help="round requests to this many steps between powers of two",
    )


def _add_recording(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("recording").add_argument
    add("--stacks", choices=("python", "all"), help="all adds C++ frames")
    add("--max-entries", type=_at_least(1), metavar="N", help="keep each device's last N events")
    add(
        "--record-from-step",
        type=_at_least(0),
        metavar="N",
        help="steps count from 1; 0 also records building the model",
    )
    add("--snapshot-every", type=_at_least(0), metavar="N", help="log a dump every N steps")
    add(
        "--dump-at",
        choices=("end", "forward", "backward", "optimizer", "oom"),
        help="in the last step: at its end, after the forward pass, halfway through the backward "
        "pass, or before gradients are freed. Or at the first OOM, which otherwise skips a batch",
    )
