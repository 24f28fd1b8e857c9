"""`report`: each device's findings, steps and simulations, and the exact bytes of every size."""

from __future__ import annotations

import json
import pickle
import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

import traces
from recorded import data_of, snapshot_of
from scripted_job import MIB, Job, Trainer
from support import TESTDATA, block, frame, segment, snapshot
from test_overview import LARGER, LEAKY, STEADY, OverviewTest, Page, exact_bytes, text_of

SIZE = re.compile(r"(?<![\w.,])([-+]?)(\d[\d,]*(?:\.\d)?) ?(B|[KMGTPE]iB)\b")
UNITS = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"]
SNAPSHOTS = sorted((TESTDATA / "recordings").glob("*.pickle.gz"))
MARKS = r"[\x02-\x06]|\\u000[2-6]"


def panels(page: Page, section: str) -> dict[int, Element]:
    found = page.sections[section].findall("div[@data-device]")
    return {int(each.attrib["data-device"]): each for each in found}


def findings(panel: Element, tone: str = "") -> list[str]:
    items = (item for item in panel.iter("li") if f"finding {tone}" in item.get("class", ""))
    return [text_of(item) for item in items]


def column(panel: Element, title: str) -> list[Element]:
    return panel.findall(f".//td[@data-of='{title}']")


def train(job: Trainer, steps: int, leak: int = 0) -> Trainer:
    for _ in range(steps):
        job.step()
        if leak:
            with job.line(40):
                job.new(leak)
    return job


def on_devices(*jobs: Job) -> bytes:
    """Each job ran on device 0, and is moved to a device of its own."""
    dumps = [pickle.loads(job.dump()) for job in jobs]
    segments = [
        {**each, "device": device} for device, dump in enumerate(dumps) for each in dump["segments"]
    ]
    logs = [dump["device_traces"][0] for dump in dumps]
    return pickle.dumps(snapshot(*segments, device_traces=logs))


def failing_leaking_and_steady() -> bytes:
    failing = train(Trainer(), 5)
    with failing.line(50):
        failing.run_out(900 * MIB)
    return on_devices(train(Trainer(), 5), failing, train(Trainer(), 5, leak=3 * MIB))


class Findings(OverviewTest):
    def test_each_device_has_its_own_and_a_pointer_to_what_is_bad_elsewhere(self):
        found = panels(self.page(stdin=failing_leaking_and_steady()), "findings")
        self.assertEqual([device for device in found if "hidden" not in found[device].attrib], [1])
        expected = {
            0: [r"OOM elsewhere.* device 1\.", r"Leak elsewhere.* device 2\."],
            1: [r"Out of memory.*900\.0 MiB failed on device 1 ", r"Leak elsewhere.* device 2\."],
            2: [r"OOM elsewhere.* device 1\.", r"Leak\. train\.py:40.*3\.0 MiB a step on device 2"],
        }
        for device, patterns in expected.items():
            self.assertRegex(
                "\n".join(findings(found[device], "bad")), r"\A" + ".*\n".join(patterns)
            )
            self.assertEqual(len(findings(found[device], "bad")), 2)

    def test_the_all_clear_is_of_the_device(self):
        found = panels(self.page(stdin=failing_leaking_and_steady()), "findings")
        self.assertEqual(
            {device: findings(panel, "good") for device, panel in found.items()},
            {
                0: [
                    "No OOM and no leak. No request failed on device 0, and no site keeps growing."
                ],
                1: ["No leak. No site keeps growing on device 1."],
                2: ["No OOM. No request in the log failed on device 2."],
            },
        )

    def test_tiles_and_advice_are_those_of_the_device_alone(self):
        name = self.write("a.pickle", data_of("a_two_devices_default"))
        for device, panel in panels(self.page(name), "findings").items():
            stats = json.loads(self.output("stats", name, "--device", device, "--format", "json"))
            peak = stats["files"][0]["devices"][0]["peak"]["allocated"]
            self.assertEqual(exact_bytes(panel.find("dl/div")), [peak])
            self.assertEqual(
                [text_of(each) for each in panel.iter("h3")],
                [f"Advice for device {device}", f"Figures for device {device}"],
            )
            alone = panels(self.page(name, "--device", device), "findings")[device]
            self.assertEqual(text_of(panel.findall("ul")[1]), text_of(alone.findall("ul")[1]))

    def test_every_finding_names_a_lone_device_unless_it_is_device_0(self):
        document = snapshot_of("e_leak_cache")
        self.assertNotIn("device 0", " ".join(findings(self.page(stdin=LEAKY).root)))
        document["segments"] = [{**each, "device": 3} for each in document["segments"]]
        document["device_traces"] = [[], [], [], document["device_traces"][0]]
        found = findings(self.page(stdin=pickle.dumps(document)).root)
        self.assertRegex(found[0], r"\ALeak on device 3\. ")
        self.assertEqual([each for each in found if "device 3" not in each], [])

    def test_the_caption_of_the_tiles_has_the_rank_and_the_device(self):
        page = self.page(self.write_ranks("job", [STEADY, LARGER]))
        self.assertEqual(
            page.sections["findings"].findtext(".//h3"), "Figures for rank 1 (device 0)"
        )

    def test_a_device_without_events_is_not_taken_for_a_file_without_history(self):
        document = snapshot_of("e_fine_steady")
        document["segments"].append(segment(block(MIB), device=1))
        page = self.page(stdin=pickle.dumps(document))
        text = " ".join(findings(panels(page, "findings")[1]))
        self.assertIn("No events on device 1.", text)
        self.assertNotRegex(text, "No history|No OOM|No leak")
        self.assertIn("no steps on device 1", text_of(panels(page, "steps")[1]))
        self.assertIn("it has no events", text_of(panels(page, "whatif")[1]))

    def test_markdown_has_one_list_about_the_worst_device(self):
        text = self.markdown(stdin=failing_leaking_and_steady())
        self.assertEqual(re.findall(r"\*\*Peak\.\*\* .* on (device \d)", text), ["device 1"])


