"""A row of the benchmark's table: memviz, what it is measured beside, and its targets."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from measure import Program


@dataclass(frozen=True)
class Row:
    """Its targets are how many times faster, and smaller, memviz is to be. 1/12 allows 12 times."""

    work: str
    beside: str
    ours: Callable[[], Program]  # a function, so that only the files of the chosen rows are made
    peer: Callable[[], Program]
    faster: float
    smaller: float | None = None
    under_bytes: int | None = None
