"""The graph in windows of any size, and inside an <img>."""

import base64
from xml.etree import ElementTree

from page import STACKS, PageTest, frames_in_file
from webdriver import ENTER, ESCAPE

TALL = ";".join(f"level{depth}" for depth in range(100)) + " 3\nlevel0;side 1\n"

# Draws the image on a canvas, and gives its size and its colour at each point.
SAMPLE_IMAGE = """
const image = document.querySelector("img");
return image.decode().then(() => {
  const context = new OffscreenCanvas(image.width, image.height).getContext("2d");
  context.drawImage(image, 0, 0);
  const { data } = context.getImageData(0, 0, image.width, image.height);
  const colorAt = ([x, y]) => data.subarray(4 * (y * image.width + x)).slice(0, 3).join(", ");
  return [image.height, arguments[0].map((points) => points.map(colorAt))];
});
"""

FILLS = "[...document.querySelectorAll('.frames rect')].map((rect) => getComputedStyle(rect).fill)"


class WindowTest(PageTest):
    def assert_nothing_overflows(self):
        width, height = self.value("[innerWidth, innerHeight]")
        for selector in (
            ".choices",
            ".bottom-up",
            ".search",
            ".reset",
            ".matched",
            ".status",
            ".key",
        ):
            box = self.box(selector)
            self.assertTrue(box["left"] >= 0 and box["right"] <= width, selector)
            self.assertTrue(box["top"] >= 0 and box["bottom"] <= height, selector)
        texts = "[...document.querySelectorAll('header p, .status, .help')]"
        self.assertFalse(self.value(f"{texts}.some((e) => e.scrollWidth > e.clientWidth)"))

    def test_it_fills_any_width_with_text_of_one_size(self):
        self.snapshot("recordings/d_adamw_all_stacks.pickle.gz", "--at", "peak")
        heights = set()
        for width in (390, 1440, 2560):
            with self.subTest(width):
                self.use_viewport(width, 790)
                self.wait_until(
                    f"document.querySelector('.frames rect').getBBox().width === {width - 29}"
                )
                heights.add(round(self.box(".frames text")["height"]))
                self.assert_in_view("all")
                self.search("adam")
                self.assert_nothing_overflows()
                self.browser.press(ESCAPE)
        self.assertEqual(len(heights), 1)

    def test_a_long_name_is_whole_in_the_status_line_and_moves_no_frame(self):
        self.use_viewport(390, 790)
        name = "a_long_name_" * 30
        self.render("x;" * 12 + f"{name} 1\n")
        before = self.frames()
        self.browser.move_to(*self.frame(name).centre)
        self.assertTrue(self.text(".status").endswith(name))
        self.assertGreater(self.box(".status")["height"], 7 * 12)
        self.assert_nothing_overflows()
        self.assertEqual(self.frames(), before)

    def test_width_fixes_the_width(self):
        for width in (400, 2000):
            self.render(STACKS, "--width", str(width))
            self.assertEqual(self.frame("all").width, width - 29)

    def test_a_tall_graph_opens_with_its_root_and_its_header_in_view(self):
        for options in ((), ("--inverted",)):
            self.render(TALL, *options)
            self.assert_in_view("all")
            self.assertGreaterEqual(self.box("header")["top"], 0)
            self.assert_nothing_overflows()

    def test_zoom_and_search_scroll_to_their_frame(self):
        self.render(TALL)
        self.browser.press("/level99" + ENTER)
        self.assert_in_view("level99")
        self.browser.press("d")
        self.assert_in_view("level1")
        self.browser.press(ESCAPE)
        self.assert_in_view("all")


class ImageTest(PageTest):
    def test_every_frame_and_label_is_painted_without_the_script(self):
        path = self.render(STACKS)
        fills, height = self.value(FILLS), int(ElementTree.parse(path).getroot().get("height"))

        # A canvas may read an image from a data URL, though not from a file.
        source = "data:image/svg+xml;base64," + base64.b64encode(path.read_bytes()).decode()
        page = self.directory / "page.html"
        page.write_text(f'<!doctype html><img src="{source}">')
        self.open(page)

        # A line through the start of each label, and then a point at the frame's far end.
        points = [
            [(round(frame.x + x), round(frame.y + 9)) for x in (*range(4, 24), frame.width - 3)]
            for frame in frames_in_file(path)
        ]
        image_height, samples = self.browser.run(SAMPLE_IMAGE, points)
        self.assertEqual(image_height, height)
        self.assertEqual([f"rgb({colors[-1]})" for colors in samples], fills)
        for colors in samples:
            self.assertGreater(len(set(colors)), 2)