class PythonStacks(OverviewTest):
    def warnings(self, data: bytes | str) -> str:
        return "\n".join(self.page(stdin=data).findings("warning"))

    def keeping(self, name: str, is_kept) -> bytes:
        document = snapshot_of(name)
        blocks = [item for each in document["segments"] for item in each["blocks"]]
        for owner in [*document["segments"], *blocks, *document["device_traces"][0]]:
            owner["frames"] = list(filter(is_kept, owner.get("frames", [])))
        return pickle.dumps(document)

    def test_no_stacks_at_all(self):
        text = self.warnings(self.keeping("d_adamw", lambda _: False))
        self.assertRegex(text, r"No Python stacks.*no stacks at all.*_record_memory_history\(\)")
        self.assertNotIn("Missing stacks", text)

    def test_only_cpp_frames(self):
        data = self.keeping("d_adamw_all_stacks", lambda each: not each["filename"].endswith(".py"))
        self.assertRegex(
            self.warnings(data), r"No Python stacks.*only C\+\+.*_record_memory_history"
        )

    def test_a_trace_with_only_operators(self):
        events = [traces.operator("aten::mm", 0, 10), traces.memory(5, MIB, 4096, MIB, 2 * MIB)]
        self.assertRegex(self.warnings(traces.trace(*events)), "No Python stacks.*with_stack=True")

    def test_files_that_have_them_get_no_such_finding(self):
        trace = (TESTDATA / "cpu-trace.json.gz").read_bytes()
        for data in (LARGER, data_of("d_adamw_all_stacks"), trace):
            self.assertNotIn("No Python stacks", self.warnings(data))


class Steps(OverviewTest):
    def test_every_step_is_listed_with_the_figures_of_stats(self):
        data = train(Trainer(), 40, leak=MIB).dump()
        stats = json.loads(self.output("stats", "--format", "json", stdin=data))
        steps = stats["files"][0]["devices"][0]["steps"]
        rows = self.page(stdin=data).rows("steps")
        self.assertEqual(len(rows), 40)
        self.assertEqual(
            [(row[0].get("data-of"), int(row[0].text), exact_bytes(row)[0]) for row in rows],
            [("step", step["step"], step["peak_allocated"]) for step in steps],
        )
        self.assertIn("memviz stats --format json has all", self.markdown(stdin=data))

    def test_nine_devices_share_a_bounded_number_of_rows(self):
        page = self.page(stdin=on_devices(*[train(Trainer(), 100)] * 9))
        self.assertLessEqual(len(page.rows("steps")), 500)
        for panel in panels(page, "steps").values():
            numbers = [int(cell.text) for cell in column(panel, "step")]
            self.assertEqual((numbers[0], numbers[-1]), (0, 99))
            self.assertIn(f"{100 - len(numbers)} more are left out", text_of(panel))


