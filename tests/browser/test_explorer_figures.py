"""What the report's explorer shows, against the command line at random moments."""

import pickle
import random
import re

from page import TESTDATA
from report_page import CARD, MAP, PLOT, SHOWN, TOOLTIP, ReportTest, ask, recording
from webdriver import ARROW_RIGHT, END, HOME

STEPS = recording("d_adamw_all_stacks")
FILES = [
    STEPS,
    recording("a_wrapped_gpt_expandable"),
    recording("b_full_leak_expandable"),
    recording("old_d_adamw"),
    TESTDATA / "training.pickle",
]


class FiguresTest(ReportTest):
    def assert_shows_moment(self, path, *options):
        self.assert_shows_top(path, *options)
        self.assert_shows_allocations(path, *options)
        self.assert_shows_segments(path, *options)

    def visit_random_moments(self, count, seed):
        last = int(self.value(f"document.querySelector('{SHOWN} .event').max"))
        for event in random.Random(seed).sample(range(last + 1), count):
            self.enter_event(event)
            self.assertEqual(self.event(), event)
            yield event

    def rows_by_size(self, path, *options):
        return ask("allocations", path, "--all", "-n", 1_000_000, *options)["rows"]


class Moments(FiguresTest):
    def test_any_event_the_start_and_the_end(self):
        for path in FILES:
            self.report(path)
            for event in self.visit_random_moments(3, path.name):
                with self.subTest(path.name, event=event):
                    self.assert_shows_moment(path)
            with self.subTest(path.name, event="the start"):
                self.press_on_timeline(HOME)
                self.assert_shows_moment(path)
            with self.subTest(path.name, event="the end"):
                # At the end `top` reads no log, and so cannot tell what is older than that.
                self.press_on_timeline(END)
                self.assertEqual(self.total(), ask("top", path)["total"])
                self.assert_shows_allocations(path)
                self.assert_shows_segments(path)

    def test_categories_and_phases(self):
        self.report(STEPS)
        for by in ("category", "phase"):
            self.choose(by)
            for event in self.visit_random_moments(3, by):
                with self.subTest(by, event=event):
                    self.assert_shows_top(STEPS, by=by)

    def test_pins(self):
        for path in (STEPS, FILES[1], recording("b_fragmented_holes")):
            self.report(path, fragment="#list=pins")
            self.assert_shows_allocations(path, "--pins")
            self.assertTrue(self.table(".allocations"), path.name)
            for event in self.visit_random_moments(2, path.name):
                with self.subTest(path.name, event=event):
                    self.assert_shows_allocations(path, "--pins")

    def test_each_device(self):
        path = TESTDATA / "two-devices.json.gz"
        self.report(path)
        for device in (1, -1, 0):
            self.press_button(f'button[data-device="{device}"]')
            panels = "[...document.querySelectorAll('.panel')].filter((p) => p.checkVisibility())"
            self.assertEqual(set(self.value(f"{panels}.map((p) => +p.dataset.device)")), {device})
            for event in self.visit_random_moments(2, device):
                with self.subTest(device=device, event=event):
                    self.assert_shows_moment(path, "--device", device)

    def test_a_profiler_trace(self):
        path = TESTDATA / "cpu-trace.json.gz"
        self.report(path)
        for _ in self.visit_random_moments(3, 0):
            self.assert_shows_top(path)

    def test_a_file_without_a_log_shows_its_end(self):
        snapshot = pickle.loads(FILES[-1].read_bytes())
        path = self.directory / "end.pickle"
        path.write_bytes(pickle.dumps(snapshot["segments"]))
        self.report(path)
        self.assertEqual((self.moment(), self.is_shown(".plot")), ("end", False))
        self.assert_shows_moment(path)

    def test_a_click_on_a_quiet_stretch_shows_that_stretch(self):
        path = recording("e_fine_stale_logits")
        self.report(path)
        seconds = ask("stats", path)["files"][0]["devices"][0]["seconds"]
        for share in (0.1, 0.3, 0.5, 0.6):
            self.browser.click(*self.point(PLOT, share))
            self.assert_shows_top(path)
            x, cursor = self.point(PLOT, share)[0], self.box(f"{PLOT} .cursor")
            self.assertTrue(cursor["left"] - 3 <= x <= cursor["right"] + 3)
            near = [f"{share * seconds * factor:.6f}s" for factor in (0.97, 1.03)]
            totals = [ask("top", path, "--at", time)["total"] for time in near]
            self.assertLessEqual(self.total(), 1.25 * max(totals))

    def test_a_range_shows_what_was_made_in_it_and_is_live_at_its_end(self):
        self.report(STEPS, fragment="#axis=event")
        for start, end in ((0.3, 0.45), (0.8, 0.55)):
            self.browser.drag(self.point(PLOT, start), self.point(PLOT, end))
            first, last = map(int, re.findall(r"event (\d+)", self.text(f"{SHOWN} .groups h3")))
            events = int(self.value("document.querySelector('.event').max"))
            self.assertAlmostEqual(first / events, min(start, end), delta=0.01)
            self.assertAlmostEqual(last / events, max(start, end), delta=0.01)

            live = ask("allocations", STEPS, "--at", f"event:{last}", "-n", 1_000_000)["rows"]
            made = [row["size"] for row in live if row["event"] >= first]
            self.assertTrue(0 < len(made) < len(live))
            self.assertEqual([self.total()], self.sizes(".range-total"))
            self.assertEqual(self.total(), sum(made))
            self.assertEqual([row[0] for row in self.table(".allocations")], made[:10])


