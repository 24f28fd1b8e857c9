"""Zoom and search live in the URL's fragment."""

from page import PageTest
from webdriver import ESCAPE


class FragmentTest(PageTest):
    def test_the_state_is_written_and_survives_a_reload(self):
        self.render()
        self.click("train")
        matched = self.search("ATT|&# +")
        self.browser.press("i")
        self.assertNotEqual(self.text(".matched"), matched)
        self.assertEqual(
            self.value("location.hash"), "#zoom=2&search=ATT%7C%26%23+%2B&ignorecase=1"
        )

        before = self.frames(), self.text(".matched")
        self.browser.reload()
        self.assertEqual((self.frames(), self.text(".matched")), before)

    def test_a_link_restores_the_state_and_a_reset_empties_it(self):
        path = self.render(fragment="#zoom=2&search=back")
        self.assertEqual(self.text(".matched"), "Matched 30 samples, 30.00%; 30 in view")
        self.assertNotIn("load", self.names())
        self.browser.press(ESCAPE)
        self.assertEqual(self.value("location.href"), path.as_uri())

    def test_back_and_forward_step_through_zooms_and_whole_searches(self):
        self.render()
        self.click("train")
        self.click("forward")
        self.search("att")

        self.browser.back()
        self.wait_until("!document.querySelector('.search').value")
        self.assert_zoomed_to("forward")
        self.browser.back()
        self.wait_until("document.querySelectorAll('.faded').length === 2")
        self.assert_zoomed_to("train")
        self.browser.back()
        self.wait_until("document.querySelector('.reset').disabled")
        self.assert_zoomed_to("all")
        self.browser.forward()
        self.wait_until("!document.querySelector('.reset').disabled")
        self.assert_zoomed_to("train")

    def test_a_search_in_a_link_shows_its_thin_match_and_back_undoes_a_search_with_its_zoom(self):
        stacks = "big 999999\n" + "deep;" * 80 + "hit 1\n"
        self.render(stacks, fragment="#search=hit")
        self.assert_in_view("hit")

        self.render(stacks)
        self.search("hit")
        self.assert_in_view("hit")
        self.browser.back()
        self.wait_until("!document.querySelector('.search').value")
        self.assert_zoomed_to("all")

    def test_garbage_gives_the_whole_graph(self):
        for garbage in (
            "zoom=99",
            "zoom=-1",
            "zoom=2.5",
            "zoom=__proto__&%zz=%&&",
            "frames=x&within=..",
        ):
            with self.subTest(garbage):
                self.render(fragment="#" + garbage)
                self.assert_zoomed_to("all")
                self.assertEqual(self.text(".status"), "")
