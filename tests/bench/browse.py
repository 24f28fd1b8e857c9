"""Times the keys of `memviz browse` in a terminal, and prints a table."""

from __future__ import annotations

import fcntl
import os
import select
import statistics
import struct
import subprocess
import termios
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import inputs
from measure import BenchError

ROWS, COLUMNS = 60, 200
TWO_FRAMES_MS = 33
# A screen is complete when nothing more has come for this long.
QUIET_SECONDS = 0.1
HANG_SECONDS = 60

# The work, the keys that lead to it, and the keys that are timed. Each must change the screen.
ACTIONS = [
    ("Moving in time, flame graph", "1", "]" * 12 + "[" * 12),
    ("Moving in time, top sites", "3", "]" * 12 + "[" * 12),
    ("Moving in time, allocations", "4", "]" * 12 + "[" * 12),
    ("Moving in time, pins", "5", "]" * 12 + "[" * 12),
    ("Going to the next step", "1", "s" * 24),
    ("Zooming the timeline", "1", "+" * 8 + "-" * 8),
    ("Switching the frames", "1", "f" * 10),
    ("Switching the grouping", "1", "g" * 12),
]


def read_screen(terminal: int) -> tuple[bytes, float]:
    """What the program draws next, and when its last byte came."""
    drawn, end = b"", 0.0
    while select.select([terminal], [], [], QUIET_SECONDS if drawn else HANG_SECONDS)[0]:
        drawn += os.read(terminal, 1 << 16)
        end = time.perf_counter()
    if not drawn:
        raise BenchError("memviz browse drew nothing")
    return drawn, end


def press(terminal: int, key: str) -> float:
    """The milliseconds until the screen is complete."""
    start = time.perf_counter()
    os.write(terminal, key.encode())
    return (read_screen(terminal)[1] - start) * 1000


@contextmanager
def browsing(memviz: Path, snapshot: Path) -> Iterator[int]:
    """Yields the terminal, once it shows the first screen."""
    terminal, its_side = os.openpty()
    fcntl.ioctl(its_side, termios.TIOCSWINSZ, struct.pack("4H", ROWS, COLUMNS, 0, 0))
    with subprocess.Popen(
        [memviz, "browse", snapshot, "--quiet", "--at", "step:10"],
        stdin=its_side,
        stdout=its_side,
        env={**os.environ, "TERM": "xterm-256color"},
        start_new_session=True,
    ) as process:
        os.close(its_side)
        try:
            drawn = b""
            while b"quit" not in drawn:
                drawn += read_screen(terminal)[0]
            yield terminal
        finally:
            process.terminate()
            os.close(terminal)


def time_keys(memviz: Path, snapshot: Path, leading: str, timed: str) -> list[float]:
    with browsing(memviz, snapshot) as terminal:
        press(terminal, leading)
        return [press(terminal, key) for key in timed]


def print_table(memviz: Path, snapshot: Path | None = None) -> None:
    snapshot = snapshot or inputs.recorded(inputs.MILLION)
    print("| A key in `browse`, a million events | Median | Slowest | Target |\n|---|---|---|---|")
    for work, leading, timed in ACTIONS:
        times = time_keys(memviz, snapshot, leading, timed)
        verdict = "" if statistics.median(times) <= TWO_FRAMES_MS else ": MISSED"
        figures = f"{statistics.median(times):.1f} ms | {max(times):.1f} ms"
        print(f"| {work} | {figures} | {TWO_FRAMES_MS} ms{verdict} |", flush=True)
