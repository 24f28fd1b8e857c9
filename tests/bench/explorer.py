"""Times the report's explorer in Chromium, and prints a table."""

from __future__ import annotations

import statistics
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from typing import Any

import inputs
from measure import MB, ROOT, WORK

sys.path.append(str(ROOT / "tests" / "browser"))

from chromium import Chromium

OPENINGS = 5
# An answer within this time feels instant.
INSTANT_MS, OPENING_MS = 100, 2000

# The milliseconds from the start of loading until the explorer has been painted.
TIME_OPENING = """
return new Promise(function check(resolve) {
  if (document.body.getAttribute("aria-busy") !== "false") return setTimeout(check, 1, resolve);
  requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
});
"""
# The milliseconds from each key until the page has been painted.
TIME_KEYS = """
const [plot, keys, times] = [document.querySelector(".plot"), arguments[0], []];
return (async () => {
  for (const key of keys) {
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    const start = performance.now();
    plot.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    times.push(performance.now() - start);
  }
  return times;
})();
"""

ZOOM = ["+"] * 12 + ["-"] * 12
ACTIONS = [
    ("Choosing a moment", "", ["S"] * 24),
    ("Zooming, stacked by site", "", ZOOM),
    ("Zooming, single allocations", "stacking=allocation", ZOOM),
    ("Lighting up a site", "", ["ArrowUp"] * 8),
]


def open_page(browser: Any, page: Path, view: str = "") -> float:
    browser.open("about:blank")
    browser.open(f"{page.as_uri()}#section=timeline&{view}")
    return float(browser.run(TIME_OPENING))


def print_row(work: str, times: list[float], target: int) -> None:
    verdict = "" if statistics.median(times) <= target else ": MISSED"
    figures = f"{statistics.median(times):,.0f} ms | {max(times):,.0f} ms | {target:,} ms{verdict}"
    print(f"| {work} | {figures} |", flush=True)


def print_table(memviz: Path) -> None:
    page = WORK / "explorer.html"
    snapshot = inputs.recorded(inputs.MILLION)
    subprocess.run([memviz, "report", snapshot, "--quiet", "-o", page], check=True)
    print("| The report of a million events | Median | Slowest | Target |\n|---|---|---|---|")
    with closing(Chromium()) as browser:
        browser.set_viewport(1440, 900)
        opening = [open_page(browser, page) for _ in range(OPENINGS)]
        print_row(f"Opening its {page.stat().st_size / MB:.1f} MB", opening, OPENING_MS)
        for work, view, keys in ACTIONS:
            open_page(browser, page, view)
            print_row(work, browser.run(TIME_KEYS, keys), INSTANT_MS)
