"""Keeps the hook's faults from the job. Every way into the hook goes through here."""

from __future__ import annotations

import os

# Every Python of the job imports this module, and the import of typing would slow each start.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

_has_warned = False


def attempt(purpose: str, action: Callable[..., object], *args: object) -> None:
    """Calls `action`. The first fault of a process is a warning, and the others are silent."""
    try:
        action(*args)
    except Exception as error:
        _warn(purpose, error)


def _warn(purpose: str, error: Exception) -> None:
    global _has_warned
    if _has_warned:
        return
    _has_warned = True

    cause = f"{type(error).__name__}: {error}".splitlines()[0].rstrip(".")
    line = f"memviz: warning: process {os.getpid()} cannot {purpose} ({cause}); the job goes on\n"
    try:
        # Not through sys.stderr, which the job may have replaced, or may be writing to.
        os.write(2, line.encode(errors="replace"))
    except OSError:
        return


def call_before(owner: object, name: str, purpose: str, action: Callable[..., object]) -> None:
    """From now on, `action` gets the positional arguments of each call of `owner.name` first."""
    import functools

    original = getattr(owner, name, None)
    if original is None:
        return

    @functools.wraps(original)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        attempt(purpose, action, *args)
        return original(*args, **kwargs)

    setattr(owner, name, wrapper)
