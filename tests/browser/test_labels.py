"""The script draws what the C code drew, and names are only ever text."""

from page import STACKS, PageTest, frames_in_file

EMOJI = ("✅", "⚡", "🚀", "\u2764\ufe0f")
WIDE_NAMES = [
    "模型的前向传播" * 4,
    "e\u0301" * 30,
    "🔥x" * 12,
    "한글ｗｉｄｅ" * 4,
    "W" * 40,
    *(emoji * 20 for emoji in EMOJI),
]

# Each name at widths from too thin for a label to wide enough for all of it.
WIDE_STACKS = "".join(
    f"w{weight};{';'.join(WIDE_NAMES)} {weight}\n" for weight in (*range(3, 14), 29, 90)
)

# The sizes lie where rounding changes the digit or the unit.
SIZES = (1000, 1023, 1024, 1075, 1076, 1280, 1048524, 1048525, 1048576)
SIZE_STACKS = "".join(
    f"{'n;' * depth}n {size - smaller}\n"
    for depth, (size, smaller) in enumerate(reversed(list(zip(SIZES, (0, *SIZES)))))
)

HOSTILE_NAMES = [
    "<script>window.ran=1</script>",
    "]]></script><script>window.ran=1</script>",
    '"/><image href="canary.png" onerror="window.ran=1"/>',
    "<img src=canary.png onerror=window.ran=1>",
    "'+(window.ran=1)+'${window.ran=1}\\",
    "<!--&amp&#10,__proto__",
]

LABELS_OUTSIDE_FRAMES = """
const labels = [...document.querySelectorAll(".frames > g > text")];
const outside = labels.filter((label) => {
  const [text, frame] = [label.getBBox(), label.previousSibling.getBBox()];
  const middle = text.y + text.height / 2;
  return text.x < frame.x || text.x + text.width > frame.x + frame.width ||
    Math.abs(middle - frame.y - frame.height / 2) > frame.height / 5;
});
return [labels.length, outside.map((label) => label.textContent)];
"""


class LabelTest(PageTest):
    def assert_labels_fit(self):
        count, outside = self.browser.run(LABELS_OUTSIDE_FRAMES)
        self.assertGreater(count, 3)
        self.assertEqual(outside, [])

    def assert_script_agrees_with(self, path):
        self.assertTrue(self.value("document.documentElement.classList.contains('live')"))
        live, drawn = self.frames(), frames_in_file(path)
        self.assertEqual(
            [(frame.tooltip, frame.label, frame.classes) for frame in live],
            [(frame.tooltip, frame.label, frame.classes) for frame in drawn],
        )
        shift = live[0].y - drawn[0].y
        for ours, theirs in zip(live, drawn):
            theirs.y += shift
            for side in ("x", "y", "width", "height"):
                self.assertAlmostEqual(
                    getattr(ours, side), getattr(theirs, side), delta=0.02, msg=ours
                )

    def test_snapshots(self):
        self.use_viewport(1200, 4000)
        for name, *options in (
            ("training.pickle", "--width", "400", "--full-paths"),
            ("recordings/d_adamw_all_stacks.pickle.gz",),
            (
                "recordings/d_adamw_all_stacks.pickle.gz",
                "--frames",
                "default",
                "--width",
                "1000",
                "--at",
                "peak",
            ),
            ("training.pickle", "--flamechart"),
            ("two-devices.json.gz", "--inverted", "--fontsize", "15", "--height", "21"),
            ("recordings/b_full_leak_expandable.pickle.gz", "--reverse", "--total", "4GiB"),
        ):
            with self.subTest(name):
                self.assert_script_agrees_with(self.snapshot(name, *options))
                self.assert_labels_fit()
                self.browser.press("ddd")
                self.assert_labels_fit()

    def test_wide_and_combining_characters(self):
        self.assert_script_agrees_with(self.render(WIDE_STACKS))
        self.assertIn("模型…", [frame.label for frame in self.frames()])
        self.assert_labels_fit()

    def test_an_emoji_gets_the_room_of_an_ideograph(self):
        """Without an emoji font, a browser draws narrow boxes, which fit in any label."""
        symbols = ("模", *EMOJI)
        self.render(";".join(symbol * 100 for symbol in symbols) + " 1\n")
        counts = {self.frame(symbol * 100).label.count(symbol) for symbol in symbols}
        self.assertEqual(len(counts), 1, counts)

    def test_weights_and_options(self):
        for stacks, *options in (
            (SIZE_STACKS, "--countname", "bytes", "--total", "1048576"),
            ("a;b 0.25\nc 1234.5\na 2000\n", "--flamechart"),
            ("a;b 10 30\na;c 30 10\n", "--negate"),
            (STACKS, "--fonttype", "serif", "--minwidth", "25%"),
        ):
            with self.subTest(options):
                self.assert_script_agrees_with(self.render(stacks, *options))


class HostileNameTest(PageTest):
    def assert_nothing_ran(self):
        self.assertIsNone(self.value("window.ran"))
        tags = self.value("[...document.querySelectorAll('script, image, img')].length")
        self.assertEqual(tags, 1)

    def test_names_stay_text_when_drawn_revealed_and_hovered(self):
        tower = ";".join(HOSTILE_NAMES)
        self.render(f"drawn;{tower} 90\nsmall 4\nsmall;{tower} 6\n", "--minwidth", "8%")
        self.assertEqual(self.names(), ["all", "drawn", *HOSTILE_NAMES, "small"])

        self.click("small")
        self.assertEqual(self.names(), ["all", "small", *HOSTILE_NAMES])
        for frame in self.frames()[2:]:
            self.assertTrue(frame.label.startswith(frame.name), frame)
            self.browser.move_to(*frame.centre)
            self.assertTrue(self.text(".status").endswith(frame.name))
        self.assert_nothing_ran()

    def test_options_and_the_fragment_stay_text(self):
        name = "".join(HOSTILE_NAMES[:4])
        flags = ("--title", "--subtitle", "--countname", "--nametype", "--notes", "--fonttype")
        options = [f"{flag}={name}" for flag in flags]
        self.render(STACKS, *options, fragment=f"#zoom=2&search={HOSTILE_NAMES[3]}")
        self.assertEqual(self.text(".status"), f"80 {name}, 80.00%  {name} train")
        self.assertEqual(self.value("document.querySelector('.search').value"), HOSTILE_NAMES[3])
        self.assert_nothing_ran()
