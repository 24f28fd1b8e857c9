"""The report: its flame graphs against `top`, its controls, and its looks."""

import itertools
import json
import os
import pickle
import re
import subprocess
import sys
from pathlib import Path

from color import VISIONS, blend, contrast, difference, parse
from page import TESTDATA, PageTest
from webdriver import ARROW_LEFT, ARROW_RIGHT, ENTER

sys.path.append(str(Path(__file__).resolve().parents[1] / "cli"))

from support import block, frame
from test_names_stay_text import MARKUP, NAMES, write_job
from test_overview import job, long_frames

MIB = 1 << 20
LEAST_CONTRAST = 4.5  # WCAG's level AA.
LEAST_DIFFERENCE = 10
OOM, TWO_DEVICES = (
    str(TESTDATA / "recordings/b_full_leak_expandable.pickle.gz"),
    str(TESTDATA / "two-devices.json.gz"),
)
MOVING, END = (f".panel:not([hidden]) .flame.{role}" for role in ("follows", "fixed"))
CHANGE = ".flame.difference"
PLOT = ".panel:not([hidden]) .plot"

# The colour of each kind of block in the segment layout. The last kind, free, has none.
FILL_COLORS = """
const probe = document.body.appendChild(document.createElement("i"));
const colors = [];
while (getComputedStyle(probe).getPropertyValue(`--k${colors.length + 1}`)) {
  probe.style.color = `var(--k${colors.length})`;
  colors.push(getComputedStyle(probe).color);
}
return colors;
"""

# The ink, its opacity and the ground of each text, without repeats. Hatching has two grounds.
TEXT_PAINTS = r"""
const paints = new Map();
for (const element of document.querySelectorAll("body *")) {
  const hasText = [...element.childNodes].some((node) => node.nodeType === 3 && node.data.trim());
  if (!hasText || !element.checkVisibility() || element.closest("svg, :disabled")) continue;
  const { color, opacity } = getComputedStyle(element);
  let grounds = null;
  for (let under = element; !grounds; under = under.parentElement) {
    const { backgroundImage, backgroundColor } = getComputedStyle(under);
    grounds = (backgroundImage + backgroundColor).match(/rgb\(.*?\)/g);
  }
  for (const ground of grounds) {
    const where = `${element.parentElement.className} > ${element.tagName}`;
    paints.set(color + opacity + ground, [color, Number(opacity), ground, where]);
  }
}
return [...paints.values()];
"""


def memviz(*arguments):
    command = [os.environ["MEMVIZ"], *map(str, arguments), "--quiet"]
    return subprocess.run(command, capture_output=True, check=True, text=True).stdout


def top_total(path, *options):
    return json.loads(memviz("top", path, *options, "--format", "json"))["total"]


def bytes_of(drawn):
    return int(re.search(r"\(([\d,]+) bytes\)", drawn.tooltip)[1].replace(",", ""))


def stack(mebibytes, *names):
    return block(mebibytes * MIB, *(frame("job.py", 1, name) for name in names))


BEFORE = [stack(40, "main", "train", "forward"), stack(30, "main", "train", "backward")]
BEFORE += [stack(20, "main", "load"), stack(10, "main", "evaluate")]
AFTER = [stack(80, "main", "train", "forward"), stack(10, "main", "train", "backward"), BEFORE[2]]


class ReportTest(PageTest):
    def write(self, blocks, **options):
        path = self.directory / f"{len(list(self.directory.iterdir()))}.pickle"
        path.write_bytes(pickle.dumps(job(blocks, **options)))
        return path

    def report(self, *arguments):
        path = self.directory / f"{len(list(self.directory.iterdir()))}.html"
        memviz("report", *arguments, "-o", path)
        self.open(path)

    def named(self, selector):
        return {each.name.rpartition(":")[2]: each for each in self.frames(selector)}

    def total(self, selector):
        return bytes_of(self.frames(selector)[0])

    def event(self):
        return int(re.search(r"event (\d+)", self.text(f"{MOVING} figcaption"))[1])

    def reveal(self, selector):
        self.value(f"document.querySelector('{selector}').scrollIntoView({{block: 'center'}})")

    def press_button(self, selector):
        self.reveal(selector)
        self.click_control(selector)

    def click_frame(self, selector, name):
        self.reveal(selector)
        self.browser.click(*self.named(selector)[name].centre)

    def click_timeline(self, share):
        self.reveal(PLOT)
        box = self.box(PLOT)
        self.browser.click(box["x"] + share * box["width"], box["y"] + box["height"] / 2)

    def search_for(self, text):
        self.press_button(f"{MOVING} .search")
        self.browser.press(text)


