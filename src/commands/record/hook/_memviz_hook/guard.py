"""Keeps the hook's faults from the job. Every way into the hook goes through here."""

from __future__ import annotations

import os

from .marks import has_mark, leave_mark

# Every Python of the job imports this module, and the import of typing would slow each start.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

_failed_purposes: set[str] = set()


def attempt(purpose: str, action: Callable[..., object], *args: object) -> None:
    """Calls `action`. The first fault with each purpose is a warning, and the others are silent."""
    try:
        action(*args)
    except Exception as error:
        if is_from_signal_handler(error):
            raise
        if purpose not in _failed_purposes:
            _failed_purposes.add(purpose)
            _warn(purpose, error)


def is_from_signal_handler(error: Exception) -> bool:
    """A handler of the job can run in the middle of the hook. What it raises is for the job."""
    import signal
    import traceback

    handlers = map(signal.getsignal, signal.valid_signals())
    codes = {getattr(handler, "__code__", None) for handler in handlers}
    return any(frame.f_code in codes for frame, _ in traceback.walk_tb(error.__traceback__))


def _warn(purpose: str, error: Exception) -> None:
    leave_mark("fault")
    if has_mark("quiet"):
        return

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

    original: Any = getattr(owner, name, None)
    if original is None:
        return

    @functools.wraps(original)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        attempt(purpose, action, *args)
        return original(*args, **kwargs)

    setattr(owner, name, wrapper)
