"""What the tests ask of a browser. chromium.py and firefox.py speak to the real ones."""

from __future__ import annotations

import shutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

TAB = "\ue004"
ENTER = "\ue007"
SHIFT = "\ue008"
CONTROL = "\ue009"
ALT = "\ue00a"
ESCAPE = "\ue00c"
END = "\ue010"
HOME = "\ue011"
ARROW_LEFT = "\ue012"
ARROW_UP = "\ue013"
ARROW_RIGHT = "\ue014"
ARROW_DOWN = "\ue015"

TIMEOUT_SECONDS = 60
NEXT_FRAMES = "return new Promise((r) => requestAnimationFrame(() => requestAnimationFrame(r)))"


def find_program(*names: str) -> str:
    for name in names:
        if path := shutil.which(name):
            return path
    raise RuntimeError(f"{names[0]} is not on PATH; on Debian, run scripts/install-packages test")


class Browser(ABC):
    """One tab, until close()."""

    close: Callable[[], None]

    @abstractmethod
    def command(self, name: str, **parameters: Any) -> Any:
        """A command of WebDriver, by its name in Firefox, such as "Navigate"."""

    @abstractmethod
    def set_viewport(self, width: int, height: int) -> None: ...

    @abstractmethod
    def set_color_scheme(self, scheme: str) -> None: ...

    @abstractmethod
    def console_messages(self) -> list[str]:
        """Those since the last call."""

    @abstractmethod
    def requested_urls(self) -> list[str] | None:
        """Those since the last call, or None if the browser does not tell."""

    # The page

    def _navigate(self, name: str, **parameters: Any) -> None:
        self.command(name, **parameters)
        # Some versions of Chromium drop the input that comes before a page's first frame.
        self.run(NEXT_FRAMES)

    def open(self, url: str) -> None:
        self._navigate("Navigate", url=url)

    def reload(self) -> None:
        self._navigate("Refresh")

    def back(self) -> None:
        self._navigate("Back")

    def forward(self) -> None:
        self._navigate("Forward")

    def run(self, script: str, *arguments: Any) -> Any:
        """Runs the body of a function, and waits for the promise that it may return."""
        return self.command("ExecuteScript", script=script, args=arguments)

    # Input

    def _perform(self, kind: str, *actions: dict[str, Any]) -> None:
        self.command("PerformActions", actions=[{"type": kind, "id": kind, "actions": actions}])

    def move_to(self, x: float, y: float, *then: dict[str, Any]) -> None:
        move = {"type": "pointerMove", "x": round(x), "y": round(y), "duration": 0}
        self._perform("pointer", move, *then)

    def click(self, x: float, y: float) -> None:
        self.move_to(x, y, {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0})

    def drag(self, start: tuple[float, float], end: tuple[float, float], holding: str = "") -> None:
        move = {"type": "pointerMove", "x": round(end[0]), "y": round(end[1]), "duration": 0}
        with self._holding(holding):
            self.move_to(
                *start,
                {"type": "pointerDown", "button": 0},
                move,
                {"type": "pointerUp", "button": 0},
            )

    def turn_wheel(self, x: float, y: float, down: int, holding: str = "") -> None:
        with self._holding(holding):
            turn = {"x": round(x), "y": round(y), "deltaX": 0, "deltaY": down}
            self._perform("wheel", {"type": "scroll", **turn})
        self.run(NEXT_FRAMES)

    @contextmanager
    def _holding(self, keys: str) -> Iterator[None]:
        self._perform("key", *({"type": "keyDown", "value": key} for key in keys))
        yield
        self._perform("key", *({"type": "keyUp", "value": key} for key in keys))

    def press(self, keys: str, holding: str = "") -> None:
        strokes = [("keyDown", key) for key in holding]
        strokes += [(kind, key) for key in keys for kind in ("keyDown", "keyUp")]
        strokes += [("keyUp", key) for key in holding]
        self._perform("key", *({"type": kind, "value": key} for kind, key in strokes))