class Totals(ReportTest):
    def test_the_peak_and_the_end_match_top(self):
        for name in (
            "recordings/b_full_leak_expandable.pickle.gz",
            "training.pickle",
            "recordings/d_adamw_all_stacks.pickle.gz",
        ):
            path = TESTDATA / name
            self.report(path)
            expected = [top_total(path, "--at", moment) for moment in ("peak", "end")]
            self.assertEqual([self.total(MOVING), self.total(END)], expected, name)

    def test_stacks_that_do_not_fit_still_count(self):
        self.report(self.write(block(512, own) for own in long_frames(9000, 150)))
        self.assertEqual(self.total(END), 9000 * 512)
        self.search_for("job")
        self.assertIn("too thin to be in this file", self.text(f"{END} .matched"))

    def test_the_frames_switch_shows_the_stacks_of_that_option(self):
        path = TESTDATA / "recordings/d_adamw_all_stacks.pickle.gz"
        self.report(path)
        counts = []
        for choice in ("user", "compact", "python", "default"):
            self.press_button(f'button[data-frames="{choice}"]')
            lines = memviz("folded", path, "--frames", choice, "--state", "active_allocated")
            own = set(re.findall(r"[^;\s]+\.py:\d+:[^;\s]+", lines))
            names = {each.name for each in self.frames(END)}
            self.assertLessEqual({name for name in names if ".py:" in name}, own, choice)
            self.assertEqual(self.total(END), top_total(path), choice)
            counts.append(len(names))
        self.assertEqual(len(set(counts)), 4)

    def test_the_device_switch_turns_every_section(self):
        self.report(TWO_DEVICES)
        for device in (1, -1, 0):
            self.press_button(f'#sites button[data-device="{device}"]')
            shown = "[...document.querySelectorAll('.panel')].filter((p) => p.checkVisibility())"
            self.assertEqual(set(self.value(f"{shown}.map((p) => +p.dataset.device)")), {device})
            for graph, moment in ((MOVING, "peak"), (END, "end")):
                expected = top_total(TWO_DEVICES, "--device", device, "--at", moment)
                if expected:
                    self.assertEqual(self.total(graph), expected, (device, moment))
                else:
                    self.assertIn("0 B", self.text(f"{graph} figcaption"))


class Timeline(ReportTest):
    def test_a_click_shows_a_nearby_moment(self):
        self.report(OOM)
        events = []
        for share in (0.03, 0.3, 0.7, 0.9):
            self.click_timeline(share)
            events.append(self.event())
            self.assertEqual(self.total(MOVING), top_total(OOM, "--at", f"event:{events[-1]}"))
            plot, cursor = self.box(PLOT), self.box(f"{PLOT} .cursor:not(.ghost)")
            self.assertAlmostEqual((cursor["x"] - plot["x"]) / plot["width"], share, delta=0.03)
        self.assertEqual(events, sorted(set(events)))

    def test_arrow_keys_step_and_stop_at_the_first_moment(self):
        self.report(OOM)
        self.click_timeline(0.002)
        first = self.event()
        self.browser.press(ARROW_RIGHT * 2)
        self.assertGreater(self.event(), first)
        self.assertEqual(self.total(MOVING), top_total(OOM, "--at", f"event:{self.event()}"))
        self.browser.press(ARROW_LEFT * 4)
        self.assertEqual(self.event(), first)

    def test_reset_returns_to_the_peak(self):
        self.report(OOM)
        peak = self.total(MOVING)
        self.click_timeline(0.1)
        self.assertLess(self.total(MOVING), peak)
        self.press_button(f"{MOVING} .back")
        self.assertEqual(self.total(MOVING), peak)


