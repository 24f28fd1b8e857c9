"""The picture as it is with scripts off."""

from __future__ import annotations

import json
import re
import subprocess
from collections import defaultdict

from support import SVG, TESTDATA, CliTest, Picture, block, frame, json_of

TRAINING = TESTDATA / "training.pickle"
MARKUP = "</title></text>]]>--><script>alert(\"&amp'\")</script><a href='//x'>"


class SvgTest(CliTest):
    def draw(self, *args: object, stdin: str = "") -> Picture:
        return Picture(self.output(*args, stdin=stdin))


def exact_bytes(detail: str) -> int:
    return int(re.search(r"([\d,]+) bytes?\b", detail)[1].replace(",", ""))


class Document(SvgTest):
    def test_the_same_input_gives_the_same_bytes(self):
        for options in ([], ["--colors", "hot"]):
            first, second = (self.output("segments", TRAINING, *options) for _ in range(2))
            self.assertEqual(first, second)

    def test_rsvg_keeps_the_space_between_a_name_and_its_weight(self):
        def rasterise(source):
            return subprocess.check_output(["rsvg-convert"], input=source.encode())

        source = self.output("render", stdin="device_0 638\nother 100\n")
        squeezed = re.sub(r"<tspan>\s+", "<tspan>", source)
        self.assertNotEqual(rasterise(source), rasterise(squeezed))

    def test_nothing_is_fetched(self):
        picture = self.draw("memory", TRAINING)
        self.assertNotRegex(picture.source, r"href=|src=|@import|url\((?!#)")

    def test_the_header_has_the_file_and_its_true_totals(self):
        end = json.loads((TESTDATA / "training.truth.json").read_text())["devices"]["0"]["end"]
        picture = self.draw("memory", TRAINING)
        titles = {
            title.text.partition(":")[0]: title.text for title in picture.root.iter(f"{SVG}title")
        }
        self.assertTrue(any(text.endswith("training.pickle") for text in picture.texts))
        self.assertEqual(
            [exact_bytes(titles[name]) for name in ("reserved", "allocated", "free")],
            [end["reserved"], end["allocated"], end["reserved"] - end["active"]],
        )

    def test_tooltips_have_the_size_the_exact_bytes_and_the_share(self):
        text = json_of(block(3 << 29, frame("a.py", 1, "f")), block(1 << 29, frame("a.py", 2, "g")))
        detail = self.draw("memory", stdin=text)["a.py:1:f"].detail
        self.assertEqual(detail, "1.5 GiB (1,610,612,736 bytes), 75.00%")

    def test_each_kind_has_its_own_style_and_a_line_in_the_legend(self):
        stack = [frame(name, 1, "f") for name in ("a.py", "/site-packages/b.py", "c.cpp")]
        text = json_of(block(900, *stack, requested_size=600), block(300, state="inactive"))
        picture = self.draw("memory", "--frames", "default", stdin=text)
        shown = [
            box.style for box in picture.boxes if box.name.endswith((":f", "<gaps>", "free memory"))
        ]
        legend = [
            group.get("class") for group in picture.root.findall(f"{SVG}g[@id='legend']/{SVG}g")
        ]
        self.assertEqual(len(set(shown)), 5)
        self.assertCountEqual(legend, shown)

    def test_merged_devices_are_named_in_the_picture(self):
        picture = self.draw("memory", TESTDATA / "two-devices.json.gz", "--quiet")
        self.assertIn("Devices 0, 1", " ".join(picture.texts))

    def test_compat_can_be_drawn_despite_its_negative_gaps(self):
        text = json_of(block(512, state="inactive", requested_size=2048))
        widths = [box.width for box in self.draw("memory", "--compat", stdin=text).boxes]
        self.assertGreater(min(widths), 0)


