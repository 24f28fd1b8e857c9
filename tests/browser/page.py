"""The base of the browser tests: draws a graph with memviz, opens it, and reads it back."""

from __future__ import annotations

import atexit
import functools
import os
import subprocess
import tempfile
import unittest
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from chromium import Chromium
from firefox import Firefox
from webdriver import ENTER, Browser

TESTDATA = Path(__file__).resolve().parents[2] / "testdata"
VIEWPORT = (1200, 720)
LEFT, FULL_WIDTH = 14, 1172

# The frames are: all 100, main 100, train 80, forward 50, attention 40, backward 30, load 20.
STACKS = """\
main;load 20
main;train;backward 30
main;train;forward 10
main;train;forward;attention 40
"""

READ_FRAMES = """
return [...document.querySelectorAll(arguments[0] + " .frames > g")]
  .map((g) => {
    const origin = g.ownerSVGElement.getBoundingClientRect();
    const [x, y, width, height] = ["x", "y", "width", "height"].map(
      (side) => Number(g.querySelector("rect").getAttribute(side)));
    const label = g.querySelector("text");
    return [g.querySelector("title").textContent, label?.textContent ?? "", [...g.classList],
            origin.x + x, origin.y + y, width, height];
  });
"""

# Two more frames let the page handle the events that the change brought.
WAIT_UNTIL = """
return new Promise(function check(resolve) {
  if (%s) requestAnimationFrame(() => requestAnimationFrame(resolve));
  else requestAnimationFrame(() => check(resolve));
});
"""


@dataclass
class Frame:
    tooltip: str
    label: str
    classes: list[str]
    x: float
    y: float
    width: float
    height: float

    @property
    def name(self) -> str:
        return self.tooltip.split("\n")[0]

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.width / 2, self.y + self.height / 2


def frames_in_file(path: Path) -> list[Frame]:
    """The frames as the C code drew them."""
    frames = []
    for group in ElementTree.parse(path).iterfind("*[@id='frames']/*"):
        title, rect, *text = group
        label = "".join(text[0].itertext()) if text else ""
        box = (float(rect.attrib[name]) for name in ("x", "y", "width", "height"))
        frames.append(Frame(title.text or "", label, group.attrib["class"].split(), *box))
    return frames


@functools.cache
def shared_browser() -> Browser:
    browser = {"chromium": Chromium, "firefox": Firefox}[
        os.environ.get("TEST_BROWSER", "chromium")
    ]()
    atexit.register(browser.close)
    browser.open("about:blank")
    browser.set_viewport(*VIEWPORT)
    browser.set_color_scheme("light")

    # The start page is not ours to judge.
    browser.console_messages()
    browser.requested_urls()
    return browser


class PageTest(unittest.TestCase):
    """Every test also fails on a console message, or on a request for any file but its own."""

    @classmethod
    def setUpClass(cls):
        if not os.environ.get("MEMVIZ"):
            raise RuntimeError("set MEMVIZ to the path of the program")
        cls.browser = shared_browser()

    def setUp(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.directory = Path(directory.name)

    def tearDown(self):
        self.assertEqual(self.browser.console_messages(), [])
        if (urls := self.browser.requested_urls()) is not None:
            requested = {url.partition("#")[0] for url in urls if not url.startswith("data:")}
            self.assertTrue(requested, "the log of requests does not work")
            self.assertLessEqual(requested, {path.as_uri() for path in self.directory.iterdir()})

    # Opening

    def draw(self, *arguments: str, stacks: str = "") -> Path:
        """Each graph gets a new name, so that opening it loads a new page."""
        path = self.directory / f"{len(list(self.directory.iterdir()))}.svg"
        command = [os.environ["MEMVIZ"], *arguments, "--quiet", "-o", str(path)]
        subprocess.run(command, input=stacks.encode(), check=True)
        return path

    def open(self, path: Path, fragment: str = "") -> Path:
        self.browser.open(path.as_uri() + fragment)
        return path

    def render(self, stacks: str = STACKS, *options: str, fragment: str = "") -> Path:
        return self.open(self.draw("render", *options, stacks=stacks), fragment)

    def snapshot(self, name: str, *options: str) -> Path:
        return self.open(self.draw("memory", str(TESTDATA / name), *options))

    def use_color_scheme(self, scheme: str) -> None:
        self.addCleanup(self.browser.set_color_scheme, "light")
        self.browser.set_color_scheme(scheme)

    def use_viewport(self, width: int, height: int) -> None:
        self.addCleanup(self.browser.set_viewport, *VIEWPORT)
        self.browser.set_viewport(width, height)

    # Reading

    def frames(self, inside: str = "") -> list[Frame]:
        return [Frame(*fields) for fields in self.browser.run(READ_FRAMES, inside)]

    def frame(self, name: str) -> Frame:
        (frame,) = (frame for frame in self.frames() if frame.name == name)
        return frame

    def names(self, css_class: str = "") -> list[str]:
        return [each.name for each in self.frames() if not css_class or css_class in each.classes]

    def value(self, expression: str):
        return self.browser.run(f"return {expression}")

    def text(self, selector: str) -> str:
        return self.value(f"document.querySelector('{selector}').textContent")

    def box(self, selector: str) -> dict[str, float]:
        return self.value(f"document.querySelector('{selector}').getBoundingClientRect().toJSON()")

    def wait_until(self, condition: str) -> None:
        self.browser.run(WAIT_UNTIL % condition)

    # Acting

    def click(self, name: str) -> None:
        self.browser.click(*self.frame(name).centre)

    def click_control(self, selector: str) -> None:
        box = self.box(selector)
        self.browser.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)

    def search(self, pattern: str) -> str:
        """Replaces the search, and returns what the bar says about it."""
        self.browser.press(f"/{pattern}{ENTER}")
        return self.text(".matched")

    # Asserting

    def assert_layout(self, expected: dict[str, tuple[float, float]]) -> None:
        """Just these frames are shown, each with this start and width as shares of the graph."""
        frames = self.frames()
        self.assertCountEqual([frame.name for frame in frames], expected)
        for frame in frames:
            start, width = expected[frame.name]
            self.assertAlmostEqual(frame.x, LEFT + start * FULL_WIDTH, delta=0.05, msg=frame)
            self.assertAlmostEqual(frame.width + 1, width * FULL_WIDTH, delta=0.05, msg=frame)

    def assert_in_view(self, name: str) -> None:
        frame, room = self.frame(name), self.box(".scroller")
        self.assertGreaterEqual(frame.y + 1, max(room["top"], 0))
        self.assertLessEqual(frame.y + frame.height, min(room["bottom"], self.value("innerHeight")))

    def assert_zoomed_to(self, name: str) -> None:
        """The frame fills the width, and is the first one that is not an ancestor."""
        frame = next(frame for frame in self.frames() if "faded" not in frame.classes)
        self.assertEqual((frame.name, round(frame.width + 1)), (name, FULL_WIDTH))
