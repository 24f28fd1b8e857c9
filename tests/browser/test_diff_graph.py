"""The graph that `diff` draws, in which a stack is as wide as the larger of its two sizes."""

from __future__ import annotations

import json

from page import PageTest

BEFORE = {"main;train;grew": 10, "main;train;shrank": 30, "main;cache;gone": 20}
AFTER = {"main;train;grew": 40, "main;train;shrank": 5, "main;new": 10}


def label(function: str) -> str:
    return f"t.py:1:{function}"


def snapshot(kib_by_stack: dict[str, int]) -> str:
    blocks = [
        {
            "size": 1024 * kib,
            "state": "active_allocated",
            "frames": [{"filename": "t.py", "line": 1, "name": n} for n in stack.split(";")[::-1]],
        }
        for stack, kib in kib_by_stack.items()
    ]
    size = 1024 * sum(kib_by_stack.values())
    return json.dumps(
        {"segments": [{"address": 0, "stream": 0, "total_size": size, "blocks": blocks}]}
    )


class DiffGraphTest(PageTest):
    def setUp(self):
        super().setUp()
        before = self.directory / "before.json"
        before.write_text(snapshot(BEFORE))
        self.open(self.draw("diff", str(before), "-", stacks=snapshot(AFTER)))

    def assert_shown(self, **places: tuple[float, float]) -> None:
        named = {label(function): place for function, place in places.items()}
        self.assert_layout({"all": (0, 1), label("main"): (0, 1), **named})

    def test_a_vanished_stack_keeps_its_width_and_is_hatched(self):
        self.assert_shown(
            train=(0, 0.7),
            grew=(0, 0.4),
            shrank=(0.4, 0.3),
            cache=(0.7, 0.2),
            gone=(0.7, 0.2),
            new=(0.9, 0.1),
        )
        self.assertEqual(self.names("gone"), [label("cache"), label("gone")])
        fill = self.value("getComputedStyle(document.querySelector('.frames .gone rect')).fill")
        self.assertIn("#hatch", fill)

    def test_zooming_into_a_vanished_stack(self):
        self.click(label("cache"))
        self.assert_shown(cache=(0, 1), gone=(0, 1))
        self.assertEqual(self.names("gone"), [label("cache"), label("gone")])

    def test_zooming_keeps_the_larger_size_of_each_stack(self):
        self.click(label("train"))
        self.assert_shown(train=(0, 1), grew=(0, 4 / 7), shrank=(4 / 7, 3 / 7))
        self.assertIn("-25.0 KiB", self.frame(label("shrank")).label)

    def test_pointing_at_a_frame_gives_its_change_and_both_sizes(self):
        for function, phrases in {
            "train": ("45.0 KiB", "+5.0 KiB from 40.0 KiB"),
            "gone": ("0 bytes", "-20.0 KiB from 20.0 KiB"),
            "new": ("10.0 KiB", "+10.0 KiB from 0 bytes"),
        }.items():
            frame = self.frame(label(function))
            self.browser.move_to(*frame.centre)
            for phrase in phrases:
                self.assertIn(phrase, frame.tooltip)
                self.assertIn(phrase, self.text(".status"))

    def test_a_search_finds_a_vanished_stack(self):
        self.search("gone")
        self.assertEqual(self.names("match"), [label("gone")])

    def test_a_search_does_not_pass_off_widths_as_bytes(self):
        matched = self.search("grew|shrank")
        self.assertIn("45.0 KiB", matched)
        self.assertNotIn("70.0 KiB", matched)