class SingleAllocations(FiguresTest):
    def assert_describes_one(self, selector, rows):
        """It returns the row of `allocations` that the element is about."""
        text = self.value(f"document.querySelector('{selector}').innerText")
        address = int(re.search(r"at (0x\w+)", text)[1], 16)
        event = int(re.search(r"Made at event (\d+)", text)[1])
        (row,) = (r for r in rows if (int(r["address"]), r["event"]) == (address, event))
        self.assertEqual(self.sizes(selector)[0], row["size"])

        made, _, freed = text.partition("Freed at")
        self.assertIn(row["site"], made)
        if row["freed_event"] is None:
            self.assertIn("Still live at the end", text)
        else:
            self.assertIn(f"Lives for {row['freed_event'] - event:,} event", text)
            self.assertRegex(freed, rf"\A event {row['freed_event']}\b")
            self.assertIn(row["freed_site"], freed)
        return row

    def test_pointing_at_the_timeline(self):
        path = recording("e_fine_stale_logits")
        self.report(path, fragment="#stacking=allocation&axis=event")
        rows = self.rows_by_size(path)
        seen = set()
        for across, down in ((0.3, 0.97), (0.45, 0.7), (0.65, 0.7), (0.85, 0.7), (0.9, 0.9)):
            self.browser.move_to(*self.point(PLOT, across, down))
            seen.add(self.assert_describes_one(TOOLTIP, rows)["event"])
        self.assertEqual(len(seen), 5)

        self.browser.click(*self.point(PLOT, 0.65, 0.7))
        row = self.assert_describes_one(CARD, rows)
        self.assertTrue(row["event"] <= self.event() < row["freed_event"])
        self.press_button(f'{CARD} [data-key="freed"]')
        self.assertEqual(self.event(), row["freed_event"])

    def test_the_largest_tensor_at_the_peak_and_who_frees_it(self):
        path = recording("e_fine_stale_logits")
        self.report(path)
        (largest,) = ask("allocations", path, "--at", "peak", "-n", 1)["rows"]
        self.assertEqual(
            self.table(".allocations")[0], [largest[k] for k in ("size", "site", "freed_site")]
        )
        self.press_button(".allocations tbody button")
        self.assertEqual(self.assert_describes_one(CARD, self.rows_by_size(path)), largest)

    def test_a_block_of_the_map_shows_its_owner(self):
        path = recording("b_fragmented_holes")
        self.report(path)
        rows, kinds = self.rows_by_size(path), set()
        for across in (0.05, 0.15, 0.25, 0.35, 0.45, 0.55, 0.65):
            self.browser.move_to(*self.point(MAP, across, 0.1))
            kinds.add(is_free := "free at" in self.text(TOOLTIP))
            if not is_free:
                self.assert_describes_one(TOOLTIP, rows)
                self.assertIn("It pins 100.0 MiB", self.text(TOOLTIP))
        self.assertEqual(kinds, {True, False})

        self.focus(".map [tabindex]")
        self.browser.press(ARROW_RIGHT * 2)
        live = ask("allocations", path, "--at", "oom", "-n", 100)["rows"]
        second = sorted(int(row["address"]) for row in live)[1]
        self.assertEqual(int(self.assert_describes_one(CARD, rows)["address"]), second)
        self.assertIn("It pins 100.0 MiB", self.text(CARD))

    def test_the_map_leads_to_its_pins(self):
        path = recording("b_fragmented_holes")
        self.report(path)
        self.press_button(".map .summary button")
        self.assert_shows_allocations(path, "--pins")
        self.assertEqual(self.table(".allocations")[0][-1], "not freed")
        self.assertTrue(self.box("#timeline")["bottom"] <= self.box(".allocations")["top"] < 500)

    def test_the_page_opens_on_the_failed_request(self):
        path = recording("b_full_forward")
        self.report(path)
        (oom,) = ask("oom", path)["ooms"]
        self.assertEqual((self.event(), self.sizes(".request")), (oom["event"], [oom["request"]]))
        self.assertIn(oom["site"], self.text(".request"))
        self.assertIn("in call 3 of the layers", self.text("#findings"))
        self.assertEqual(self.sizes(".capacity"), [ask("whatif", path)["capacity"]])


