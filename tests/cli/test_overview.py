"""`report`: what the page says, in which order, and how large it can get."""

from __future__ import annotations

import json
import pickle
import random
import re
from collections.abc import Iterable
from html.parser import HTMLParser
from xml.etree.ElementTree import Element, TreeBuilder

from recorded import RECORDINGS, data_of, leaking_site
from simulated import GIB, MIB
from support import TESTDATA, CliTest, Record, block, frame, json_of, segment, snapshot

STEADY = data_of("e_fine_steady")
LEAKY = data_of("e_leak_cache")
LARGER = data_of("d_adamw")
FORMATS = ("html", "markdown")
EXPLORER = ["timeline", "holders", "flame-graphs", "segments"]
DETAILS = [*EXPLORER, "sites", "categories", "steps", "ooms", "leaks", "whatif"]
NEED_A_LOG = ("timeline", "steps", "whatif")
NEED_A_SCRIPT = ("holders", "flame-graphs")
MOST_BYTES = {"html": 5_000_000, "markdown": MIB}


class Page(HTMLParser):
    """A parsed page. Parsing fails unless every element is closed, and in the right order."""

    def __init__(self, source: str) -> None:
        super().__init__()
        self._builder = TreeBuilder()
        self.feed(source)
        self.close()
        self.root = self._builder.close()
        self.sections = {each.get("id"): each for each in self.root.iter("section")}

    def handle_starttag(self, tag, attrs):
        self._builder.start(tag, {key: value or "" for key, value in attrs})
        if tag in ("meta", "link", "input", "br"):
            self._builder.end(tag)

    def handle_endtag(self, tag):
        if self._builder.end(tag).tag != tag:
            raise ValueError(f"stray </{tag}> at {self.getpos()}")

    def handle_data(self, data):
        self._builder.data(data)

    def findings(self, *tones: str) -> list[str]:
        items = self.sections["findings"].iter("li")
        return [text_of(item) for item in items if set(tones) & set(item.get("class", "").split())]

    def rows(self, section: str) -> list[Element]:
        return self.sections[section].findall(".//tbody/tr")


def text_of(element: Element) -> str:
    return "".join(element.itertext())


def exact_bytes(row: Element) -> list[int]:
    titles = (re.fullmatch(r"([-+]?[\d,]+) bytes?", cell.get("title", "")) for cell in row)
    return [int(title[1].replace(",", "")) for title in titles if title]


def job(blocks: Iterable[Record], devices: int = 1, ooms: int = 0) -> Record:
    """A snapshot whose log allocates each block in a segment of its own, and then fails."""
    segments, log, blocks = [], [], list(blocks)
    address = GIB
    for item in blocks:
        event = {"addr": address, "size": item["size"], "stream": 0, "frames": item["frames"]}
        log += [{**event, "action": action} for action in ("segment_alloc", "alloc")]
        segments += [segment(item, address=address, device=each) for each in range(devices)]
        address += 2 * item["size"]
    for index in range(ooms):
        frames = blocks[index % len(blocks)]["frames"]
        log.append({"action": "oom", "size": GIB, "device_free": 0, "stream": 0, "frames": frames})
    log = [{**event, "time_us": 1000 + 10 * index} for index, event in enumerate(log)]
    return snapshot(*segments, device_traces=[log] * devices)


def holding(**mebibytes: int) -> bytes:
    blocks = (block(size * MIB, frame("job.py", 1, name)) for name, size in mebibytes.items())
    return pickle.dumps(job(blocks))


class OverviewTest(CliTest):
    def page(self, *args: object, stdin: bytes | str = b"") -> Page:
        return Page(self.output("report", *args, stdin=stdin))

    def markdown(self, *args: object, stdin: bytes | str = b"") -> str:
        return self.output("report", "--format", "markdown", *args, stdin=stdin)

    def write_ranks(self, directory: str, snapshots: Iterable[bytes]) -> str:
        (self.dir / directory).mkdir(parents=True)
        for rank, data in enumerate(snapshots):
            self.write(f"{directory}/rank{rank}_memory_snapshot.pickle", data)
        return directory

    def assert_finds(self, args: list[object], tone: str, *phrases: str) -> None:
        """One finding has the tone and all the phrases, and Markdown has it too."""
        markdown = re.sub(r"[\\`*]", "", self.markdown(*args).split("\n## ")[1])
        findings = self.page(*args).findings(tone)
        found = [each for each in findings if all(phrase in each for phrase in phrases)]
        self.assertEqual(len(found), 1, findings)
        self.assertIn(found[0], markdown)


