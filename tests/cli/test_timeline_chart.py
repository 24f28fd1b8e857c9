"""What the timeline names: its series, its OOMs, its filters and its annotations."""

from __future__ import annotations

import json
import re

from support import SVG, CliTest, Picture, Record, frame, segment, snapshot
from support import block as make_block

MIB = 1 << 20
AT_PEAK = {line: (20 + line) * MIB for line in range(1, 11)}
LATER = {line: (100 + line) * MIB for line in range(11, 16)}


def job() -> str:
    """Ten sites make the peak. Then five larger ones come and go, and an OOM follows."""
    events: list[Record] = []

    def add(action: str, line: int, size: int) -> None:
        frames = [frame("a.py", line, "f")]
        time = 100_000 * len(events)
        events.append(
            dict(action=action, addr=line << 30, size=size, stream=0, frames=frames, time_us=time)
        )

    def free(line: int, size: int) -> None:
        for action in ("free_requested", "free_completed"):
            add(action, line, size)

    sizes = AT_PEAK | LATER
    for line, size in sizes.items():
        add("segment_alloc", line, size)
    for line, size in AT_PEAK.items():
        add("alloc", line, size)
    for line, size in AT_PEAK.items():
        free(line, size)
    for line, size in LATER.items():
        add("alloc", line, size)
        free(line, size)
    add("oom", 99, 2048 * MIB)
    events[-1]["device_free"] = 0

    segments = [
        segment(make_block(size, state="inactive"), address=line << 30)
        for line, size in sizes.items()
    ]
    marks = [
        {"name": "evaluate", "stage": stage, "device": 0, "time_us": time}
        for stage, time in (("START", 4_500_000), ("END", 5_500_000))
    ]
    return json.dumps(snapshot(*segments, device_traces=[events], external_annotations=marks))


class Chart(CliTest):
    def picture(self, *options: str) -> Picture:
        return Picture(self.output("timeline", *options, stdin=job()))

    def text(self, *options: str) -> str:
        return self.output("timeline", "--format=text", *options, stdin=job())

    def test_the_largest_at_the_peak_come_first_in_every_legend(self):
        report = (
            self.output("report", stdin=job()).partition("At the peak:")[2].partition("</ul>")[0]
        )
        legends = {
            "svg": " ".join(self.picture().texts).partition("At the peak:")[2],
            "text": self.text().partition("At the peak, by site:")[2],
            "report": report,
        }
        for form, legend in legends.items():
            with self.subTest(form):
                lines = [int(line) for line in re.findall(r"a\.py:(\d+):f", legend)]
                self.assertEqual(lines, [10, 9, 8, 7, 6, 5, 4, 3, 15, 14, 13])
                self.assertIn("a.py:15:f (up to 115.0 MiB)", legend)
                self.assertIn("43.0 MiB", legend)

    def test_an_oom_has_its_time_size_and_site(self):
        mark = "OOM at 6 s: 2.0 GiB for a.py:99:f"
        self.assertIn(mark, self.picture("--by", "category").texts)
        self.assertIn(mark, self.text())
        self.assertIn(mark, self.output("report", stdin=job()))

    def test_a_filtered_chart_says_by_what_and_how_much_is_left(self):
        options = ("--focus", ":(1|2|3):", "--ignore", ":3:")
        said = "Filtered by --focus ':(1|2|3):' --ignore ':3:': this peak of 43.0 MiB"
        self.assertIn(said, " ".join(self.picture(*options).texts))
        self.assertIn(
            "45.1% of the unfiltered peak of 255.0 MiB",
            " ".join(self.text("--focus", ":15:").split()),
        )
        self.assertIn("--stream 7: no block passes", self.text("--stream", "7"))
        self.assertNotIn("Filtered", self.text())

    def test_an_annotation_is_named_where_its_bar_begins(self):
        picture = self.picture()
        (name,) = (text for text in picture.root.iter(f"{SVG}text") if text.text == "evaluate")
        bar = picture.root.find(f"{SVG}path[@class='band']")
        self.assertEqual(name.get("x"), re.match(r"M(\S+)", bar.get("d"))[1])

        above, below = re.search(r"^( *)evaluate\n( *)━", self.text(), re.MULTILINE).groups()
        self.assertEqual(above, below)

    def test_the_terminal_chart_is_filled_by_series(self):
        for by, count in (("site", 4), ("stream", 1)):
            text = self.text("--by", by, "--focus", ":(1[0-3]):")
            plot = "".join(re.findall(r"[┤│](.*)", text))
            legend = re.findall(r"^(\S) +[\d.]+ \w*B ", text, re.MULTILINE)
            self.assertEqual(len(legend), count)
            self.assertLessEqual(set(plot) - set(" ·▁▂▃"), set(legend))
            self.assertGreaterEqual(len(set(plot) & set(legend)), min(count, 3))
