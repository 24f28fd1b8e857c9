"""The report's explorer: zoom, marks, what is lit, the keyboard, the URL, and the ranks."""

import re
import shutil

from report_page import CARD, FLAME, PLOT, SHOWN, ReportTest, ask, recording
from webdriver import (
    ALT,
    ARROW_LEFT,
    ARROW_RIGHT,
    ARROW_UP,
    CONTROL,
    ENTER,
    ESCAPE,
    HOME,
    SHIFT,
    TAB,
)

STEPS = recording("d_adamw")

# The share of the chosen moment's column that is painted, and that is painted strongly.
READ_COLUMN = """
const canvas = document.querySelector(arguments[0] + " canvas");
const x = Math.floor(parseFloat(document.querySelector(arguments[0] + " .cursor").style.left));
const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
copy.drawImage(canvas, 0, 0);
const { data } = copy.getImageData(x, 0, 1, canvas.height);
const alphas = data.filter((_, i) => i % 4 === 3);
return [1, 128].map((least) => alphas.filter((alpha) => alpha >= least).length);
"""
READ_VIEW = """
const shown = (css) => [...document.querySelectorAll(css)].filter((e) => e.checkVisibility());
return [shown(".explorer, [aria-pressed=true]").map((each) => each.innerText),
        shown(".frames > g:not(.faded)").length, shown("canvas").map((each) => each.toDataURL())];
"""


class ControlsTest(ReportTest):
    def texts(self, selector):
        return self.value(f"[...document.querySelectorAll('{selector}')].map((e) => e.textContent)")

    def view(self):
        """The events at the two ends of the timeline, as far as its ticks show."""
        plot = self.box(PLOT)
        ticks = self.value(
            "[...document.querySelectorAll('.tick')].map((t) => [t.textContent, t.style.left])"
        )
        (a, left), (b, right) = (
            (int(re.sub(r"\D", "", text)), float(x[:-2])) for text, x in (ticks[0], ticks[-1])
        )
        per_pixel = (b - a) / (right - left)
        return a - left * per_pixel, a + (plot["width"] - left) * per_pixel

    def assert_view(self, start, end):
        for shown, expected in zip(self.view(), (start, end)):
            self.assertAlmostEqual(shown, expected, delta=(end - start) / 50)

    def device(self, path=STEPS):
        return ask("stats", path)["files"][0]["devices"][0]


class Zoom(ControlsTest):
    def test_the_wheel_zooms_about_the_pointer_and_a_drag_pans(self):
        self.report(STEPS, fragment="#axis=event&view=0_2000")
        self.browser.turn_wheel(*self.point(PLOT, 0.25), -120, holding=CONTROL)
        start, end = self.view()
        self.assertLess(end - start, 1600)
        self.assertAlmostEqual(start + (end - start) / 4, 500, delta=10)

        self.browser.drag(self.point(PLOT, 0.7), self.point(PLOT, 0.2), holding=SHIFT)
        self.assert_view((start + end) / 2, end + (end - start) / 2)

    def test_the_wheel_alone_scrolls_the_page(self):
        self.report(STEPS, fragment="#axis=event&view=0_2000")
        before = self.value("scrollY")
        self.browser.turn_wheel(*self.point(PLOT), 120)
        self.wait_until(f"scrollY > {before}")
        self.assert_view(0, 2000)

    def test_keys_zoom_about_the_moment_and_stop_at_the_ends(self):
        self.report(STEPS, fragment="#axis=event&view=0_2000&at=1000")
        self.press_on_timeline("++")
        self.assert_view(750, 1250)
        self.press_on_timeline("[" * 9)
        self.assert_view(0, 500)
        self.press_on_timeline("-" * 4)
        self.assert_view(0, self.device()["events"])

    def test_the_sizes_zoom_too(self):
        self.report(STEPS, fragment="#section=timeline")
        whole = self.sizes(".level")
        self.browser.turn_wheel(*self.point(PLOT, 0.5, 0.3), -240, holding=ALT)
        self.assertGreater(self.sizes(".level")[0], 0)
        self.press_on_timeline("0")
        self.assertEqual(self.sizes(".level"), whole)

    def test_single_allocations_fill_the_height_where_far_more_is_reserved(self):
        self.report(STEPS, fragment="#axis=event&view=300_400&at=300")
        allocated, reserved = self.sizes(".moment")
        self.assertGreater(reserved, 3 * allocated)
        self.assertGreater(self.sizes(".level")[-1], 2 * allocated)
        self.choose("allocation")
        self.assertLess(self.sizes(".level")[-1], 2 * allocated)

    def test_the_other_axis_keeps_the_same_events_in_view(self):
        self.report(STEPS, fragment="#axis=event&view=900_1500")
        self.choose("time")
        self.assertRegex(self.texts(".tick")[0], r" m?s$")
        self.choose("event")
        self.assert_view(900, 1500)