class Structure(OverviewTest):
    def everything(self) -> list[object]:
        ranks = self.write_ranks("job", [STEADY, LARGER, STEADY, LEAKY, STEADY])
        return [ranks, "--baseline", self.write("old.pickle", STEADY)]

    def test_sections_of_one_file(self):
        page = self.page(stdin=STEADY)
        self.assertEqual(list(page.sections), ["findings", *DETAILS])

    def test_ranks_and_the_baseline_come_last_and_each_section_has_a_link(self):
        page = self.page(*self.everything())
        self.assertEqual(list(page.sections), ["findings", *DETAILS, "ranks", "baseline"])
        links = [link.get("href") for link in page.root.findall(".//nav/a")]
        self.assertEqual(links, [f"#{name}" for name in page.sections])

    def test_markdown_has_the_same_sections_less_those_that_need_a_script(self):
        args = self.everything()
        sections = self.page(*args).sections
        titles = [
            each.findtext("h2") for name, each in sections.items() if name not in NEED_A_SCRIPT
        ]
        self.assertEqual(re.findall(r"(?m)^## (.*)", self.markdown(*args)), titles)

    def test_the_same_bytes_with_any_number_of_workers(self):
        args = self.everything()
        for form in FORMATS:
            outputs = {self.output("report", *args, "--format", form, "-j", n) for n in (1, 2, 5)}
            self.assertEqual(len(outputs), 1, form)

    def test_the_page_refers_to_nothing_outside_it(self):
        source = self.output("report", *self.everything())
        self.assertNotRegex(source, r"https?://|@import|url\((?!#|data:)")
        for element in Page(source).root.iter():
            for key in {"src", "srcset", "href", "data", "action"} & set(element.attrib):
                self.assertRegex(element.attrib[key], r"\A(#|data:)")

    def test_the_extension_picks_the_format_and_the_title_heads_both(self):
        for name in ("out.html", "out.md"):
            self.output("report", "--title", "Nightly", "-o", name, stdin=holding(weights=2))
        self.assertEqual(
            Page((self.dir / "out.html").read_text()).root.findtext(".//h1"), "Nightly"
        )
        self.assertRegex((self.dir / "out.md").read_text(), r"\A# Nightly\n")

    def test_top_sites_add_up_to_the_true_peak_and_end(self):
        tables = self.page(stdin=STEADY).sections["sites"].iter("tbody")
        recording = RECORDINGS["e_fine_steady"]
        self.assertEqual(
            [sum(exact_bytes(row)[0] for row in table) for table in tables],
            [recording.end(which)["allocated"] for which in ("peak", "current")],
        )


class Findings(OverviewTest):
    def test_steady_training_raises_no_alarm(self):
        page = self.page(stdin=STEADY)
        self.assertEqual(page.findings("bad"), [])
        self.assertRegex(" ".join(page.findings("good")), "OOM.*leak")

    def test_an_oom_with_its_request_and_site(self):
        data = pickle.dumps(job([block(2 * MIB, frame("job.py", 7, "greedy"))], ooms=1))
        self.assert_finds([self.write("a.pickle", data)], "bad", "1.0 GiB", "job.py:7:greedy")

    def test_a_leak_with_its_site_and_rate(self):
        name = self.write("a.pickle", LEAKY)
        self.assert_finds([name], "bad", leaking_site(), "9.9 MiB")

    def test_a_leak_on_a_rank_that_is_not_the_highest(self):
        ranks = self.write_ranks("job", [LARGER, STEADY, LEAKY])
        self.assert_finds([ranks], "bad", leaking_site(), "rank 2")

    def test_a_leak_over_checkpoints(self):
        for step in range(1, 5):
            self.write_ranks(f"job/iteration_{step}", [holding(weights=100, cache=10 * step)])
        self.assert_finds(["job"], "bad", "job.py:1:cache", "10.0 MiB")

    def test_the_outlier_among_64_ranks(self):
        snapshots = [holding(weights=100)] * 64
        snapshots[37] = holding(weights=100, gathered=60)
        ranks = self.write_ranks("job", snapshots)
        self.assert_finds([ranks], "warning", "rank 37", "60.0 MiB", "job.py:1:gathered")

    def test_even_ranks_have_no_outlier(self):
        page = self.page(self.write_ranks("job", [holding(weights=100)] * 4))
        self.assertEqual(page.findings("bad", "warning"), [])
        self.assertEqual(len(page.rows("ranks")), 4)

    def test_an_oom_outranks_a_higher_peak(self):
        failed = pickle.dumps(job([block(2 * MIB, frame("job.py", 7, "greedy"))], ooms=1))
        ranks = self.write_ranks("job", [holding(weights=100), failed])
        self.assert_finds([ranks], "bad", "rank 1", "job.py:7:greedy")
        self.assertIn("greedy", text_of(self.page(ranks).sections["sites"]))


