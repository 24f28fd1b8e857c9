"""Code positions, and the frame lists that a capture makes of them."""

from __future__ import annotations

from typing import NamedTuple

from . import native
from .native import Native
from .recording import Frames, Record, fresh

PROJECT = "/workspace/gpt/"
TORCH = "/workspace/venv/lib/python3.10/site-packages/torch/"


class Position(NamedTuple):
    filename: str
    line: int
    name: str


# The Python part of a stack, outermost first. It is empty on the autograd thread.
Calls = tuple[Position, ...]


def user(file: str, line: int, name: str) -> Calls:
    return (Position(PROJECT + file, line, name),)


def library(file: str, line: int, name: str) -> Calls:
    return (Position(TORCH + file, line, name),)


MODULE_CALL = library("nn/modules/module.py", 1775, "_wrapped_call_impl") + library(
    "nn/modules/module.py", 1786, "_call_impl"
)


class StackTable:
    """Shares objects as PyTorch does: one dict per code position, a new list per capture."""

    def __init__(self, with_cpp: bool) -> None:
        self._with_cpp = with_cpp
        self._frames: dict[Position, Record] = {}
        self._stacks: dict[tuple[Calls, Native], Frames] = {}

    def capture(self, calls: Calls, inner: Native) -> Frames:
        """The stack, innermost first, of C++ code `inner` reached through Python `calls`."""
        stack = self._stacks.get((calls, inner))
        if stack is None:
            positions = _mixed(calls, inner) if self._with_cpp else calls[::-1]
            stack = self._stacks[calls, inner] = [self._frame(p) for p in positions]
        return stack.copy()

    def _frame(self, position: Position) -> Record:
        if position not in self._frames:
            self._frames[position] = {
                "name": fresh(position.name),
                "filename": fresh(position.filename),
                "line": position.line,
            }
        return self._frames[position]


def _mixed(calls: Calls, inner: Native) -> Calls:
    """Interleave Python frames with the interpreter's own, between C++ code and thread entry."""
    positions = _cpp(native.UNWINDER + inner)
    if not calls:
        return positions + _cpp(native.AUTOGRAD_THREAD)
    for call in reversed(calls[1:]):
        is_call_operator = call.name == "_wrapped_call_impl"
        positions += (call, *_cpp(native.OBJECT_CALL if is_call_operator else native.METHOD_CALL))
    return (*positions, calls[0], *_cpp(native.MAIN_THREAD))


def _cpp(frames: Native) -> Calls:
    return tuple(Position(filename, 0, name) for name, filename in frames)
