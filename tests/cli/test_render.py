"""render reads any folded text, and takes flamegraph.pl's options."""

from __future__ import annotations

import json
import random
import subprocess
import unittest
from collections import Counter
from pathlib import Path

import writers
from recorded import RECORDINGS
from support import SVG, TESTDATA, CliTest, Picture, block, frame, json_of

FLAMEGRAPH = Path("/usr/share/perl5/Devel/NYTProf/flamegraph.pl")
STACKS = "main;work;alloc 60\nmain;idle 30\nmain;load;alloc 10\n"
CHANGES = "main;grew 10 40\nmain;shrank 50 20\n"


class RenderTest(CliTest):
    def draw(self, *args: object, stdin: bytes | str = STACKS) -> Picture:
        return Picture(self.output("render", *args, stdin=stdin))

    def counts(self, text: bytes | str, *args: object) -> dict[str, str]:
        return {box.name: box.detail.split()[0] for box in self.draw(*args, stdin=text).boxes}


class Reading(RenderTest):
    def test_line_endings_and_blank_lines_change_nothing(self):
        expected = self.draw().source
        texts = [STACKS.replace("\n", ending) for ending in ("\r\n", "\n\n \n", " \n")]
        for text in (*texts, STACKS.rstrip(), "\ufeff" + STACKS, writers.gzipped(STACKS.encode())):
            result = self.memviz("render", stdin=text)
            self.assertEqual((result.out, result.err), (expected, ""))

    def test_comments_are_no_stacks_even_if_they_end_in_a_number(self):
        for text in (STACKS, CHANGES):
            result = self.memviz("render", stdin=f"# run 2\n#\n{text}## old;stack 1 2\n")
            self.assertEqual((result.out, result.err), (self.draw(stdin=text).source, ""))
        self.assertIn("#private", self.draw(stdin="#private;f 1\n").names)

    def test_equal_stacks_are_summed_exactly(self):
        self.assertEqual(self.counts(f"a {2**53}\nb 1\na 1\n")["a"], f"{2**53 + 1:,}")

    def test_fractions(self):
        self.assertEqual(
            self.counts("a 0.1\na 0.2\nb 1.5\n"), {"all": "1.8", "a": "0.3", "b": "1.5"}
        )

    def test_names_may_have_spaces_and_end_in_numbers(self):
        counts = self.counts("layer 3 10\n[unknown] main 5\n")
        self.assertEqual(counts, {"all": "15", "layer 3": "10", "[unknown] main": "5"})

    def test_any_first_name_is_taken_for_text(self):
        for name in ("[libc.so.6]", "{closure}", "<module>", "(lparen)", "層", "GGUFReader"):
            with self.subTest(name):
                self.assertIn(name, self.draw(stdin=f"{name};f 1\n").names)

    def test_two_counts_are_before_and_after(self):
        picture = self.draw(stdin=CHANGES)
        self.assertEqual(picture["grew"].detail, "40 samples, 66.67%\n+30 from 10 samples")
        self.assertEqual(picture["shrank"].detail, "20 samples, 33.33%\n-30 from 50 samples")

    def test_every_frame_sums_its_lines_among_very_many_stacks(self):
        chance = random.Random(0)
        lines, before, after = [], Counter(), Counter()
        for _ in range(150_000):
            digits = "".join(chance.choices("0123", k=chance.randrange(1, 12)))
            names = [f"f{digits[: depth + 1]}" for depth in range(len(digits))]
            old, new = chance.randrange(1, 5), chance.randrange(5, 9)
            lines.append(f"{';'.join(names)} {old} {new}\n")
            before.update(dict.fromkeys(["all", *names], old))
            after.update(dict.fromkeys(["all", *names], new))

        boxes = self.draw(stdin="".join(lines * 2)).boxes
        self.assertGreater(len(boxes), 1000)
        for box in boxes:
            expected = rf"(?s)^{2 * after[box.name]:,} samples.* from {2 * before[box.name]:,} s"
            self.assertRegex(box.detail, expected)

    def test_several_files_are_summed(self):
        files = [self.write("one", "a 1\nb 2"), "-", self.write("two", "a 4\n")]
        self.assertEqual(self.counts("b 8\n", *files), {"all": "15", "a": "5", "b": "10"})

    def test_a_bad_file_among_several_is_named(self):
        result = self.memviz("render", self.write("good", STACKS), self.write("bad", "no count\n"))
        self.assert_refused(result, "memviz: bad: ")

    def test_lines_without_a_count_are_skipped_with_a_warning(self):
        result = self.memviz("render", stdin="a 1\noops\nb -2\n")
        self.assert_warned(result, "2 lines", "line 2")
        self.assertEqual(Picture(result.out).names, ["all", "a"])

    def test_counts_too_large_to_hold_are_refused(self):
        self.assert_refused(self.memviz("render", stdin=f"a 1\nb {2**64}\n"), "line 2")
        self.assert_refused(self.memviz("render", stdin=f"a {2**63}\nb {2**63}\n"), "2^64")

    def test_lines_may_cross_read_windows(self):
        text = "".join(f"main;f{i % 7} 1\r\n" for i in range(35_000))
        self.assertEqual(set(self.counts(text).values()), {"35,000", "5,000"})