class FlameGraphs(ReportTest):
    def assert_shares(self, selector, **expected):
        frames = self.named(selector)
        width = frames.pop("all").width
        self.assertEqual(
            {name: round((f.width + 1) / (width + 1), 2) for name, f in frames.items()}, expected
        )

    def test_zoom_and_reset(self):
        whole = dict(main=1, train=0.7, forward=0.4, backward=0.3, load=0.2, evaluate=0.1)
        self.report(self.write(BEFORE))
        self.assert_shares(END, **whole)
        self.click_frame(END, "train")
        self.assert_shares(END, main=1, train=1, forward=0.57, backward=0.43)
        self.assert_shares(MOVING, **whole)
        self.press_button(f"{END} .reset")
        self.assert_shares(END, **whole)

    def test_search_ignores_case_and_counts_nested_matches_once(self):
        self.report(self.write([*BEFORE, stack(4, "main", "backward", "forward")]))
        self.search_for("WARD")
        lit = {name for name, each in self.named(END).items() if "faded" not in each.classes}
        self.assertEqual(lit, {"forward", "backward"})
        self.assertIn("74.0 MiB", self.text(f"{END} .matched"))

    def test_the_page_scrolls_to_a_match_and_the_status_line(self):
        self.report(OOM)
        self.value(f"document.querySelector('{MOVING} .search').scrollIntoView({{block: 'end'}})")
        self.click_control(f"{MOVING} .search")
        self.browser.press("attention" + ENTER)
        cursor, status = (self.box(f"{MOVING} {part}") for part in (".frame-cursor", ".status"))
        self.assertLessEqual(cursor["bottom"], status["top"])
        self.assertLessEqual(status["bottom"], self.value("innerHeight") + 1)

    def test_a_stack_that_vanished_stays_visible(self):
        self.report(self.write(AFTER), "--baseline", self.write(BEFORE))
        self.assertEqual(self.total(CHANGE), 110 * MIB)
        self.assert_shares(
            CHANGE, main=1, train=0.79, forward=0.57, backward=0.21, load=0.14, evaluate=0.07
        )
        frames = self.named(CHANGE)
        kinds = {"forward": "c8", "backward": "c1", "load": "c4", "evaluate": "gone"}
        self.assertEqual({name: frames[name].classes[0] for name in kinds}, kinds)
        self.assertEqual(self.text(f"{CHANGE} .key"), "shrankabout the samegrewgone")
        self.assertIn("-10.0 MiB", frames["evaluate"].tooltip)

    def test_names_stay_text(self):
        new, old = (write_job(self.directory, names) for names in (NAMES, NAMES[::-1]))
        self.report(self.directory / new, "--baseline", self.directory / old, "--title", MARKUP[0])
        self.search_for("<planted>")
        self.click_frame(END, MARKUP[0])
        self.browser.move_to(1, 1)
        self.assertIn(MARKUP[0], self.text(f"{END} .status"))
        self.assertEqual(self.text("h1"), MARKUP[0])
        for name in MARKUP:
            self.assertIn(name, " ".join(each.name for each in self.frames(CHANGE)))
        self.assertEqual(self.value("document.querySelector('planted, [planted], [onload]')"), None)


class Looks(ReportTest):
    def test_a_phone_does_not_scroll_sideways(self):
        self.use_viewport(380, 720)
        wordy = self.write([stack(2, "f" * 300)], devices=9, ooms=1)
        wordy = wordy.rename(wordy.with_name("n" * 200))
        page = "document.documentElement"
        cases = {"job": [TESTDATA, "--baseline", OOM], "devices": [TWO_DEVICES], "wordy": [wordy]}
        for case, arguments in cases.items():
            with self.subTest(case):
                self.report(*arguments)
                self.assertEqual(self.value(f"{page}.scrollWidth - {page}.clientWidth"), 0)

    def test_categories_differ_for_colour_blind_readers(self):
        self.report(OOM)
        fills = self.browser.run(FILL_COLORS)
        self.assertGreater(len(fills), 10)
        for vision, (a, b) in itertools.product(VISIONS, itertools.combinations(fills, 2)):
            with self.subTest(vision, pair=(a, b)):
                self.assertGreaterEqual(difference(parse(a), parse(b), vision), LEAST_DIFFERENCE)

    def test_text_is_legible_in_light_and_dark(self):
        self.report(TESTDATA, "--baseline", TESTDATA / "recordings/d_adamw_all_stacks.pickle.gz")
        self.press_button('button[data-frames="default"]')
        self.click_frame(END, "main")
        pages = []
        for scheme in ("light", "dark"):
            self.use_color_scheme(scheme)
            pages.append(sum(parse(self.value("getComputedStyle(document.body).backgroundColor"))))
            paints = self.browser.run(TEXT_PAINTS)
            self.assertGreater(len(paints), 10)
            for ink, opacity, ground, where in paints:
                with self.subTest(scheme, ink=ink, ground=ground, where=where):
                    ratio = contrast(blend(parse(ink), opacity, parse(ground)), parse(ground))
                    self.assertGreaterEqual(ratio, LEAST_CONTRAST)
        self.assertGreater(*pages)
