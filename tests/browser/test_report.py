"""The report's flame graphs, and its looks."""

import itertools
import re

from color import VISIONS, blend, contrast, difference, parse
from page import TESTDATA
from report_page import CARD, FLAME, PLOT, SHOWN, TOOLTIP, ReportTest, ask, memviz, recording
from webdriver import ENTER

# isort: split
from support import block, frame
from test_names_stay_text import MARKUP, NAMES, write_job
from test_overview import long_frames

MIB = 1 << 20
LEAST_CONTRAST = 4.5  # WCAG's level AA.
LEAST_DIFFERENCE = 10
OOM, CPP = recording("b_full_leak_expandable"), recording("d_adamw_all_stacks")
TWO_DEVICES = TESTDATA / "two-devices.json.gz"
CHANGE = ".flame.difference"

# The colours of the style sheet whose names begin with the argument, and go on with a number.
PALETTE = """
const probe = document.body.appendChild(document.createElement("i"));
const colors = [];
while (getComputedStyle(probe).getPropertyValue(arguments[0] + colors.length)) {
  probe.style.color = `var(${arguments[0]}${colors.length})`;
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

READ_RIGHT_EDGES = """
return [...document.querySelectorAll("td")].map(
  (cell) => [cell.dataset.of, cell.getBoundingClientRect().right]);
"""


def stack(mebibytes, *names):
    return block(mebibytes * MIB, *(frame("job.py", 1, name) for name in names))


BEFORE = [stack(40, "main", "train", "forward"), stack(30, "main", "train", "backward")]
BEFORE += [stack(20, "main", "load"), stack(10, "main", "evaluate")]
AFTER = [stack(80, "main", "train", "forward"), stack(10, "main", "train", "backward"), BEFORE[2]]


class Stacks(ReportTest):
    def test_stacks_that_do_not_fit_still_count(self):
        self.report(self.write(block(512, own) for own in long_frames(9000, 150)))
        self.assertEqual(self.total(), 9000 * 512)
        self.assertEqual(self.table(".groups")[0][3], "other sites")
        self.search_for("job")
        self.assertIn("too thin to be in this file", self.text(f"{FLAME} .matched"))

    def test_the_frames_switch_shows_the_stacks_of_that_option(self):
        self.report(CPP, fragment="#at=999999")
        counts = []
        for choice in ("user", "compact", "python", "default"):
            self.press_button(f'button[data-frames="{choice}"]')
            lines = memviz("folded", CPP, "--frames", choice, "--state", "active_allocated")
            own = set(re.findall(r"[^;\s]+\.py:\d+:[^;\s]+", lines))
            names = {each.name for each in self.frames(FLAME)}
            self.assertLessEqual({name for name in names if ".py:" in name}, own, choice)
            self.assertEqual(self.total(), ask("top", CPP)["total"], choice)
            counts.append(len(names))
        self.assertEqual(len(set(counts)), 4)

    def test_a_search_says_where_it_finds_more(self):
        self.report(CPP)
        self.search_for("_call_impl")
        self.assertRegex(self.text(f"{FLAME} .better"), r"Show [\d.]+ [MG]iB in ")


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
        self.assert_shares(FLAME, **whole)
        self.click_frame("train")
        self.assert_shares(FLAME, main=1, train=1, forward=0.57, backward=0.43)
        self.press_button(f"{FLAME} .reset")
        self.assert_shares(FLAME, **whole)

    def test_search_ignores_case_and_counts_nested_matches_once(self):
        self.report(self.write([*BEFORE, stack(4, "main", "backward", "forward")]))
        self.search_for("WARD")
        lit = {name for name, each in self.named(FLAME).items() if "faded" not in each.classes}
        self.assertEqual(lit, {"forward", "backward"})
        self.assertIn("74.0 MiB", self.text(f"{FLAME} .matched"))

    def test_the_page_scrolls_to_a_match_and_the_status_line(self):
        self.report(OOM)
        self.value(f"document.querySelector('{FLAME} .search').scrollIntoView({{block: 'end'}})")
        self.click_control(f"{FLAME} .search")
        self.browser.press("linear.py" + ENTER)
        cursor, status = (self.box(f"{FLAME} {part}") for part in (".frame-cursor", ".status"))
        self.assertLessEqual(self.box("#timeline")["bottom"], cursor["top"])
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
        self.click_frame(MARKUP[0])
        self.browser.move_to(1, 1)
        self.assertIn(MARKUP[0], self.text(f"{FLAME} .status"))
        self.assertEqual(self.text("h1"), MARKUP[0])
        for name in MARKUP:
            self.assertIn(name, " ".join(each.name for each in self.frames(CHANGE)))
        self.press_button(f"{SHOWN} .allocations tbody button")
        self.browser.move_to(*self.point(PLOT, 0.9, 0.9))
        self.assertTrue(self.is_shown(CARD) and self.is_shown(TOOLTIP))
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

    def test_a_phone_keeps_the_column_that_names_a_row_in_view(self):
        self.use_viewport(390, 720)
        names, seen = ("site", "made at", "failed at", "settings"), set()
        for arguments in (
            [CPP, "--baseline", OOM],
            [OOM, recording("b_full_forward"), recording("e_leak_cache")],
            [recording("e_leak_cache")],
            [recording("e_fine_stale_logits")],
        ):
            self.report(*arguments)
            room = self.box("#findings")["right"]
            for name, right in self.browser.run(READ_RIGHT_EDGES):
                if name in names:
                    seen.add(name)
                    self.assertLessEqual(right, room, name)
        self.assertEqual(seen, set(names))

    def test_the_help_line_of_a_flame_graph_leaves_its_toolbar_free(self):
        self.report(OOM)
        self.value(f"document.querySelector('{FLAME} .toolbar').scrollIntoView({{block: 'end'}})")
        toolbar, line = (self.box(f"{FLAME} {part}") for part in (".toolbar", ".status-line"))
        self.assertLess(toolbar["bottom"], line["top"])

    def test_categories_and_phases_differ_for_colour_blind_readers(self):
        self.report(OOM)
        palettes = [self.browser.run(PALETTE, prefix) for prefix in ("--k", "--p")]
        self.assertEqual([len(fills) for fills in palettes], [11, 7])
        pairs = [pair for fills in palettes for pair in itertools.combinations(fills, 2)]
        for vision, (a, b) in itertools.product(VISIONS, pairs):
            with self.subTest(vision, pair=(a, b)):
                self.assertGreaterEqual(difference(parse(a), parse(b), vision), LEAST_DIFFERENCE)

    def test_text_is_legible_in_light_and_dark(self):
        self.report(TESTDATA, "--baseline", CPP)
        self.press_button('button[data-frames="default"]')
        self.click_frame("main")
        self.press_button(f"{SHOWN} .allocations tbody button")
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
