"""A real terminal for tests: a tmux server of its own, with one window that runs a shell line."""

from __future__ import annotations

import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from support import HANG_SECONDS, environment

POLL_SECONDS = 0.005


class Tmux:
    def __init__(self, line: str, cwd: Path, size: tuple[int, int]) -> None:
        # A socket's path must be short, so it does not go into the test's directory.
        self.home = tempfile.TemporaryDirectory()
        self.call("new-session", "-d", "-x", size[0], "-y", size[1], "-c", cwd, "sh", "-c", line)

    def close(self) -> None:
        self.call("kill-server")
        self.home.cleanup()

    def call(self, *args: object) -> str:
        socket = f"{self.home.name}/socket"
        return subprocess.run(
            ["tmux", "-u", "-f", "/dev/null", "-S", socket, *map(str, args)],
            env=environment(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            encoding="utf-8",
            timeout=HANG_SECONDS,
            check=True,
        ).stdout

    def press(self, *keys: str) -> None:
        """Keys by their names in tmux, such as `Enter`, `C-z` or `q`."""
        self.call("send-keys", "--", *keys)

    def enter(self, text: str) -> None:
        self.call("send-keys", "-l", "--", text + "\r")

    def resize(self, columns: int, rows: int) -> None:
        self.call("resize-window", "-x", columns, "-y", rows)

    def variable(self, name: str) -> str:
        return self.call("display-message", "-p", f"#{{{name}}}").strip()

    def screen(self, with_styles: bool = False) -> str:
        return self.call("capture-pane", "-p", *(["-e"] if with_styles else []))

    def wait(self, condition: Callable[[str], object], what: object = "") -> str:
        """The first screen for which the condition holds."""
        deadline = time.monotonic() + HANG_SECONDS
        while not condition(screen := self.screen()):
            if time.monotonic() > deadline:
                raise AssertionError(f"the screen never showed {what}:\n{screen}")
            time.sleep(POLL_SECONDS)
        return screen

    def wait_for(self, *phrases: str) -> str:
        return self.wait(lambda screen: all(phrase in screen for phrase in phrases), phrases)
