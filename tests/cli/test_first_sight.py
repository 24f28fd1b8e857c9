"""What a picture says before the reader does anything: its header, its labels and its legend."""

from __future__ import annotations

import json
import pickle
import re

from support import (
    SVG,
    TESTDATA,
    CliTest,
    Picture,
    Record,
    block,
    frame,
    json_of,
    segment,
    snapshot,
)

MIB = 1 << 20
HINT = "--at peak"


def line(number: int) -> Record:
    return frame("a.py", number, "f")


def header_sites(picture: Picture) -> list[tuple[str, int]]:
    items = picture.root.findall(f".//{SVG}g[@data-frame]")
    sizes = (re.search(r"([\d,]+) bytes", item.findtext(f"{SVG}title"))[1] for item in items)
    return [
        (item.get("data-frame"), int(size.replace(",", ""))) for item, size in zip(items, sizes)
    ]


class Sites(CliTest):
    def test_they_are_those_of_top(self):
        for name in (
            "training.pickle",
            "recordings/d_adamw_all_stacks.pickle.gz",
            "recordings/b_full_leak_expandable.pickle.gz",
        ):
            for options in (["--at", "peak"], ["--ignore", "adam"]):
                with self.subTest(name, options=options):
                    top = json.loads(self.output("top", TESTDATA / name, *options, "--format=json"))
                    rows = [(r["site"], r["bytes"]) for r in top["rows"] if r["site"][0] != "<"]
                    rows = [
                        (re.sub(r".*::(\w+)::apply.*", r"\1", site), size) for site, size in rows
                    ]
                    picture = Picture(self.output("memory", TESTDATA / name, *options))
                    self.assertEqual(header_sites(picture), rows[:3])

    def test_a_line_is_summed_over_its_callers_and_over_files(self):
        text = json_of(
            *(block(MIB, line(caller), line(9)) for caller in (1, 2, 3)), block(2 * MIB, line(4))
        )
        files = [self.write(name, text) for name in ("a.json", "b.json")]
        picture = Picture(self.output("memory", *files))
        self.assertEqual(header_sites(picture), [("a.py:9:f", 6 * MIB), ("a.py:4:f", 4 * MIB)])
        tree = self.output("memory", *files, "--format", "tree")
        self.assertIn("Largest sites: a.py:9:f (6.0 MiB), a.py:4:f (4.0 MiB)", tree)

    def test_compare_adds_up_no_site_over_its_two_sides(self):
        sides = [self.write(f"{size}.json", json_of(block(size, line(1)))) for size in (512, 1024)]
        self.assertNotIn("site", self.output("compare", *sides, "--format", "tree"))


class NoStack(CliTest):
    TEXT = json_of(block(3 * MIB), block(MIB, line(1)))

    def test_people_get_words(self):
        picture = Picture(self.output("memory", stdin=self.TEXT))
        self.assertIn("(no stack)", picture.names)
        self.assertIn("3.0 MiB has no stack", picture.texts)
        for command in ("memory", "memory --format tree", "top", "report"):
            with self.subTest(command):
                shown = self.output(*command.split(), stdin=self.TEXT)
                self.assertIn("(no stack)", shown)
                self.assertNotIn("non-python", shown)

    def test_programs_get_the_marker(self):
        for command in ("folded", "top --format json", "top --format csv"):
            self.assertIn("<non-python>", self.output(*command.split(), stdin=self.TEXT))

    def test_a_hidden_stack_is_not_called_missing(self):
        picture = Picture(
            self.output("memory", "--hide", "a.py", stdin=json_of(block(MIB, line(1))))
        )
        self.assertEqual(picture.names[-1], "(all frames hidden)")


