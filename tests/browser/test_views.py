"""The switches between frame choices and to bottom-up, and the zoom that they keep."""

import json
import os
import subprocess
from collections import Counter

from page import FULL_WIDTH, TESTDATA, PageTest, frames_in_file
from support import block, frame, json_of

CHOICES = ("compact", "user", "python", "default")
MIB = 1 << 20


def own(line):
    return frame("a.py", line, "f")


def library(name):
    return frame("/site-packages/torch/nn.py", 1, name)


# Line 9 is called from lines 1 and 2, and line 1 reaches it in two ways.
SPLIT = json_of(
    block(4 * MIB, own(1), library("one"), own(9), library("linear")),
    block(2 * MIB, own(1), library("other"), own(9), library("linear")),
    block(1 * MIB, own(1), own(7)),
    block(3 * MIB, own(2), own(9)),
    block(5 * MIB, own(3)),
)


class ViewTest(PageTest):
    def choose(self, choice):
        self.click_control(f'[data-frames="{choice}"]')

    def zoom(self):
        """The first frame that is no ancestor, and its size."""
        zoomed = next(each for each in self.frames() if "faded" not in each.classes)
        self.assertEqual(round(zoomed.width + 1), FULL_WIDTH)
        return zoomed.name, zoomed.tooltip.split("\n")[1].partition(" (")[0]

    def row(self, depth):
        y = self.frame("all").y - 18 * depth
        return [
            (each.name, each.tooltip.split("\n")[1].partition(" (")[0])
            for each in self.frames()
            if each.y == y
        ]

    def open_split(self):
        self.open(self.draw("memory", stacks=SPLIT))


class FrameChoices(ViewTest):
    def test_each_choice_is_the_picture_of_that_option(self):
        path = str(TESTDATA / "recordings/d_adamw_all_stacks.pickle.gz")
        self.use_viewport(1200, 2000)
        for command in (
            ["memory", path, "--at", "peak"],
            ["segments", path],
            ["diff", path, str(TESTDATA / "training.pickle")],
            ["memory", path, path, "--reverse"],
        ):
            self.open(self.draw(*command))
            for choice in CHOICES[::-1]:
                with self.subTest(command[0], choice=choice):
                    self.choose(choice)
                    drawn = frames_in_file(self.draw(*command, "--frames", choice))
                    self.assertEqual(
                        Counter(
                            (each.tooltip, each.label, *each.classes) for each in self.frames()
                        ),
                        Counter((each.tooltip, each.label, *each.classes) for each in drawn),
                    )

    def test_a_zoom_goes_to_the_frame_with_the_same_memory(self):
        self.open_split()
        self.click("a.py:1:f")
        for choice in CHOICES[::-1]:
            self.choose(choice)
            self.assertEqual(self.zoom(), ("a.py:1:f", "7.0 MiB"))

        self.click("nn.py:1:linear")
        self.browser.press("f")
        self.assertEqual(self.zoom(), ("a.py:9:f", "6.0 MiB"))

    def test_memory_that_no_frame_holds_alone_still_fills_the_width(self):
        self.open_split()
        self.click("nn.py:1:linear")
        self.choose("python")
        self.assertEqual(self.zoom(), ("nn.py:1:linear", "6.0 MiB"))
        self.assertEqual(self.row(5), [("nn.py:1:one", "4.0 MiB"), ("nn.py:1:other", "2.0 MiB")])

        shown = self.frames()
        self.browser.reload()
        self.assertEqual(self.frames(), shown)
        self.choose("compact")
        self.assertEqual(len(self.frames()), 6)
        self.choose("python")
        self.click("all")
        self.assertEqual(self.value("location.hash"), "#frames=python")


class BottomUp(ViewTest):
    def test_the_first_row_is_the_allocating_lines_with_any_frames(self):
        self.open_split()
        self.click_control(".bottom-up")
        for choice in CHOICES:
            self.choose(choice)
            self.assertEqual(
                self.row(3),
                [("a.py:9:f", "9.0 MiB"), ("a.py:3:f", "5.0 MiB"), ("a.py:7:f", "1.0 MiB")],
            )

    def test_it_has_the_sites_of_top_on_a_real_job(self):
        path = str(TESTDATA / "recordings/d_adamw_all_stacks.pickle.gz")
        command = [os.environ["MEMVIZ"], "top", path, "--at=peak", "--format=json", "-q"]
        sites = [row["site"] for row in json.loads(subprocess.check_output(command))["rows"]]
        self.open(self.draw("memory", path, "--at=peak"), "#bottomup=1&frames=default")
        self.assertLessEqual({site for site in sites[:6] if site[0] != "<"}, set(dict(self.row(3))))

    def test_a_line_s_zoom_shows_its_callers_top_down(self):
        self.open_split()
        self.browser.press("b")
        self.click("a.py:9:f")
        self.browser.press("b")
        self.assertEqual(self.zoom(), ("a.py:9:f", "9.0 MiB"))
        self.assertEqual(self.row(4), [("a.py:1:f", "6.0 MiB"), ("a.py:2:f", "3.0 MiB")])

    def test_a_zoom_inside_a_line_becomes_that_line(self):
        self.open(
            self.draw(
                "memory",
                stacks=json_of(block(MIB, own(1), own(9), library("mm")), block(MIB, own(2))),
            )
        )
        self.click("nn.py:1:mm")
        self.browser.press("b")
        self.assertEqual(self.zoom(), ("a.py:9:f", "1.0 MiB"))

    def test_folded_text_turns_either_way(self):
        stacks = "a;x 3\nb;x 2\nb;y 4\n"
        for first, second in (((), ("--reverse",)), (("--reverse",), ())):
            self.render(stacks, *first)
            self.browser.press("b")
            expected = frames_in_file(self.draw("render", *second, stacks=stacks))
            self.assertEqual([f.tooltip for f in self.frames()], [f.tooltip for f in expected])


class Header(ViewTest):
    def test_a_click_on_a_site_marks_all_its_frames(self):
        self.open_split()
        self.assertEqual(self.text("header button"), "9.0 MiB a.py:9:f")
        self.click_control("header button")
        self.assertEqual(self.names("match"), ["a.py:9:f"] * 2)

    def test_a_site_that_calls_other_sites_gets_both_figures(self):
        self.open(
            self.draw("memory", stacks=json_of(block(3 * MIB, own(1)), block(MIB, own(1), own(2))))
        )
        self.click_control("header button")
        self.assertRegex(self.text(".matched"), "Matched 4.0 MiB.*; 3.0 MiB without")