class Marks(ControlsTest):
    def test_steps_phases_and_annotations_lie_where_they_are(self):
        self.report(STEPS, fragment="#axis=event&view=0_2000")
        plot, steps = self.box(PLOT), self.device()["steps"]
        for step in steps:
            box = self.box(f'.spans [title="step {step["step"]}"]')
            start = (box["x"] - plot["x"]) / plot["width"] * 2000
            self.assertAlmostEqual(start, step["first_event"], delta=4)
        self.assertLessEqual({"forward", "backward"}, set(self.texts("[data-of=phase] span")))
        self.assertIn("Optimizer.step#AdamW.step", self.texts("[data-of=annotation] span"))

        self.press_button('.spans [title="step 1"]')
        self.assertEqual(self.total(), steps[1]["peak_allocated"])
        self.assertAlmostEqual(self.view()[0], steps[1]["first_event"], delta=40)

    def test_a_step_of_the_table_leads_to_its_peak(self):
        self.report(STEPS)
        self.press_button("#steps tbody tr:last-child button")
        self.assertEqual(self.total(), self.device()["steps"][-1]["peak_allocated"])
        self.assertLess(abs(self.box(PLOT)["y"]), 300)


class Lighting(ControlsTest):
    def assert_lit(self, part):
        """Of the column of the moment. The line of reserved memory has a few pixels too."""
        painted, lit = self.browser.run(READ_COLUMN, PLOT)
        self.assertAlmostEqual(lit / painted, part / self.sizes(".moment")[0], delta=0.06)

    def test_a_site_lights_up_its_allocations(self):
        for stacking in ("site", "allocation"):
            self.report(STEPS, fragment=f"#axis=event&view=880_900&at=892&stacking={stacking}")
            self.assert_lit(self.total())
            size, _, _, site = self.table(".groups")[1]
            self.press_button(".groups tbody tr:nth-child(2) button")
            self.assert_lit(size)
            self.assertEqual({row[1] for row in self.table(".allocations")}, {site})
            self.press_button(".lit button")
            self.assert_lit(self.total())

    def test_a_frame_and_a_search_do_too(self):
        self.report(STEPS, fragment="#axis=event&view=880_900&at=892")
        self.click_frame("update")
        top = ask("top", STEPS, "--at", "event:892", "--focus", ":update$")["total"]
        self.assert_lit(top)
        self.press_button(f"{FLAME} .reset")
        self.search_for("loss_of")
        self.assert_lit(ask("top", STEPS, "--at", "event:892", "--focus", "loss_of")["total"])


class Keyboard(ControlsTest):
    def test_moments(self):
        path = recording("b_full_leak_expandable")
        self.report(path)
        device, oom = self.device(path), self.event()
        self.press_on_timeline("p")
        self.assertEqual(self.event(), device["peak_event"]["allocated"])
        self.press_on_timeline("o,,.")
        self.assertEqual(self.event(), oom - 1)
        self.press_on_timeline(HOME + ARROW_LEFT + "sssS")
        self.assertEqual(self.total(), device["steps"][1]["peak_allocated"])
        before = self.event()
        self.press_on_timeline(ARROW_RIGHT)
        self.assertGreater(self.event(), before)

    def test_the_step_and_the_phase_of_the_moment(self):
        self.report(STEPS, fragment="#axis=event&at=1000")
        step = self.device()["steps"][1]
        self.press_on_timeline("1")
        self.assertAlmostEqual(self.view()[0], step["first_event"], delta=40)
        self.assertAlmostEqual(self.view()[1], step["last_event"], delta=40)
        self.press_on_timeline("2")
        self.assertLess(step["first_event"] + 40, self.view()[0])
        self.assertLess(self.view()[1], step["last_event"] - 40)

    def test_a_range_and_an_allocation(self):
        self.report(STEPS, fragment="#axis=event&at=700")
        self.press_on_timeline(ARROW_RIGHT * 5, holding=SHIFT)
        self.assertRegex(self.text(".groups h3"), r"since event 700, and still live at event 7\d\d")
        self.press_on_timeline("ggg" + ARROW_UP)
        self.assertIn("Made at event 1 ", self.text(CARD))
        self.press_on_timeline(ESCAPE)
        self.assertEqual([self.is_shown(each) for each in (CARD, ".range")], [False, True])
        self.press_on_timeline(ESCAPE)
        self.assertFalse(self.is_shown(".range"))

    def test_a_button_of_a_table_keeps_the_focus(self):
        self.report(STEPS)
        self.focus(".allocations tbody button")
        self.browser.press(ENTER + TAB + ENTER)
        self.assertEqual(self.sizes(CARD)[0], self.table(".allocations")[1][0])


