"""The base of the report's tests: opens a report, works its explorer, and reads what it shows."""

import json
import os
import pickle
import re
import subprocess
import sys
from pathlib import Path

from page import TESTDATA, PageTest

sys.path.append(str(Path(__file__).resolve().parents[1] / "cli"))

from test_overview import job

SHOWN = ".panel:not([hidden])"
PLOT, MAP, FLAME = (f"{SHOWN} {part}" for part in (".plot", ".map canvas", ".flame"))
CARD, TOOLTIP = f"{SHOWN} .card", ".tooltip"

# A cell is its exact bytes if it has a size, and else its text.
READ_TABLE = """
return [...document.querySelectorAll(arguments[0] + " tbody tr")].map((row) =>
  [...row.cells].map((cell) => {
    const size = cell.querySelector(".size");
    return size ? Number(size.title.replace(/\\D/g, "")) : cell.textContent;
  }));
"""
READ_SIZES = """
return [...document.querySelectorAll(arguments[0] + " .size")].map(
  (size) => Number(size.title.replace(/\\D/g, "")));
"""


def recording(name):
    return TESTDATA / "recordings" / f"{name}.pickle.gz"


def memviz(*arguments):
    command = [os.environ["MEMVIZ"], *map(str, arguments), "--quiet"]
    return subprocess.run(command, capture_output=True, check=True, text=True).stdout


def ask(*arguments):
    return json.loads(memviz(*arguments, "--format", "json"))


def bytes_of(drawn):
    return int(re.search(r"([\d,]+) bytes", drawn.tooltip)[1].replace(",", ""))


class ReportTest(PageTest):
    def write(self, blocks, **options):
        path = self.directory / f"{len(list(self.directory.iterdir()))}.pickle"
        path.write_bytes(pickle.dumps(job(blocks, **options)))
        return path

    def report(self, *arguments, fragment=""):
        path = self.directory / f"{len(list(self.directory.iterdir()))}.html"
        memviz("report", *arguments, "-o", path)
        self.open(path, fragment)
        self.wait_until_idle()
        return path

    def wait_until_idle(self):
        self.wait_until("document.body.getAttribute('aria-busy') === 'false'")

    # Reading

    def table(self, selector):
        return self.browser.run(READ_TABLE, f"{SHOWN} {selector}")

    def sizes(self, selector):
        return self.browser.run(READ_SIZES, selector)

    def named(self, selector=FLAME):
        return {each.name.rpartition(":")[2]: each for each in self.frames(selector)}

    def total(self, selector=FLAME):
        frames = self.frames(selector)
        return bytes_of(frames[0]) if frames else 0

    def event(self):
        return int(re.search(r"event (\d+)", self.text(f"{SHOWN} .moment"))[1])

    def moment(self):
        """As --at takes it."""
        words = self.text(f"{SHOWN} .groups h3")
        event = re.search(r"event (\d+)\)?$", words)
        return f"event:{event[1]}" if event else "start" if "start" in words else "end"

    def is_shown(self, selector):
        return self.value(f"!!document.querySelector('{selector}')?.checkVisibility()")

    # Acting

    def reveal(self, selector):
        self.value(f"document.querySelector('{selector}').scrollIntoView({{block: 'nearest'}})")

    def point(self, selector, across=0.5, down=0.5):
        self.reveal(selector)
        box = self.box(selector)
        return box["x"] + across * box["width"], box["y"] + down * box["height"]

    def press_button(self, selector):
        self.browser.click(*self.point(selector))
        self.wait_until_idle()

    def choose(self, choice):
        self.press_button(f'{SHOWN} [data-choice="{choice}"]')

    def focus(self, selector):
        self.value(f"document.querySelector('{selector}').focus()")

    def press_on_timeline(self, keys, holding=""):
        self.focus(PLOT)
        self.browser.press(keys, holding)

    def enter_event(self, event):
        self.browser.run(
            "const box = document.querySelector(arguments[0]); box.value = arguments[1];"
            "box.dispatchEvent(new Event('change'))",
            f"{SHOWN} .event",
            event,
        )

    def click_frame(self, name, selector=FLAME):
        self.reveal(f"{selector} .scroller")
        self.browser.click(*self.named(selector)[name].centre)

    def search_for(self, text, selector=FLAME):
        self.press_button(f"{selector} .search")
        self.browser.press(text)

    # Asserting

    def assert_shows_top(self, path, *options, by="site"):
        """The table, the flame graph and the timeline have the figures of `top` at the moment."""
        top = ask("top", path, "--at", self.moment(), "--by", by, "-n", 10, *options)
        rows = self.table(".groups")
        self.assertEqual(self.sizes(f"{SHOWN} .groups h3"), [top["total"]])
        self.assertEqual([row[0] for row in rows], [row["bytes"] for row in top["rows"]])
        self.assertEqual(self.total(), top["total"])
        self.assertIn(self.sizes(f"{SHOWN} .moment")[:1], ([top["total"]], []))

        # Of equal rows, either may be the last that is listed.
        for row in top["rows"]:
            if row["bytes"] > rows[-1][0] and re.fullmatch(r"[\w./]+(:\d+:\w+)?", row["site"]):
                listed = [(each[0], each[2], each[3]) for each in rows]
                self.assertIn((row["bytes"], f"{row['count']:,}", row["site"]), listed)

    def assert_shows_allocations(self, path, *options):
        listed = ask("allocations", path, "--at", self.moment(), "-n", 10, *options)
        figures = ["pinned", "size"] if "--pins" in options else ["size"]
        self.assertEqual(
            [row[: len(figures)] for row in self.table(".allocations")],
            [[row[key] for key in figures] for row in listed["rows"] if row[figures[0]]],
        )

    def assert_shows_segments(self, path, *options):
        (device,) = ask("stats", path, "--at", self.moment(), *options)["files"][0]["devices"]
        pinned = ask("allocations", path, "--at", self.moment(), "--pins", *options)["total"]
        self.assertEqual(
            self.sizes(f"{SHOWN} .map .summary"), [device["free"], pinned, device["largest_free"]]
        )