class LargeLogs(FiguresTest):
    def write_noise(self, count):
        """Sizes, lifetimes and times that do not compress. Allocations share 200 addresses."""
        chance, slot_size, start = random.Random(count), 1 << 34, 1 << 44
        stacks = [[{"filename": "job.py", "line": n, "name": "make"}] for n in range(1, 41)]
        place = {"device": 0, "address": start, "total_size": 200 * slot_size, "stream": 0}
        log = [{"action": "segment_alloc", "addr": start, "size": 200 * slot_size, "time_us": 0}]

        def add(action, address, size):
            time = log[-1]["time_us"] + chance.randrange(1000)
            event = {"action": action, "addr": address, "size": size, "time_us": time}
            log.append({**event, "stream": 0, "frames": chance.choice(stacks)})

        live = {}
        for _ in range(count):
            address = start + chance.randrange(200) * slot_size
            if address in live:
                add("free_completed", address, live[address])
            live[address] = chance.randrange(1, slot_size // 2)
            add("alloc", address, live[address])
        for address, size in live.items():
            add("free_completed", address, size)

        segment = {**place, "blocks": [{"size": place["total_size"], "state": "inactive"}]}
        path = self.directory / "noise.pickle"
        path.write_bytes(pickle.dumps({"segments": [segment], "device_traces": [log]}))
        self.assertLess(self.report(path).stat().st_size, 5_000_000)
        return path

    def test_the_smallest_are_merged_and_every_event_keeps_its_totals(self):
        path = self.write_noise(220_000)
        self.assertRegex(self.text(".left-out"), r"allocations of up to .* are merged by stack")
        self.assert_shows_moment(path)
        for _ in self.visit_random_moments(3, 0):
            self.assert_shows_top(path)
            self.assertIn("of merged allocations is not drawn", self.text(".map .summary"))

    def test_past_that_fewer_events_can_be_chosen_and_they_keep_their_totals(self):
        path = self.write_noise(800_000)
        self.assertRegex(self.text(".left-out"), r"Only the highest [\d,]+ events can be chosen")
        self.assertEqual(self.total(), ask("top", path, "--at", "peak")["total"])
        self.assert_shows_moment(path)
        for share in (0.2, 0.7):
            self.browser.click(*self.point(PLOT, share))
            self.assert_shows_top(path)