class Baseline(OverviewTest):
    def setUp(self) -> None:
        super().setUp()
        self.write("old.pickle", holding(weights=100, cache=10, scratch=4))
        self.write("new.pickle", holding(weights=100, cache=50))
        self.output("stats", "old.pickle", "-o", "old.json")

    def test_a_regression_is_named(self):
        for baseline in ("old.pickle", "old.json"):
            args = ["new.pickle", "--baseline", baseline]
            self.assert_finds(args, "bad", "36.0 MiB", "job.py:1:cache", "40.0 MiB")

    def test_a_saving_is_good_news(self):
        args = ["old.pickle", "--baseline", "new.pickle"]
        self.assert_finds(args, "good", "job.py:1:cache", "40.0 MiB")

    def test_both_kinds_give_the_table_and_only_a_snapshot_the_graph(self):
        for baseline, graphs in (("old.pickle", 1), ("old.json", 0)):
            page = self.page("new.pickle", "--baseline", baseline)
            rows = [exact_bytes(row)[:2] for row in page.rows("baseline")]
            self.assertEqual(rows[:2], [[10 * MIB, 50 * MIB], [4 * MIB, 0]])
            self.assertEqual(
                len(page.sections["baseline"].findall("div[@class='flame difference']")), graphs
            )

    def test_a_regression_on_a_rank_that_is_not_the_highest(self):
        old = self.write_ranks("old", [holding(weights=100), holding(cache=10)])
        new = self.write_ranks("new", [holding(weights=100), holding(cache=50)])
        self.assertEqual(self.memviz("check", new, "--baseline", old, "--max-growth=2%").status, 1)
        self.assert_finds([new, "--baseline", old], "bad", "job.py:1:cache", "40.0 MiB")

    def test_a_missing_baseline_is_an_error(self):
        result = self.memviz("report", "new.pickle", "--baseline", "lost.json")
        self.assertEqual(result.status, 2)
        self.assertIn("lost.json", result.err)


