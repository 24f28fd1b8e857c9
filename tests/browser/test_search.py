"""What a search marks, and its sum."""

import json

from page import TESTDATA, PageTest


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
        self.assertEqual(self.search("hit"), "Matched 10 samples, 0.01%")
        self.assertEqual(self.names(), ["all", "big"])
        self.assertEqual(self.names("holds-match"), ["big"])

    def test_the_sum_is_a_lower_bound_when_frames_are_left_out_of_the_file(self):
        thin = "".join(f"rest;hit_{number}_{'x' * 200} 1\n" for number in range(5000))
        self.render("hit 995000\n" + thin)
        self.assertEqual(self.search("hit"), "Matched at least 995,000 samples, 99.50%")

    def test_a_zoomed_search_also_sums_what_is_in_view(self):
        self.render()
        self.click("forward")
        self.assertEqual(self.search("load|att"), "Matched 60 samples, 60.00%; 40 in view")
        self.assertEqual(self.search("train"), "Matched 80 samples, 80.00%; 50 in view")

    def test_an_invalid_expression_says_so_and_marks_nothing(self):
        self.render()
        first = self.frames()
        self.assertEqual(self.search("load("), "Not a regular expression")
        self.assertEqual(self.frames(), first)

    def test_the_key_and_the_button_switch_case(self):
        self.render()
        self.assertEqual(self.search("LOAD"), "Matched 0 samples, 0.00%")
        self.browser.press("i")
        self.assertEqual(self.names("match"), ["load"])
        self.click_control("#case")
        self.assertEqual(self.names("match"), [])

    def test_a_snapshot_sums_to_the_allocator_s_own_counter(self):
        truth = json.loads((TESTDATA / "training.truth.json").read_text())
        self.snapshot("training.pickle")
        allocated = truth["devices"]["0"]["end"]["allocated"]
        self.assertIn(f"({allocated:,} bytes)", self.search("_allocated"))
