"""Dark mode, contrast and colour blindness."""

import itertools
import json

from color import VISIONS, blend, contrast, difference, luminance, parse
from page import PageTest

LEAST_CONTRAST = 4.5  # WCAG's level AA.
LEAST_DIFFERENCE = 10

PAINT_OF = """
function paintOf(element) {
  const { fill, fillOpacity } = getComputedStyle(element);
  const isHatched = fill.includes("hatch");
  const color = isHatched ? getComputedStyle(document.querySelector(".hatch-ground")).fill : fill;
  return [color, Number(fillOpacity)];
}
"""

# The ink and the ground of each text, without repeats.
TEXT_PAINTS = """
const page = document.querySelector(".page");
const drawn = [...document.querySelectorAll("text, tspan")].map((text) => [
  ...paintOf(text), ...paintOf(text.closest(".frames > g")?.querySelector("rect") ?? page),
]);
const parts = ".status, .matched, .key, input, button:enabled, header p, header span";
const bar = [...document.querySelectorAll(parts)].map((part) => {
  const { color, backgroundColor } = getComputedStyle(part);
  return [color, 1, backgroundColor.startsWith("rgba") ? paintOf(page)[0] : backgroundColor, 1];
});
return [...new Set([...drawn, ...bar].map((each) => JSON.stringify(each)))].map(JSON.parse);
"""

LEGEND = """
return Object.fromEntries([...document.querySelectorAll(".key > span")].map(
  (item) => [item.textContent, paintOf(item.querySelector("rect"))[0]]));
"""

CHANGES = "grew 10 40\nshrank 60 30\nsame 30 30\n"


class ColorTest(PageTest):
    def page_color(self):
        return parse(self.value("getComputedStyle(document.querySelector('.page')).fill"))

    def legend(self):
        return {name: parse(css) for name, css in self.browser.run(PAINT_OF + LEGEND).items()}

    def assert_text_is_legible(self):
        for scheme in ("light", "dark"):
            self.use_color_scheme(scheme)
            page = self.page_color()
            paints = self.browser.run(PAINT_OF + TEXT_PAINTS)
            self.assertGreater(len(paints), 5)
            for ink, ink_opacity, ground, ground_opacity in paints:
                back = blend(parse(ground), ground_opacity, page)
                ratio = contrast(blend(parse(ink), ink_opacity, back), back)
                self.assertGreaterEqual(ratio, LEAST_CONTRAST, f"{scheme}: {ink} on {ground}")

    def assert_legend_is_distinct(self, count):
        for scheme in ("light", "dark"):
            self.use_color_scheme(scheme)
            legend = self.legend()
            self.assertEqual(len(legend), count, legend)
            for vision, (a, b) in itertools.product(VISIONS, itertools.combinations(legend, 2)):
                with self.subTest(scheme=scheme, vision=vision, pair=(a, b)):
                    distance = difference(legend[a], legend[b], vision)
                    self.assertGreaterEqual(distance, LEAST_DIFFERENCE)

    def open_every_kind_of_frame(self):
        """Each kind is wide enough for a label with a weight."""
        python = {"filename": "/lib/site-packages/torch/nn.py", "line": 1, "name": "f"}
        stacks = [
            [{"filename": "/project/train.py", "line": 1, "name": "f"}],
            [python],
            [{"filename": "ops.cpp", "line": 1, "name": "at::f()"}],
            [],
        ]
        used = {"state": "active_allocated", "size": 1280, "requested_size": 1024}
        blocks = [{**used, "frames": frames} for frames in stacks]
        blocks.append({"state": "inactive", "size": 1024, "frames": []})
        segment = {"address": 0, "stream": 0, "total_size": 6144, "blocks": blocks}
        self.open(self.draw("memory", stacks=json.dumps({"segments": [segment]})))

    def test_dark_mode_changes_the_page_and_the_frames(self):
        self.open_every_kind_of_frame()
        light = self.legend()
        self.assertGreater(luminance(self.page_color()), 0.9)
        self.use_color_scheme("dark")
        self.assertLess(luminance(self.page_color()), 0.02)
        for name, color in self.legend().items():
            self.assertLess(luminance(color), luminance(light[name]), name)

    def test_text_is_legible_on_every_kind_of_frame_faded_or_not(self):
        self.open_every_kind_of_frame()
        self.assert_text_is_legible()
        self.search("zzz")
        self.browser.press("i")
        self.assert_text_is_legible()

    def test_text_is_legible_on_other_palettes(self):
        names = "".join(f"n{number};m{number};k{number} {number + 20}\n" for number in range(9))
        for stacks, *options in ((CHANGES,), (names,), (names, "--colors", "io")):
            with self.subTest(options):
                self.render(stacks, *options)
                self.assert_text_is_legible()

    def test_kinds_of_frame_differ_for_colour_blind_readers(self):
        self.open_every_kind_of_frame()
        self.assert_legend_is_distinct(6)

    def test_changes_differ_for_colour_blind_readers(self):
        self.render(CHANGES)
        self.assert_legend_is_distinct(3)
