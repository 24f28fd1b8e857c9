"""Zooming with the mouse and the keys, in each kind of graph."""

from page import STACKS, PageTest
from webdriver import (
    ALT,
    ARROW_DOWN,
    ARROW_LEFT,
    ARROW_RIGHT,
    ARROW_UP,
    CONTROL,
    END,
    ENTER,
    ESCAPE,
    HOME,
    TAB,
)

FULL = (0, 1)
WHOLE = {
    "all": FULL,
    "main": FULL,
    "train": (0, 0.8),
    "forward": (0, 0.5),
    "attention": (0, 0.4),
    "backward": (0.5, 0.3),
    "load": (0.8, 0.2),
}
TRAIN = {
    "all": FULL,
    "main": FULL,
    "train": FULL,
    "forward": (0, 5 / 8),
    "attention": (0, 4 / 8),
    "backward": (5 / 8, 3 / 8),
}


class MouseTest(PageTest):
    def test_a_click_zooms_and_a_click_on_an_ancestor_zooms_out(self):
        self.render()
        self.assert_layout(WHOLE)
        self.click("train")
        self.assert_layout(TRAIN)
        self.assertEqual(self.names("faded"), ["all", "main"])
        self.click("all")
        self.assert_layout(WHOLE)

    def test_the_reset_button_restores_the_first_picture(self):
        self.render()
        first = self.frames()
        self.click("forward")
        self.search("att")
        self.click_control(".reset")
        self.assertEqual(self.frames(), first)
        self.assertEqual(self.text(".matched"), "")
        self.assertTrue(self.value("document.querySelector('.reset').disabled"))

    def test_the_bar_describes_the_frame_under_the_pointer(self):
        self.render("a 1536\nb 512\n", "--countname", "bytes", "--nametype", "Site:")
        self.browser.move_to(*self.frame("a").centre)
        self.assertEqual(self.text(".status"), "1.5 KiB (1,536 bytes), 75.00%  Site: a")
        self.browser.move_to(1, 1)
        self.assertEqual(self.text(".status"), "")

    def test_a_zoom_reveals_pruned_frames_and_a_reset_hides_them(self):
        self.render("big 980000\nsmall 19900\nsmall;thin;deeper 100\n")
        first, height = self.frames(), self.box("svg")["height"]
        self.assertEqual(self.names(), ["all", "big", "small"])

        self.click("small")
        self.assert_layout({"all": FULL, "small": FULL, "thin": (0, 0.005), "deeper": (0, 0.005)})
        self.assertEqual(self.box("svg")["height"], height + 2 * 18)
        self.assertEqual(self.frame("thin").tooltip, "thin\n100 samples, 0.01%")
        self.click("thin")
        self.assert_zoomed_to("thin")

        self.browser.press(ESCAPE)
        self.assertEqual((self.frames(), self.box("svg")["height"]), (first, height))


class KeyTest(PageTest):
    def test_keys_walk_the_tree(self):
        self.render()
        steps = [
            ("d", "train"),  # main is as wide as the root, so it is passed over.
            ("d", "forward"),
            ("p", "forward"),
            ("n", "backward"),
            ("n", "backward"),
            ("d", "backward"),
            ("p", "forward"),
            ("u", "train"),
            ("n", "load"),
            ("uu", "all"),
            ("ddd", "attention"),
            (ESCAPE, "all"),
        ]
        for keys, name in steps:
            self.browser.press(keys)
            self.assert_zoomed_to(name)

    def read_after(self, keys):
        self.browser.press(keys)
        return self.text(".status").rpartition(" ")[2]

    def test_the_cursor_reaches_reads_and_zooms_every_frame_however_thin(self):
        self.render("a;b 500000\na;c 300000\nd;e 199999\nd;thin;deep;deeper 1\n")
        steps = [
            (ARROW_UP, "all"),
            (ARROW_UP, "a"),
            (ARROW_UP * 2, "b"),
            (ARROW_RIGHT, "c"),
            (ARROW_RIGHT, "e"),
            (HOME + ARROW_LEFT, "b"),
            (END, "thin"),
            (ARROW_UP * 2, "deeper"),
            (ARROW_DOWN, "deep"),
        ]
        for keys, name in steps:
            self.assertEqual(self.read_after(keys), name)
            self.assertGreater(self.box(".frame-cursor")["width"], 3)
        self.browser.press(ENTER)
        self.assert_zoomed_to("deep")
        self.assertEqual(self.read_after(ARROW_DOWN * 2 + ARROW_UP), "thin")

    def test_the_arrows_follow_an_inverted_graph(self):
        self.render(STACKS, "--inverted")
        self.assertEqual(self.read_after(ARROW_DOWN * 3), "train")

    def test_tab_and_enter_work_the_buttons(self):
        self.render()
        self.browser.press(TAB + ENTER)
        self.assertEqual(self.value("document.querySelector('.bottom-up').ariaPressed"), "true")

    def test_keys_with_a_modifier_are_left_to_the_browser(self):
        self.render()
        self.browser.press("d", holding=ALT)
        self.assert_layout(WHOLE)

    def test_control_f_opens_the_search_where_keys_are_only_text(self):
        self.render()
        self.browser.press("f", holding=CONTROL)
        self.browser.press("loa(d|/unpi)")
        self.assertEqual(self.names("match"), ["load"])
        self.assert_layout(WHOLE)

    def test_escape_clears_first_the_search_and_then_the_zoom(self):
        self.render()
        self.browser.press("d/ward" + ESCAPE)
        self.assertEqual(self.names("match"), [])
        self.assert_layout(TRAIN)
        self.browser.press(ESCAPE)
        self.assert_layout(WHOLE)


class KindOfGraphTest(PageTest):
    def test_an_inverted_graph_keeps_its_root_on_top(self):
        self.render(STACKS, "--inverted")
        top = self.frame("all").y
        self.click("train")
        self.assert_layout(TRAIN)
        self.assertEqual([frame.y - top for frame in self.frames()], [0, 18, 36, 54, 72, 54])

    def test_total_scales_the_whole_graph_but_not_a_zoom(self):
        self.render(STACKS, "--total", "200")
        halved = {name: (start / 2, width / 2) for name, (start, width) in WHOLE.items()}
        self.assert_layout(halved)
        self.assertEqual(self.search("forward"), "Matched 50 samples, 25.00%")
        self.click("train")
        self.assert_layout(TRAIN)
        self.browser.press(ESCAPE)
        self.assert_layout(halved)

    def test_a_flame_chart_zooms_to_one_call_and_searches_all(self):
        self.render("step;early 10\nidle 60\nstep;late 30\n", "--flamechart")
        self.assertEqual(self.search("step"), "Matched 40 samples, 40.00%")
        self.browser.click(*[frame for frame in self.frames() if frame.name == "step"][1].centre)
        self.assert_layout({"all": FULL, "step": FULL, "late": FULL})

    def test_a_revealed_frame_of_a_differential_graph_has_its_change_and_colour(self):
        stacks = "a;grew 5 8\na;shrank 9 2\na 90 90\nb 900 900\n"
        self.render(stacks)
        drawn = [self.frame(name) for name in ("grew", "shrank")]
        self.assertEqual(drawn[1].tooltip, "shrank\n2 samples, 0.20%\n-7 from 9 samples")
        self.assertNotEqual(drawn[0].classes, drawn[1].classes)

        self.render(stacks, "--minwidth", "1%")
        self.assertEqual(self.names(), ["all", "b", "a"])
        self.click("a")
        for expected in drawn:
            frame = self.frame(expected.name)
            self.assertEqual((frame.tooltip, frame.classes), (expected.tooltip, expected.classes))