class Options(RenderTest):
    def test_title_and_subtitle(self):
        self.assertEqual(self.draw("--title", "One", "--subtitle", "Two").texts[:2], ["One", "Two"])

    def test_width(self):
        narrow = self.draw("--width", 500)
        self.assertEqual(narrow.root.get("width"), "500")
        self.assertEqual(self.draw()["all"].width - narrow["all"].width, 700)

    def test_height(self):
        picture = self.draw("--height", 40)
        self.assertEqual(picture["all"].y - picture["main"].y, 40)

    def test_minwidth_in_pixels_or_percent(self):
        for minimum, has_load in (("100", True), ("130", False), ("9%", True), ("11%", False)):
            self.assertEqual("load" in self.draw("--minwidth", minimum).names, has_load, minimum)

    def test_font(self):
        root = self.draw("--fonttype", "Verdana", "--fontsize", 9.5).root
        self.assertIn("Verdana", root.get("font-family"))
        self.assertEqual(root.get("font-size"), "9.5")

    def test_countname(self):
        self.assertEqual(self.draw("--countname", "ms")["idle"].detail, "30 ms, 30.00%")
        sizes = self.draw("--countname", "bytes", stdin="a 1536\n")
        self.assertEqual(sizes["a"].detail, "1.5 KiB (1,536 bytes), 100.00%")

    def test_nametype_reaches_the_script(self):
        data = self.draw("--nametype", "Call:").root.find(f"{SVG}metadata")
        self.assertEqual(json.loads(data.text)["nameType"], "Call:")

    def test_notes_are_kept_unseen(self):
        picture = self.draw("--notes", "run -- 7")
        self.assertEqual(picture.root.findtext(f"{SVG}desc"), "run -- 7")
        self.assertNotIn("run -- 7", " ".join(picture.texts))

    def test_palettes_have_their_hue(self):
        strongest = {"red": 0, "hot": 0, "green": 1, "mem": 1, "blue": 2, "io": 2}
        for palette, channel in strongest.items():
            with self.subTest(palette):
                colour = self.draw("--colors", palette).fill("idle")
                self.assertEqual(colour.index(max(colour)), channel)

    def test_the_other_palettes_colour_frames(self):
        red = self.draw("--colors", "red").fill("idle")
        for palette in ("wakeup", "chain", "aqua", "yellow", "purple", "orange"):
            self.assertNotEqual(self.draw("--colors", palette).fill("idle"), red, palette)

    def test_language_palettes_tell_kinds_of_frame_apart(self):
        for palette in ("java", "js", "perl"):
            picture = self.draw("--colors", palette, stdin="read_[k] 1\nread 1\n")
            kernel, system = (picture.fill(box.name) for box in picture.boxes[1:])
            self.assertNotEqual(kernel, system, palette)

    def test_bgcolors(self):
        self.assertIn("#123456", self.draw("--bgcolors", "#123456").source)
        named = {
            self.draw("--bgcolors", name).source for name in ("yellow", "blue", "green", "grey")
        }
        self.assertEqual(len(named), 4)

    def test_hash_gives_a_name_one_colour_in_every_graph(self):
        alone = self.draw("--hash", stdin="idle 1\n")
        self.assertEqual(alone.fill("idle"), self.draw("--hash").fill("idle"))

    def test_hash_replaces_the_colours_of_kinds_in_a_snapshot(self):
        text = json_of(block(512, *(frame("a.py", 1, name) for name in "pqrstuvw")))
        plain, hashed = (Picture(self.output("memory", *o, stdin=text)) for o in ([], ["--hash"]))
        self.assertEqual(len({box.style for box in plain.boxes[-8:]}), 1)
        self.assertGreater(len({box.style for box in hashed.boxes[-8:]}), 1)

    def test_reverse_merges_from_the_innermost_frame(self):
        picture = self.draw("--reverse")
        self.assertEqual(picture["alloc"].detail, "70 samples, 70.00%")
        self.assertGreater(picture["alloc"].y, picture["work"].y)

    def test_inverted_puts_the_root_at_the_top(self):
        upright, inverted = self.draw(), self.draw("--inverted")
        self.assertGreater(upright["all"].y, upright["main"].y)
        self.assertLess(inverted["all"].y, inverted["main"].y)

    def test_flamechart_merges_only_neighbours(self):
        boxes = self.draw("--flamechart", stdin="z 1\nz 1\na 3\nz 4\n").boxes[1:]
        row = [(box.name, box.detail.split()[0]) for box in sorted(boxes, key=lambda box: box.x)]
        self.assertEqual(row, [("z", "2"), ("a", "3"), ("z", "4")])

    def test_growth_is_red_and_negate_makes_it_blue(self):
        for options, red_name, blue_name in (
            ([], "grew", "shrank"),
            (["--negate"], "shrank", "grew"),
        ):
            picture = self.draw(*options, stdin=CHANGES)
            self.assertGreater(picture.fill(red_name)[0], picture.fill(red_name)[2])
            self.assertLess(picture.fill(blue_name)[0], picture.fill(blue_name)[2])

    def test_total_sets_the_full_width(self):
        half = self.draw("--total", 200)["all"]
        self.assertEqual(half.detail, "100 samples, 50.00%")
        self.assertAlmostEqual(half.width, self.draw()["all"].width / 2, delta=1)

    def test_total_may_be_a_size(self):
        picture = Picture(self.output("memory", "--total", "2KiB", stdin=json_of(block(512))))
        self.assertIn("25.00%", picture["all"].detail)

    def test_a_total_below_the_real_one_is_a_warning(self):
        result = self.memviz("render", "--total", 50, stdin=STACKS)
        self.assert_warned(result, "--total")
        self.assertEqual(result.out, self.draw().source)