class UnusualInput(OverviewTest):
    def test_no_history_gives_no_timeline_and_no_all_clear(self):
        name = self.write("a.json", json_of(block(2 * MIB, frame("job.py", 1, "weights"))))
        page = self.page(name)
        details = [each for each in DETAILS if each not in NEED_A_LOG]
        self.assertEqual(list(page.sections), ["findings", *details])
        self.assertEqual(page.findings("good", "bad"), [])
        self.assert_finds([name], "warning", "history")

    def test_an_empty_snapshot_has_only_a_warning(self):
        name = self.write("a.json", json.dumps(snapshot()))
        self.assertEqual([each for each in self.page(name).sections if each in DETAILS], [])
        self.assert_finds([name], "warning", "no segments")

    def test_each_device_has_a_panel_and_the_highest_is_shown(self):
        small, large = (block(size * MIB, frame("job.py", 1, "weights")) for size in (2, 6))
        data = json.dumps(snapshot(segment(small), segment(large, device=3)))
        for args, expected in (
            ([], [("3", False, 6 * MIB), ("0", True, 2 * MIB)]),
            (["--device", 0], [("0", False, 2 * MIB)]),
        ):
            panels = self.page(*args, stdin=data).sections["sites"].findall("div[@data-device]")
            found = [
                (p.get("data-device"), "hidden" in p.attrib, *exact_bytes(p.find(".//tbody/tr")))
                for p in panels
            ]
            self.assertEqual(found, expected)

    def test_markdown_covers_each_device_and_the_host(self):
        sites = self.markdown(TESTDATA / "two-devices.json.gz").partition("## Top sites")[2]
        self.assertRegex(sites.partition("\n## ")[0], r"(?s)device 0.*device 1.*host")

    def test_an_unreadable_file_is_named_and_the_rest_are_reported(self):
        whole = holding(weights=100)
        ranks = self.write_ranks("job", [whole, whole[:50], whole, b""])
        for name in ("out.html", "out.md"):
            result = self.memviz("report", ranks, "-o", name)
            self.assertEqual(result.status, 2)
            for text in (result.err, (self.dir / name).read_text()):
                self.assertRegex(text, r"(?s)rank1\\?_memory.*rank3\\?_memory")
        page = Page((self.dir / "out.html").read_text())
        self.assertIn("rank1", page.findings("bad")[0])
        self.assertIn("job.py:1:weights", text_of(page.sections["sites"]))

    def test_nothing_readable_writes_nothing(self):
        self.assert_refused(self.memviz("report", self.write("a.pickle", b""), "-o", "out.html"))
        self.assertFalse((self.dir / "out.html").exists())


def long_frames(count: int, length: int) -> list[Record]:
    """Their names swell when escaped, in each format."""
    return [frame("job.py", line, '<"' * (length // 2)) for line in range(1, count + 1)]


class Size(OverviewTest):
    def assert_bounded(self, *args: object) -> None:
        for form in FORMATS:
            with self.subTest(form):
                result = self.memviz("report", *args, "--format", form)
                self.assertEqual(result.status, 0, result.err)
                self.assertLess(len(result.data), MOST_BYTES[form])
                self.assertIn("Leaks", result.out)
                self.assertFalse(form == "markdown" and re.search(r"!\[|<img|<svg", result.out))

    def assert_bounded_against_itself(self, data: Record) -> None:
        name = self.write("a.pickle", pickle.dumps(data))
        self.assert_bounded(name, "--baseline", name)

    def test_many_distinct_deep_stacks(self):
        frames, chance = long_frames(3000, 150), random.Random(0)
        blocks = (block(512, *chance.sample(frames, 100)) for _ in range(4000))
        self.assert_bounded_against_itself(job(blocks, ooms=3))

    def test_very_deep_stacks_on_every_device(self):
        frames = long_frames(1200, 180)
        blocks = (block(512, *frames[start::3]) for start in range(3))
        self.assert_bounded_against_itself(job(blocks, devices=9, ooms=3))

    def test_very_long_names(self):
        library = frame("/lib/python3.10/site-packages/torch/nn.py", 1, "<" * 50_000)
        blocks = (block(512, own, library) for own in long_frames(30, 50_000))
        marks = [
            {"name": "<" * 900_000 + name, "stage": stage, "device": 0, "time_us": time}
            for name in "abc"
            for stage, time in (("START", 1000), ("END", 1500))
        ]
        data = job(blocks, devices=9, ooms=3)
        self.assert_bounded_against_itself({**data, "external_annotations": marks})

    def test_many_segments_and_many_blocks(self):
        pair = [block(512, frame("job.py", 1, "small")), block(512, state="inactive")]
        segments = [
            segment(*pair * count, address=index * GIB, device=index % 9, stream=index)
            for index, count in enumerate([2000] * 45 + [2] * 20_000)
        ]
        self.assert_bounded(self.write("a.pickle", pickle.dumps(snapshot(*segments))))

    def test_many_ooms(self):
        blocks = (block(512, own) for own in long_frames(50, 150))
        self.assert_bounded_against_itself(job(blocks, ooms=5000))

    def test_many_devices(self):
        blocks = (block(512, own) for own in long_frames(200, 150))
        self.assert_bounded_against_itself(job(blocks, devices=64, ooms=3))

    def test_many_files(self):
        data = holding(weights=2)
        for index in range(2500):
            self.write(f"{'&' * 200}{index}x.pickle", data)
        self.assert_bounded(".")