class Url(ControlsTest):
    def assert_restored(self, *fields):
        self.wait_until(" && ".join(f"location.hash.includes('{each}=')" for each in fields))
        self.browser.move_to(1, 1)
        before, url = self.browser.run(READ_VIEW), self.value("location.href")
        self.browser.reload()
        self.wait_until_idle()
        self.assertEqual(self.browser.run(READ_VIEW), before)
        self.browser.open("about:blank")
        self.browser.open(url)
        self.wait_until_idle()
        self.assertEqual(self.browser.run(READ_VIEW), before)

    def test_a_reload_and_a_link_restore_the_whole_view(self):
        self.report(recording("a_two_devices_default"))
        self.press_button('button[data-device][aria-pressed="false"]')
        self.press_button(f'{FLAME} [data-frames="python"]')
        self.reveal(f"{FLAME} .scroller")
        self.browser.click(*self.frames(FLAME)[1].centre)
        for choice in ("allocation", "event", "pins"):
            self.choose(choice)
        self.press_button(f"{SHOWN} .groups tbody button")
        self.browser.drag(self.point(PLOT, 0.2), self.point(PLOT, 0.6))
        self.press_on_timeline("+" + ARROW_UP + "v")
        self.assert_restored(
            *("device", "at", "from", "stacking", "axis", "list", "group", "row", "view", "sizes"),
            *("frames", "zoom"),
        )

    def test_longer_tables_are_part_of_the_view(self):
        self.report(STEPS)
        for table in (".groups", ".allocations"):
            self.press_button(f'{table} [data-key="more"]')
            self.assertGreater(len(self.table(table)), 10)
        self.assert_restored("moreGroups", "moreAllocations")

    def test_back_undoes_a_choice(self):
        self.report(STEPS)
        peak = self.event()
        self.browser.click(*self.point(PLOT, 0.3))
        self.assertNotEqual(self.event(), peak)
        self.browser.back()
        self.wait_until("document.querySelector('.moment').textContent.includes('the peak')")

    def test_nonsense_is_ignored(self):
        fields = "device=7&at=x&from=&view=5_1&sizes=_&group=999&row=-4&stacking=?&zoom=1e9"
        self.report(STEPS, fragment=f"#{fields}&summary=3&section=none")
        self.assertEqual(self.total(), self.device()["peak"]["allocated"])
        for fields in ("view=-1e300_1e300&sizes=-1e300_1e300", "view=1e30_2e30&sizes=1e18_2e18"):
            self.report(STEPS, fragment=f"#{fields}")
            self.assertEqual(self.total(), self.device()["peak"]["allocated"])

    def test_a_link_of_the_menu_keeps_the_view(self):
        self.report(STEPS, fragment="#at=700")
        self.press_button('nav [href="#segments"]')
        self.assertEqual(self.event(), 700)
        self.assertTrue(self.box("#timeline")["bottom"] <= self.box("#segments h2")["y"] < 500)


class Ranks(ControlsTest):
    def test_each_rank_has_a_summary_and_a_command(self):
        names = ("d_adamw", "b_full_forward", "e_fine_steady")
        job = self.directory / "a job"
        job.mkdir()
        for rank, name in enumerate(names):
            shutil.copy(recording(name), job / f"rank{rank}.pickle.gz")
        self.report(job)
        self.assertIn("because memory was", self.text(".rank-summary"))

        for rank, name in enumerate(names):
            self.browser.click(*self.point(f".bars i:nth-child({rank + 1})"))
            top = ask("top", recording(name), "--at", "peak", "-n", 1)
            sizes = self.sizes(".rank-summary")
            self.assertEqual(sizes[0], top["total"])
            self.assertIn(top["rows"][0]["bytes"], sizes)
            command = self.text(".rank-summary .command")
            self.assertEqual(command, f"memviz report '{job}/rank{rank}.pickle.gz' -o rank.html")

        self.browser.reload()
        self.wait_until_idle()
        self.assertIn("rank2", self.text(".rank-summary .command"))
        self.focus(".rank-summary select")
        self.browser.press(ARROW_UP)
        self.assertIn("rank1", self.text(".rank-summary .command"))

    def test_only_a_rank_that_ran_out_is_red_and_its_cause_is_that_of_the_findings(self):
        self.report(STEPS, recording("b_full_leak_expandable"), recording("e_fine_steady"))
        red = self.value("[...document.querySelectorAll('.bars .alarm')].map((bar) => bar.title)")
        self.assertEqual(["b_full_leak" in title for title in red], [True])
        self.assertIn("A leak filled the device", self.text("#findings"))
        self.assertIn("because a leak filled the device", self.text(".rank-summary"))