class EndOfLog(CliTest):
    def test_only_a_file_with_a_log_gets_the_hint_in_any_encoding(self):
        event = {"action": "alloc", "addr": 4096, "size": 512, "stream": 0, "frames": []}
        named_action = frame("a.py", 1, "get_action")
        for log in ([[], [], [event]], [[], []]):
            data = snapshot(segment(block(512, named_action)), device_traces=log)
            for order in (data, dict(sorted(data.items()))):
                self.write("a.json", json.dumps(order))
                self.write("a.pickle", pickle.dumps(order))
                self.output("convert", "a.json", "-o", "a.msgpack")
                for name in ("a.json", "a.pickle", "a.msgpack"):
                    for command in ("memory", "segments --format tree", "top"):
                        with self.subTest(name, command=command, keys=list(order)):
                            shown = self.output(*command.split(), name)
                            self.assertEqual(HINT in shown and "--at oom" in shown, len(log) == 3)

    def test_another_moment_and_folded_text_get_none(self):
        path = TESTDATA / "training.pickle"
        self.assertIn(HINT, self.output("memory", path, path))
        for command in ("memory --at peak", "top --at peak", "top --churn", "folded"):
            self.assertNotIn("moment of the dump", self.output(*command.split(), path))


class FreeBlocks(CliTest):
    FIRST, SECOND = 33 * MIB // 2, 16 * MIB

    def setUp(self):
        super().setUp()
        blocks = [
            block(self.SECOND, state="inactive"),
            block(MIB, line(1)),
            block(self.FIRST, state="inactive"),
        ]
        other = segment(block(2 * MIB, state="inactive"), address=1 << 30)
        self.text = json.dumps(snapshot(segment(*blocks), other))

    def test_they_are_drawn_apart_and_the_largest_is_named(self):
        picture = Picture(self.output("segments", stdin=self.text))
        drawn = {box.name: box.detail for box in picture.boxes if box.name.startswith("free block")}
        self.assertEqual(len(drawn), 3)
        self.assertIn(
            f"{self.FIRST:,} bytes", drawn[f"free block at {4096 + self.SECOND + MIB:#x}"]
        )
        self.assertIn("16.5 MiB in seg_4096, stream_0", picture.texts)

        tree = self.output("segments", "--format", "tree", stdin=self.text)
        self.assertIn("Largest free block: 16.5 MiB in seg_4096", tree)
        self.assertRegex(tree, r"16.5 MiB .* free block\n +16.0 MiB .* free block\n")

    def test_a_private_pool_and_the_device_are_named(self):
        pooled = segment(block(4 * MIB, state="inactive"), segment_pool_id=[0, 3], device=1)
        text = json.dumps(snapshot(pooled, segment(block(MIB, state="inactive"))))
        tree = self.output("segments", "--format", "tree", stdin=text)
        self.assertIn("4.0 MiB in seg_4096, stream_0, private pool 0_3, device 1", tree)

    def test_a_block_with_dead_history_is_still_one(self):
        history = [{"real_size": MIB, "frames": [line(number)]} for number in (1, 2)]
        text = json_of(block(3 * MIB, state="inactive", history=history))
        self.assertIn(
            "3.0 MiB in seg_4096, stream_0", Picture(self.output("segments", stdin=text)).texts
        )

    def test_folded_text_is_as_pytorch_has_it(self):
        self.assertNotIn(
            "free block", self.output("segments", "--format", "folded", stdin=self.text)
        )


class GroupByInTree(CliTest):
    def test_every_level_is_shown_however_narrow_or_small(self):
        path = TESTDATA / "training.pickle"
        lines = self.output("folded", path, "--group-by", "category").splitlines()
        categories = {text.partition(";")[0] for text in lines if not text.endswith(" 0")}
        self.assertIn("inputs", categories)
        for width in (50, 100):
            tree = self.output(
                "memory", path, "--group-by", "device,category", "--format=tree", "--width", width
            )
            rows = set(re.findall(r"[├└] (\w+)$", tree, re.MULTILINE))
            self.assertLessEqual({"device_0", *categories}, rows)


class Growth(CliTest):
    def test_a_little_growth_is_a_stronger_colour_than_much_shrinking(self):
        for options in ((), ("--negate",)):
            picture = Picture(self.output("render", *options, stdin="grew 50 51\nshrank 90 1\n"))
            grew, shrank = (max(fill) - min(fill) for fill in map(picture.fill, ("grew", "shrank")))
            self.assertGreater(grew, shrank)
