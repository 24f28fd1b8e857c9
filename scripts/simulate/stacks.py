"""Code positions, and the frame lists that a capture makes of them."""

from __future__ import annotations

from typing import NamedTuple

from .recording import Frames, Record, fresh

PROJECT = "/workspace/gpt/"
TORCH = "/workspace/venv/lib/python3.10/site-packages/torch/"


class Position(NamedTuple):
    filename: str
    line: int
    name: str


def user(file: str, line: int, name: str) -> Position:
    return Position(PROJECT + file, line, name)


def library(file: str, line: int, name: str) -> Position:
    return Position(TORCH + file, line, name)


class StackTable:
    """Shares objects as PyTorch does: one dict per code position, a new list per capture."""

    def __init__(self) -> None:
        self._frames: dict[Position, Record] = {}

    def capture(self, *outermost_first: Position) -> Frames:
        return [self._frame(position) for position in reversed(outermost_first)]

    def _frame(self, position: Position) -> Record:
        if position not in self._frames:
            self._frames[position] = {
                "name": fresh(position.name),
                "filename": fresh(position.filename),
                "line": position.line,
            }
        return self._frames[position]