class NamesAreText(SvgTest):
    def shape(self, picture: Picture) -> list[tuple[str, list[str]]]:
        elements = (item for item in picture.root.iter() if item.tag != f"{SVG}tspan")
        return [(item.tag, sorted(item.attrib)) for item in elements]

    def draw_with(self, text: str) -> Picture:
        options = ["--title", "--subtitle", "--countname", "--nametype", "--notes", "--fonttype"]
        return self.draw("render", *(f"{option}={text}" for option in options), stdin=f"{text} 1")

    def test_markup_in_names_and_options_adds_nothing_to_the_document(self):
        hostile, plain = self.draw_with(MARKUP), self.draw_with("plain")
        self.assertEqual(self.shape(hostile), self.shape(plain))
        self.assertIn(MARKUP, hostile.names)
        for tag in ("script", "style"):
            self.assertNotIn("alert", hostile.root.findtext(f"{SVG}{tag}"))

    def test_markup_in_a_file_name(self):
        name = self.write("<b>&'\".json", json_of(block(512)))
        self.assertIn(name, self.draw("memory", name).texts)

    def test_characters_that_xml_forbids_are_replaced(self):
        text = json_of(block(512, frame("a.py", 1, "x\0\x08\ufffe\uffff\ud800y")))
        for options in ([], ["--compat"]):
            name = self.draw("memory", *options, stdin=text).names[-1]
            self.assertRegex(name, "^a.py:1:x[ \ufffd]+y$")


class Geometry(SvgTest):
    def test_widths_are_proportional_to_bytes(self):
        picture = self.draw("segments", TRAINING, "--frames", "user")
        root = picture["all"]
        # Neighbours are drawn one pixel apart.
        scale = (root.width + 1) / exact_bytes(root.detail)
        for box in picture.boxes:
            self.assertAlmostEqual(box.width, exact_bytes(box.detail) * scale, delta=1.05)

    def test_frames_rest_on_a_parent_and_do_not_overlap(self):
        rows = defaultdict(list)
        for box in self.draw(
            "memory", TESTDATA / "recordings/d_adamw_all_stacks.pickle.gz", "--frames=default"
        ).boxes:
            rows[box.y].append((box.x, box.x + box.width))
        upwards = [sorted(rows[y]) for y in sorted(rows, reverse=True)]
        self.assertGreater(len(upwards), 30)
        for below, row in zip(upwards, upwards[1:]):
            for (_, end), (start, _) in zip(row, row[1:]):
                self.assertLessEqual(end, start + 0.05)
            for start, end in row:
                self.assertTrue(any(a - 0.05 <= start and end <= b + 1.05 for a, b in below))

    def test_pruning_keeps_totals_and_lowers_the_picture(self):
        tower = "main;wide 999999\nmain;" + "thin;" * 40 + "top 1\n"
        pruned = self.draw("render", stdin=tower)
        whole = self.draw("render", "--minwidth", 0, stdin=tower)
        self.assertEqual(pruned.names, ["all", "main", "wide"])
        self.assertIn("top", whole.names)
        self.assertEqual(pruned["main"].detail, "1,000,000 samples, 100.00%")
        self.assertEqual(pruned["wide"].width, whole["wide"].width)
        row = whole["all"].y - whole["main"].y
        self.assertEqual(whole.height - pruned.height, 40 * row)


class Labels(SvgTest):
    def test_labels_are_cut_between_characters(self):
        for unit in ("é", "層", "🔥", "e\u0301", "&"):
            text = "".join(f"p{count};{unit * 200} {count}\n" for count in range(10, 17))
            boxes = [box for box in self.draw("render", stdin=text).boxes if unit in box.name]
            self.assertEqual(len(boxes), 7)
            for box in boxes:
                self.assertRegex(box.label, f"^({unit})+…({unit})*$")

    def test_labels_fit_their_frames(self):
        for box in self.draw(
            "memory", TESTDATA / "recordings/d_adamw_all_stacks.pickle.gz", "--fontsize", 10
        ).boxes:
            # A monospaced character is 0.6 of the font size wide.
            self.assertLessEqual(len(box.label) * 6, box.width, box.label)

    def test_a_long_cpp_name_keeps_its_function(self):
        name = (
            "c10::impl::Wrapper<std::tuple<at::Tensor, long>, void>::layer_norm(at::Tensor&, long)"
        )
        text = json_of(block(20, frame("??", 0, name)), block(80, state="inactive"))
        (box,) = (box for box in self.draw("memory", stdin=text).boxes if name in box.name)
        self.assertIn("layer_norm", box.label)