class WhatIf(OverviewTest):
    def test_it_is_the_output_of_whatif_without_its_advice(self):
        for path in SNAPSHOTS:
            with self.subTest(path.name):
                args = [path, "--device", 0]
                alone = self.output("whatif", *args, "--format", "markdown")
                alone = re.sub(r"\n(To use the best|None of these|No setting| {4}).*\n", "", alone)
                alone = re.sub(r"\nNote: .*\n", "", alone)
                section = self.markdown(*args).partition("## What if\n")[2].partition("\n## ")[0]
                self.assertEqual(
                    section.replace("run memviz whatif with", "add").strip(), alone.strip()
                )

    def test_each_device_has_its_own_and_a_refusal_is_explained(self):
        found = panels(self.page(TESTDATA / "two-devices.json.gz"), "whatif")
        for device in (0, 1):
            self.assertIn(f"The requests of device {device},", text_of(found[device]))
        self.assertIn("Nothing was simulated for the host", text_of(found[-1]))

    def test_a_file_that_whatif_refuses_has_no_such_section(self):
        trace = TESTDATA / "cpu-trace.json.gz"
        self.assertEqual(self.memviz("whatif", trace).status, 2)
        self.assertNotIn("whatif", self.page(trace).sections)

    def test_a_long_log_has_the_peaks_of_whatif_and_leaves_the_searches_to_it(self):
        name = self.write("long\n# log.pickle", train(Trainer(), 600).dump())
        runs = json.loads(self.output("whatif", name, "--format", "json"))["runs"]
        (panel,) = panels(self.page(name), "whatif").values()
        self.assertCountEqual(
            [exact_bytes(row) for row in panel.findall(".//tbody/tr")],
            [[run["peak_allocated"], run["peak_reserved"]] for run in runs],
        )
        self.assertEqual(column(panel, "needs") + column(panel, "range"), [])
        self.assertIn("\n    memviz whatif 'long # log.pickle'\n", self.markdown(name))


def is_excepted(element: Element) -> bool:
    """Notes are copies of standard error, and the levels of an axis are round numbers."""
    is_level = element.get("class") == "level"
    return element.tag in ("script", "style") or element.get("id") == "notes" or is_level


def sizes_in(element: Element, title: str = "") -> Iterator[tuple[re.Match[str], str]]:
    """Each size in the text, with the title that a pointer over it brings up."""
    if is_excepted(element):
        return
    title = element.get("title", title)
    for text in (element.text, *(child.tail for child in element)):
        yield from ((size, title) for size in SIZE.finditer(text or ""))
    for child in element:
        yield from sizes_in(child, title)


class ExactBytes(OverviewTest):
    def assert_all_exact(self, *args: object) -> None:
        source = self.output("report", *args)
        self.assertNotRegex(source.partition("<main>")[2].partition("</main>")[0], MARKS)
        sizes = list(sizes_in(Page(source).root))
        self.assertGreater(len(sizes), 10)
        for size, title in sizes:
            sign, number, unit = size.groups()
            self.assertRegex(title, rf"\A{re.escape(sign)}[\d,]+ bytes?\Z", size.string)
            exact = int(re.sub(r"\D", "", title)) / 1024 ** UNITS.index(unit)
            rounding = 0.051 if "." in number else 0.9999
            self.assertAlmostEqual(
                float(number.replace(",", "")), exact, None, size.string, rounding
            )

    def test_every_recording(self):
        for path in SNAPSHOTS:
            with self.subTest(path.name):
                self.assert_all_exact(path)

    def test_several_devices(self):
        self.assert_all_exact(self.write("a.pickle", failing_leaking_and_steady()))

    def test_a_job_of_ranks_against_a_baseline(self):
        old = self.write_ranks("old", [STEADY] * 4)
        new = self.write_ranks("new", [LEAKY, data_of("b_full_forward"), LARGER, STEADY])
        self.assert_all_exact(new, "--baseline", old)

    def test_a_series_of_checkpoints(self):
        for step in range(1, 5):
            self.write_ranks(f"job/iteration_{step}", [train(Trainer(), step, leak=MIB).dump()])
        self.assert_all_exact("job")

    def test_the_largest_sizes_and_the_longest_names_are_not_cut(self):
        for name, size in (("old.json", 2**52 + 512), ("new.json", 2**55 - 512)):
            held = block(size, frame("job.py", 1, "long" * 100))
            self.write(name, json.dumps(snapshot(segment(held))))
        self.assert_all_exact("new.json", "--baseline", "old.json")

    def test_a_sentence_has_the_very_bytes_of_the_request(self):
        job = Trainer()
        job.run_out(900 * MIB + 512)
        request = self.page(stdin=job.dump()).sections["findings"].find(".//li/span")
        self.assertEqual((request.text, request.get("title")), ("900.0 MiB", "943,718,912 bytes"))

    def test_no_other_format_has_a_trace_of_them(self):
        new = self.write("new.pickle", data_of("b_full_leak_expandable"))
        old = self.write("old.pickle", STEADY)
        formats = {
            f"report --baseline {old}": "text markdown",
            "oom": "text markdown json",
            "leaks": "text markdown json csv",
            "whatif": "text markdown json",
            f"check --baseline {old} --max-growth 1%": "text markdown json junit github",
        }
        for command, names in formats.items():
            for form in names.split():
                with self.subTest(command=command, form=form):
                    text = self.memviz(*command.split(), new, "--format", form).out
                    self.assertRegex(text, r"\d")
                    self.assertNotRegex(text, MARKS + r"|\d{4}.\d+\.\d [KMG]iB")
