"""Graphs that are larger than the window, narrow, or inside an <img>."""

import base64

from page import STACKS, VIEWPORT, PageTest, frames_in_file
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

FILLS = "[...document.querySelectorAll('#frames rect')].map((rect) => getComputedStyle(rect).fill)"


class BarTest(PageTest):
    def assert_bar_ends_the_window(self):
        width, height = self.value(
            "[document.documentElement.clientWidth, document.documentElement.clientHeight]"
        )
        self.assertAlmostEqual(self.box(".bar")["bottom"], height, delta=1)
        self.assertLessEqual(self.box("#reset")["right"], width)

    def assert_in_view(self, name):
        frame = self.frame(name)
        self.assertGreaterEqual(frame.y, 0)
        self.assertLessEqual(frame.y + frame.height, self.box(".bar")["top"])

    def test_the_bar_stays_in_view_on_a_tall_graph(self):
        self.render(TALL)
        self.assert_bar_ends_the_window()
        for position in (200, 400):
            self.browser.scroll(200)
            self.wait_until(f"scrollY >= {position}")
            self.assert_bar_ends_the_window()
            self.assertEqual(self.value("scrollY"), position)

    def test_the_bar_fits_a_window_that_is_narrower_than_the_graph(self):
        self.render(TALL)
        self.addCleanup(self.browser.set_viewport, *VIEWPORT)
        self.browser.set_viewport(700, 500)
        self.wait_until("innerWidth === 700")
        self.assert_bar_ends_the_window()

    def test_zoom_and_search_scroll_to_their_frame_and_a_reset_stays_put(self):
        self.render(TALL)
        self.browser.press("d")
        self.assert_in_view("level1")
        self.browser.press(ESCAPE)
        self.assert_in_view("level1")
        self.browser.press("/level99" + ENTER)
        self.assert_in_view("level99")

    def test_a_narrow_graph_has_room_for_the_sum_and_every_control(self):
        self.snapshot("training.pickle", "--width", "400")
        self.search("forward")
        bar, root = self.box(".bar"), self.frame("all")
        self.assertGreaterEqual(bar["top"], root.y + root.height)
        for selector in ("#matched", "#search", "#case", "#reset"):
            box = self.box(selector)
            self.assertTrue(box["left"] >= 0 and box["right"] <= 400, selector)
            self.assertTrue(box["top"] >= bar["top"] and box["bottom"] <= bar["bottom"], selector)
        matched = "document.querySelector('#matched')"
        self.assertEqual(self.value(f"{matched}.scrollWidth - {matched}.clientWidth"), 0)


class ImageTest(PageTest):
    def test_every_frame_and_label_is_painted_without_the_script(self):
        path = self.render(STACKS)
        fills, height = self.value(FILLS), self.box("svg")["height"]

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
