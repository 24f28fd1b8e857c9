"""What a search marks, and its sum."""

import json
import re
from urllib.parse import quote

from page import TESTDATA, PageTest
from webdriver import ENTER


class SearchTest(PageTest):
    def test_a_regular_expression_marks_its_matches_and_fades_the_rest(self):
        self.render()
        self.assertEqual(self.search("^(lo|b.*d$)"), "Matched 50 samples, 50.00%")
        self.assertEqual(self.names("match"), ["backward", "load"])
        self.assertEqual(self.names("faded"), ["all", "main", "train", "forward", "attention"])

    def test_nested_matches_count_once(self):
        self.render("f;g;f;f 5\nf 2\nh;f 1\nh 2\n")
        self.assertEqual(self.search("f"), "Matched 8 samples, 80.00%")
        self.assertEqual(self.names("match"), ["f"] * 4)

    def test_the_root_is_not_a_match(self):
        self.render("malloc 1\nfree 3\n")
        self.assertEqual(self.search("all"), "Matched 1 samples, 25.00%")

    def test_sums_above_two_to_the_53_are_exact(self):
        self.render(f"a;hit {2**53 + 1}\nb;hit 2\nc {2**53}\n", "--countname", "bytes")
        self.assertEqual(self.search("hit"), f"Matched 8.0 PiB ({2**53 + 3:,} bytes), 50.00%")

    def test_fractions_are_exact(self):
        self.render("a;hit 0.1\nb;hit 0.2\nc;hit 0.000000001\nd 0.699999999\n")
        self.assertEqual(self.search("hit"), "Matched 0.300000001 samples, 30.00%")

    def test_pruned_frames_count_and_their_holder_is_marked(self):
        self.render("big 99990\nbig;hit1 3\nbig;x;hit2 7\n")
        self.browser.press("/hit")
        self.assertEqual(self.text(".matched"), "Matched 10 samples, 0.01%")
        self.assertEqual(self.names(), ["all", "big"])
        self.assertEqual(self.names("holds-match"), ["big"])

    def test_enter_zooms_just_far_enough_to_show_a_thin_match(self):
        self.render("big 999000\nsmall 900\nsmall;hit1 30\nsmall;x;hit2 70\n")
        self.search("hit")
        self.assertEqual(self.names("match"), ["hit2", "hit1"])
        self.assertNotIn("big", self.names())
        self.assertTrue(self.text(".status").endswith("hit2"))

    def test_sixty_thousand_equally_thin_leaves_are_all_found(self):
        self.render("".join(f"main;{'long_' * 12}leaf_{number} 1\n" for number in range(60_000)))
        self.assertIn("Matched 60,000 samples", self.search("leaf"))
        self.assertIn("Matched 1 samples", self.search("leaf_59999$"))
        self.assertEqual(self.names("match"), ["long_" * 12 + "leaf_59999"])

    def test_the_sum_is_a_lower_bound_when_frames_are_left_out_of_the_file(self):
        self.render("".join(f"rest;hit_{number}_{'x' * 600} 1\n" for number in range(20_000)))
        self.browser.press("/hit")
        said = re.fullmatch(
            r"Matched at least ([\d,]+) .*; ([\d,]+) is in frames too thin.*", self.text(".matched")
        )
        found, unknown = (int(number.replace(",", "")) for number in said.groups())
        self.assertGreater(found, 2000)
        self.assertEqual(found + unknown, 20_000)

    def test_characters_beyond_the_basic_plane_count_as_one(self):
        for pattern, total in (("^.$", 5), ("^[🔥🔦]", 3), ("a\\-b", 8)):
            self.render("🔥 1\n🔦x 2\n🧊 4\na-b 8\n", fragment="#search=" + quote(pattern))
            self.assertIn(f"Matched {total} samples", self.text(".matched"))

    def test_what_a_label_shows_is_found_in_whichever_frames_have_it(self):
        self.snapshot("recordings/d_adamw_all_stacks.pickle.gz")
        self.assertNotIn("Matched 0", self.search("^adam.py:238$"))
        self.browser.press("/^malloc$")
        self.assertIn("Matched 0", self.text(".matched"))
        self.assertRegex(self.text(".better"), "Show .*iB in PyTorch's filter")
        self.browser.press(ENTER)
        self.assertNotIn("Matched 0", self.text(".matched"))
        self.assertIn("::malloc(", self.text(".status"))

    def test_a_zoomed_search_also_sums_what_is_in_view(self):
        self.render()
        self.click("forward")
        self.assertEqual(self.search("load|att"), "Matched 60 samples, 60.00%; 40 in view")
        self.assertEqual(self.search("train"), "Matched 80 samples, 80.00%; 50 in view")

    def test_an_invalid_expression_is_taken_as_plain_text(self):
        self.render("load(x) 1\nload 3\n")
        self.assertEqual(self.search("load("), "As plain text, matched 1 samples, 25.00%")

    def test_the_key_and_the_button_switch_case(self):
        self.render()
        self.assertEqual(self.search("LOAD"), "Matched 0 samples, 0.00%")
        self.browser.press("i")
        self.assertEqual(self.names("match"), ["load"])
        self.click_control(".case")
        self.assertEqual(self.names("match"), [])

    def test_a_snapshot_sums_to_the_allocator_s_own_counter(self):
        truth = json.loads((TESTDATA / "training.truth.json").read_text())
        self.snapshot("training.pickle")
        allocated = truth["devices"]["0"]["end"]["allocated"]
        self.assertIn(f"({allocated:,} bytes)", self.search("_allocated"))