class OptionsOfFlamegraphPl(RenderTest):
    def test_one_dash_is_as_good_as_two(self):
        long = self.draw("--title", "T", "--width=600", "--negate", "--color", "io", "--reverse")
        short = self.draw("-title", "T", "-width=600", "-negate", "-color", "io", "-reverse")
        self.assertEqual(short.source, long.source)

    def test_a_value_may_still_follow_a_letter(self):
        self.output("render", "-output.svg", stdin=STACKS)
        self.assertTrue((self.dir / "utput.svg").exists())

    def test_factor_multiplies_the_counts_and_the_total(self):
        for factor, detail in (("4096", "6,144"), ("1e-3", "0.0015"), (".5", "0.75")):
            picture = self.draw("--factor", factor, "--total", 6, stdin="a 1.5\n")
            self.assertEqual(picture["a"].detail, f"{detail} samples, 25.00%")
        for factor in ("0", "-1", "x", "1e-12"):
            self.assert_refused(self.memviz("render", "--factor", factor, stdin=STACKS), "--factor")
        self.assert_refused(self.memviz("render", "--factor", 2**60, stdin=STACKS), "2^64")

    def test_encoding_names_that_of_the_input(self):
        text = "größe;é 1\n".encode("latin-1")
        self.assertEqual(
            self.draw("--encoding", "ISO-8859-1", stdin=text).names[1:], ["größe", "é"]
        )
        self.assert_refused(
            self.memviz("render", "--encoding=UTF-8", stdin=text), "line 1", "not UTF-8"
        )
        self.assert_refused(self.memviz("render", "--encoding=runes", stdin=text), "runes")

    def test_fontwidth_decides_how_much_of_a_name_fits(self):
        text = "n" * 300 + " 1\n"
        labels = [self.draw("--fontwidth", w, stdin=text).boxes[1].label for w in (0.5, 1)]
        self.assertEqual([len(label) for label in labels], [194, 97])

    def test_cp_and_random_colour_by_name(self):
        folded = self.output("folded", TESTDATA / "training.pickle")
        by_name = self.draw("--hash", stdin=folded).source
        self.assertNotEqual(self.draw(stdin=folded).source, by_name)
        for option in ("--cp", "--random"):
            self.assertEqual(self.draw(option, stdin=folded).source, by_name)

    def test_nameattr_is_refused_with_the_reason(self):
        for option in ("--nameattr", "-nameattr"):
            self.assert_refused(self.memviz("render", option, "a.txt", stdin=STACKS), "scripts")


class Pipelines(RenderTest):
    def test_rendered_folded_text_has_the_frames_of_the_direct_picture(self):
        path = TESTDATA / "training.pickle"
        direct = Picture(self.output("memory", path, "--frames", "default"))
        rendered = self.draw("--countname", "bytes", stdin=self.output("folded", path))
        self.assertCountEqual(
            [(box.name, box.detail.split("\n")[0]) for box in rendered.boxes],
            [(box.name, box.detail.split("\n")[0]) for box in direct.boxes],
        )

    def flamegraph_pl(self, folded: str) -> str:
        command = ["perl", str(FLAMEGRAPH), "--countname", "bytes"]
        done = subprocess.run(command, input=folded.encode(), capture_output=True, check=True)
        self.assertEqual(done.stderr, b"")
        return done.stdout.decode()

    @unittest.skipUnless(FLAMEGRAPH.exists(), "needs flamegraph.pl")
    def test_flamegraph_pl_finds_the_reserved_total(self):
        for recording in (RECORDINGS["d_adamw_all_stacks"], RECORDINGS["b_full_leak_expandable"]):
            svg = self.flamegraph_pl(self.output("folded", recording.file))
            self.assertIn(f"all ({recording.end('current')['reserved']:,} bytes", svg)

    @unittest.skipUnless(FLAMEGRAPH.exists(), "needs flamegraph.pl")
    def test_flamegraph_pl_takes_no_name_for_a_count(self):
        names = ["layer 3", "scale 0.5", "rev 2.", "tab\t9", "line\n4", "pad 1 "]
        text = json_of(*(block(100, frame("a.py", 1, name)) for name in names))
        svg = self.flamegraph_pl(self.output("folded", stdin=text))
        self.assertEqual(svg.count("(100 bytes, 16.67%)</title>"), len(names))
