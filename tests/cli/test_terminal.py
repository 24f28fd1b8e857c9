"""What a terminal gets, and how the tree fits it."""

from __future__ import annotations

import contextlib
import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import termios
import tty
import unicodedata
from pathlib import Path

from support import HANG_SECONDS, MEMVIZ, TESTDATA, CliTest, Picture, Result, environment, run

TRAINING = TESTDATA / "training.pickle"
COLOUR = re.compile(r"\x1b\[[0-9;]*m")


def on_terminal(*args: object, columns: int = 80, **variables: str) -> Result:
    """Standard input and output are a terminal; standard error is kept apart."""
    ours, theirs = pty.openpty()
    tty.setraw(theirs)
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", 24, columns, 0, 0))
    streams = {"stdin": theirs, "stdout": theirs, "stderr": subprocess.PIPE}
    command = [MEMVIZ, *map(str, args)]
    with subprocess.Popen(command, env=environment(**variables), **streams) as process:
        os.close(theirs)
        screen = read_until_closed(ours)
        os.close(ours)
        _, err = process.communicate(timeout=HANG_SECONDS)
    return Result(process.returncode, screen, err.decode())


def read_until_closed(terminal: int) -> bytes:
    screen = b""
    # Linux reports the other side's close as EIO.
    with contextlib.suppress(OSError):
        while select.select([terminal], [], [], HANG_SECONDS)[0] and (
            chunk := os.read(terminal, 65536)
        ):
            screen += chunk
    return screen


def cells(line: str) -> int:
    spacing = (character for character in line if not unicodedata.combining(character))
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in spacing)


def widest(text: str) -> int:
    return max(map(cells, COLOUR.sub("", text).splitlines()))


class Terminal(CliTest):
    def test_a_flame_graph_becomes_a_coloured_tree_with_a_hint(self):
        result = on_terminal("memory", TRAINING)
        plain = run("memory", TRAINING, "--format", "tree", "--width", 80).out
        self.assertRegex(result.out, COLOUR)
        self.assertEqual(COLOUR.sub("", result.out), plain)
        self.assertIn(".svg", result.err)

    def test_no_hint_when_quiet_or_when_a_tree_was_asked_for(self):
        for options in (["--quiet"], ["--format", "tree"]):
            result = on_terminal("segments", TRAINING, *options)
            self.assertIn("reserved", result.out)
            self.assertEqual(result.err, "")

    def test_colour_can_be_turned_off(self):
        for variables in ({"NO_COLOR": "1"}, {"TERM": "dumb"}):
            screen = on_terminal("memory", TRAINING, **variables).out
            self.assertIn("reserved", screen)
            self.assertNotIn("\x1b", screen)

    def test_an_empty_no_color_counts_as_unset(self):
        self.assertRegex(on_terminal("memory", TRAINING, NO_COLOR="").out, COLOUR)

    def test_an_explicit_format_is_obeyed(self):
        self.assertIn("all", Picture(on_terminal("memory", TRAINING, "--format", "svg").out).names)
        self.assertEqual(on_terminal("folded", TRAINING).out, run("folded", TRAINING).out)

    def test_a_file_gets_svg_even_from_a_terminal(self):
        result = on_terminal("memory", TRAINING, "-o", self.dir / "out")
        self.assertEqual((result.out, result.err), ("", ""))
        self.assertIn("all", Picture((self.dir / "out").read_text("utf-8")).names)

    def test_the_program_does_not_wait_for_typing(self):
        for command in ("memory", "render"):
            self.assert_refused(on_terminal(command), "file")

    def test_the_tree_uses_the_terminals_width(self):
        for columns in (50, 140):
            screen = on_terminal("memory", TRAINING, columns=columns).out
            self.assertIn(widest(screen), range(columns - 15, columns + 1))


class TreeWidth(CliTest):
    def check(self, *args: object, stdin: str = "") -> None:
        for width in (30, 31, 47, 80):
            with self.subTest(args, width=width):
                text = self.output(*args, "--format", "tree", "--width", width, stdin=stdin)
                self.assertLessEqual(widest(text), width)

    def test_long_cpp_names(self):
        self.check(
            "segments", TESTDATA / "recordings/d_adamw_all_stacks.pickle.gz", "--minwidth", 0
        )

    def test_wide_and_combining_characters_and_long_headings(self):
        names = ["層" * 60, "e\u0301" * 90, "🔥" * 60, "a" + "層" * 60]
        text = "".join(f"root;{name};{name} 5\n" for name in names)
        self.check("render", "--title", "題" * 99, "--subtitle", "s" * 99, stdin=text)

    def test_deep_branching(self):
        text = "".join(f"{'down;' * depth}leaf 1\n" for depth in range(80))
        self.check("render", stdin=text)

    def test_long_counts_and_changes(self):
        text = f"a;b 1 {10**10}\na;c {10**9}.25 1\n"
        self.check("render", "--countname", "u" * 50, "--minwidth", 0, stdin=text)

    def test_names_cannot_drive_the_terminal(self):
        text = self.output(
            "render", "--format", "tree", "--title", "\x1b[1m", stdin="a\x1b[2J\x9bb 1"
        )
        self.assertIn("[2J", text)
        self.assertNotRegex(text, "[\x1b\x9b]")


class FoldedChains(CliTest):
    """A chain too long for its line must keep the link that the user asked about."""

    JOB = Path(__file__).parent / "cases/inputs/job.json"

    def test_a_reversed_tree_keeps_the_innermost_frame(self):
        text = self.output("memory", self.JOB, "--format", "tree", "--reverse", "--device", 0)
        self.assertRegex(text, r"47\.7%.*linear")

    def test_a_tree_of_segments_keeps_the_segment(self):
        options = ["--format", "tree", "--group-by", "device,pool", "--width", 80]
        text = self.output("segments", self.JOB, *options)
        self.assertRegex(text, "(?s)seg_1048576.*seg_16777216")
