"""memviz browse, in a real terminal.

A screen can be captured half drawn, so each test waits until all that it expects is there.
"""

import json
import os
import random
import re
import shlex
import shutil
import signal
import subprocess
import unittest

from support import (
    HANG_SECONDS,
    HAVE_NCURSES,
    MEMVIZ,
    TESTDATA,
    CliTest,
    Picture,
    block,
    environment,
    frame,
    json_of,
    segment,
    snapshot,
)
from tmux import Tmux

TRAINING = TESTDATA / "training.pickle"
TWO_DEVICES = TESTDATA / "two-devices.json.gz"
STALE = TESTDATA / "recordings/e_fine_stale_logits.pickle.gz"
FULL = TESTDATA / "recordings/b_full_forward.pickle.gz"
HOLES = TESTDATA / "recordings/b_fragmented_holes.pickle.gz"
WRAPPED = TESTDATA / "recordings/a_wrapped_gpt_expandable.pickle.gz"
FOLDED = "main;parse;lex 30\nmain;parse 10\nmain;draw 55\nmain;idle 5\n"
WIDE = (200, 60)
COLOUR = re.compile(r"\x1b\[(\d+;)*(3[0-8]|4[0-8]|9[0-7])[;m]")
MARKERS = ("<non-python>", "<before-log>")


def rows_match(screen: str, heading: str, patterns: list[str]) -> bool:
    """Whether the rows below a table's heading are these, in this order."""
    lines = screen.splitlines()
    start = next((i + 1 for i, line in enumerate(lines) if re.match(heading, line)), len(lines))
    shown = lines[start : start + len(patterns)]
    return len(shown) == len(patterns) and all(map(re.match, patterns, shown))


def name_pattern(name: str) -> str:
    return r"\(.*\)" if name in MARKERS else re.escape(name)


class Usage(CliTest):
    @unittest.skipIf(HAVE_NCURSES, "this build has browse")
    def test_a_build_without_ncurses_says_so(self):
        self.assert_refused(self.memviz("browse", TRAINING), "without ncursesw", "--format tree")

    @unittest.skipUnless(HAVE_NCURSES, "this build has no browse")
    def test_without_a_terminal_it_names_the_tree(self):
        self.assert_refused(self.memviz("browse", TRAINING), "needs a terminal", "--format tree")


@unittest.skipUnless(HAVE_NCURSES, "this build has no browse")
class InTerminal(CliTest):
    def start(self, line: str, size=(80, 24)) -> Tmux:
        terminal = Tmux(line, self.dir, size)
        self.addCleanup(self.stop, terminal)
        return terminal

    def stop(self, terminal: Tmux):
        """By its own key if it still runs, so that a sanitizer gets to report."""
        try:
            if "status " not in terminal.screen():
                terminal.press("C-u", "Escape", "?", "q", "q")
                terminal.wait(lambda screen: "status " in screen, "the exit status")
                self.assertIn("status 0", terminal.screen())
        finally:
            terminal.close()

    def launch(self, *args: object, size=(80, 24), before: str = "") -> Tmux:
        """The shell outlives the program, and notes the terminal's settings around it."""
        command = shlex.join([MEMVIZ, "browse", *map(str, args)])
        noting_pid = f"sh -c 'echo $$ >pid; exec \"$@\"' - {command}"
        return self.start(
            f"trap : INT QUIT; ulimit -c 0; stty -g >before; {before} {noting_pid}; s=$?; "
            "stty -g >after; echo status $s; exec cat",
            size,
        )

    def browse(self, *args: object, **options) -> Tmux:
        terminal = self.launch(*args, **options)
        self.assertIn("q quit", terminal.wait(lambda s: "q quit" in s or "status " in s))
        return terminal

    def ask(self, *args: object):
        return json.loads(self.output(*args, "--format", "json"))

    def events(self, *args: object):
        return self.ask("trace", *args)["events"]

    def assert_restored(self, terminal: Tmux, status: int):
        terminal.wait_for(f"status {status}\n")
        self.assertEqual((self.dir / "after").read_text(), (self.dir / "before").read_text())
        for name, value in {"alternate_on": 0, "cursor_flag": 1, "keypad_cursor_flag": 0}.items():
            self.assertEqual(terminal.variable(name), str(value), name)


class Figures(InTerminal):
    def check_top(self, terminal: Tmux, path, *args: object, by: str = "site"):
        top = self.ask("top", path, "--by", by, *args)
        rows = [
            rf" *{row['bytes']:,} +[\d.]+% \D+ {row['count']:,}  {name_pattern(row['site'])}( |$)"
            for row in top["rows"][:20]
        ]
        terminal.press("3")
        terminal.wait_for(f"  {top['total']:,} allocated", f"\n{top['total']:,} in ")
        if rows:
            terminal.wait(lambda screen: rows_match(screen, rf" +bytes .* {by} ", rows), rows)
        return top

    def check_allocations(self, terminal: Tmux, path, *args: object):
        listed = self.ask("allocations", path, *args)
        rows = [
            rf" *{row['size']:,} +{int(row['address']):#x} +"
            + "".join(f"{row[key]} +" for key in ("event", "freed_event") if row[key] is not None)
            + rf"{row['category']} +{name_pattern(row['site'])} .*"
            + (re.escape(row["freed_site"]) if row["freed_site"] else r"\)")
            + "$"
            for row in listed["rows"][:20]
        ]
        terminal.press("4")
        terminal.wait_for(f"\n{listed['total']:,} in {listed['count']:,} allocation")
        if rows:
            terminal.wait(lambda screen: rows_match(screen, " +size +address", rows), rows)

    def check_pins(self, terminal: Tmux, path, *args: object):
        listed = self.ask("allocations", path, "--pins", *args)
        rows = [
            rf" *{row['pinned']:,} +{row['size']:,} +{int(row['address']):#x} +"
            f"{row['segment_size']:,} "
            for row in listed["rows"][:20]
        ]
        terminal.press("5")
        terminal.wait_for(f" {listed['total']:,} of free memory" if rows else "No live block")
        if rows:
            terminal.wait(lambda screen: rows_match(screen, " +pins +size", rows), rows)

    def test_every_view_agrees_with_the_command_line_at_random_moments(self):
        for path in (TRAINING, STALE, HOLES, WRAPPED):
            terminal = self.browse(path, size=WIDE)
            terminal.press("b")
            for event in random.Random(path.name).sample(self.events(path), 6):
                at = ("--at", f"event:{event['event']}")
                terminal.enter(f":{event['event']}")
                terminal.wait_for(
                    f"\nEvent {event['event']},",
                    f"  {event['allocated']:,} allocated, {event['reserved']:,} reserved",
                )
                top = self.check_top(terminal, path, *at)
                self.check_allocations(terminal, path, *at)
                self.check_pins(terminal, path, *at)
                if top["total"]:
                    terminal.press("1")
                    terminal.wait_for(f"all  {top['total']:,}\n")
                    terminal.press("2")
                    terminal.wait_for(f"{top['total']:,} 100.0% █")

    def test_groupings(self):
        terminal = self.browse(STALE, size=WIDE)
        terminal.press("b")
        for by in ("category", "phase", "step"):
            terminal.press("g")
            top = self.check_top(terminal, STALE, "--at", "peak", by=by)
            terminal.press("1")
            terminal.wait_for(f"by {by}", f"{top['rows'][0]['site']}  {top['rows'][0]['bytes']:,}")

    def test_devices(self):
        terminal = self.browse(TWO_DEVICES, "--device", 1, "--at", "peak", size=WIDE)
        terminal.press("b")
        terminal.wait_for("d device 1")
        self.check_top(terminal, TWO_DEVICES, "--device", 1, "--at", "peak")
        terminal.press("d")
        terminal.wait_for("d the host")
        self.check_top(terminal, TWO_DEVICES, "--device", -1, "--at", "peak")
        terminal.press("d", "p")
        terminal.wait_for("d device 0")
        self.check_top(terminal, TWO_DEVICES, "--device", 0, "--at", "peak")

    def test_a_row_of_top_opens_its_allocations(self):
        site = self.ask("top", STALE, "--at", "peak")["rows"][0]
        terminal = self.browse(STALE)
        terminal.press("3", "Enter")
        terminal.wait_for(f"{site['count']} allocations of the site {site['site']}")
        terminal.press("BSpace")
        terminal.wait_for("[3 Top]")


class Timeline(InTerminal):
    def test_single_events_and_both_ends(self):
        last = self.events(STALE)[-1]["event"]
        terminal = self.browse(STALE)
        for keys, moment in (
            (["Home"], "The start of the log"),
            ([",", "."], "Event 0,"),
            ([".", ".", ".", ","], "Event 2,"),
            (["End", "Right", "."], "The end "),
            ([","], f"Event {last},"),
        ):
            terminal.press(*keys)
            terminal.wait_for(f"\n{moment}")

    def test_the_arrows_stop_at_the_peak_and_when_zoomed_at_every_event(self):
        peak = max(self.events(STALE), key=lambda event: event["allocated"])["event"]
        terminal = self.browse(STALE)
        terminal.press("Left", "h", "Right", "l")
        terminal.press("b")
        terminal.wait(lambda screen: re.search(rf"\nEvent {peak},.* \d+,\d+,", screen), peak)
        terminal.press(*"++++++", *["Right"] * 100)
        terminal.wait_for("zoomed", f"\nEvent {peak + 100},")
        terminal.press("0")
        terminal.wait(lambda screen: "zoomed" not in screen, "the whole log")

    def test_steps_are_marked_and_reached(self):
        terminal = self.browse(STALE, "--at", "start")
        terminal.wait_for("┬", "^", "peak", "step 0", "step 3")
        for key, step in (("s", 0), ("s", 1), ("s", 2), ("S", 1)):
            said = self.output("top", STALE, "--at", f"step:{step}")
            terminal.press(key)
            terminal.wait_for(f"Event {re.search(r'event ([0-9]+)', said)[1]},", f", step {step}")
        terminal.press("o")
        terminal.wait_for("has no OOM")

    def test_a_wrong_moment_is_explained(self):
        terminal = self.browse(STALE)
        terminal.enter(":999999")
        terminal.wait_for("has no such event")
        terminal.enter(":soon")
        terminal.wait_for("That is no moment")


class Questions(InTerminal):
    """Each fits 80x24."""

    def test_the_largest_tensor_at_the_peak_and_who_frees_it(self):
        row = self.ask("allocations", STALE, "--at", "peak")["rows"][0]
        terminal = self.browse(STALE)
        terminal.press("4", "Enter")
        terminal.wait_for(
            f"{row['size']:,} bytes",
            f"{int(row['address']):#x}",
            f"Made at event {row['event']},",
            f"› {row['site']}",
            f"Freed at event {row['freed_event']},",
            f"› {row['freed_site']}",
            "━",
        )
        terminal.press("<")
        terminal.wait_for(f"\nEvent {row['event']},")
        terminal.press(">")
        terminal.wait_for(f"\nEvent {row['freed_event'] - 1},")

    def test_a_cut_name_of_cpp_keeps_its_class(self):
        terminal = self.browse(TESTDATA / "recordings/d_adamw_all_stacks.pickle.gz")
        terminal.press("4")
        terminal.wait_for("  NllLossBackward0::relea", "  Engine::evaluate_functi")

    def test_where_it_ran_out(self):
        terminal = self.browse(FULL)
        terminal.wait_for("OOM: failed to allocate 64.0 MiB at models.py:56:forward")
        terminal.press("Home")
        terminal.wait_for("─X─")
        terminal.press("o", "e")
        terminal.wait_for(
            "in call 3 of the layers that models.py:80:forward calls",
            "  linear.py:134:forward\n› models.py:56:forward\n",
        )

    def test_what_pins_the_segments(self):
        terminal = self.browse(HOLES)
        terminal.press("5")
        terminal.wait_for("15 live blocks keep 1.5 GiB")
        terminal.press("Enter")
        terminal.wait_for("It keeps 100.0 MiB", "ooms.py:29:holes")
        terminal.press("End")
        terminal.wait_for("The request that made the segment", "ooms.py:28:holes")


class Frames(InTerminal):
    def test_folded_text_moves_and_zooms(self):
        terminal = self.browse(self.write("cpu.folded", FOLDED))
        terminal.wait_for("draw  55", "parse  40")
        terminal.press("j", "Down", "l")
        terminal.wait_for("40 samples  40.0%  parse")
        terminal.press("Enter")
        terminal.wait(lambda screen: "draw" not in screen and "lex  30" in screen, "the zoom")
        terminal.press("BSpace", "p")
        terminal.wait_for("draw  55", "Folded text has only stacks")

    def test_folded_text_may_begin_with_other_lines(self):
        for text in ("# run 2\n\ndraw 55\n", "Tracing... done\nmain;draw 55\n"):
            self.browse(self.write("in", text)).wait_for("draw  55")

    def test_the_tree_opens_small_rows(self):
        terminal = self.browse(self.write("in", "a;big 99\na;small;x 2\na;small;y 1\n"))
        terminal.press("2")
        self.assertNotIn(" x", terminal.wait_for("▸ small"))
        terminal.press("j", "j", "Right")
        terminal.wait(lambda s: "big" not in s and re.search(r"2 +2\.0% +x", s), "its children")
        terminal.press("Left")
        terminal.wait_for("big")

    def test_search(self):
        terminal = self.browse(self.write("in", FOLDED), "--countname", "bytes")
        terminal.enter("/^(lex|idle)$")
        terminal.wait_for("Match 1 of 2:  30 B  30.0%  lex")
        terminal.press("n")
        terminal.wait_for("Match 2 of 2:  5 B  5.0%  idle")
        terminal.press("n", "N", "N")
        terminal.wait_for("Match 1 of 2:")
        terminal.enter("/(")
        terminal.wait_for("Not a regular expression")
        terminal.enter("/absent")
        terminal.wait_for("No match for absent")

    def test_search_in_a_table(self):
        rows = self.ask("allocations", STALE, "--at", "peak")["rows"]
        found = [i for i, row in enumerate(rows) if row["category"] == "parameters"]
        terminal = self.browse(STALE)
        terminal.enter("4/parameters")
        terminal.wait_for(f"Match 1 of {len(found)}:  {found[0] + 1} of {len(rows)} ")

    def test_the_selected_frame_stays_through_time_and_other_frames(self):
        terminal = self.browse(STALE)
        terminal.enter("/models.py:81")
        terminal.press("s", "f")
        terminal.wait(
            lambda s: "step 2 " in s and "user frames" in s and "linear.py" not in s, "user frames"
        )
        terminal.wait_for("%  models.py:81:forward")

    def test_a_snapshot_without_a_log(self):
        terminal = self.browse(self.write("in", json_of(block(512, frame("a.py", 1, "f")))))
        terminal.press("p")
        terminal.wait_for("there is no log", "a.py:1:f  512 B", "only its final state")
        terminal.press("4", "Left", "Enter", "<")
        terminal.wait_for("› a.py:1:f")

    def test_names_stay_text(self):
        name = "\x1b]2;owned\x07\x1b[2J\x9b31m\u202e%n%s"
        wide = "模型e\u0301" * 30
        blocks = (block(4096, frame("a.py", 1, name)), block(4096, frame("b.py", 2, wide)))
        path = self.write("x\x1b[2J.json", json.dumps(snapshot(segment(*blocks))))
        terminal = self.browse(path)
        for key in "1234":
            terminal.press(key)
            screen = terminal.wait_for(f"[{key} ", "x [2J.json", "a.py:1: ]2", "q quit")
            self.assertNotIn("\u202e", screen)
        terminal.wait(lambda screen: re.search("模型e\u0301.*… +\\(not freed\\)\n", screen), wide)
        terminal.press("Enter")
        terminal.wait_for("[2J 31m%n%s")
        terminal.press("Enter", "j", "Enter")
        terminal.wait(lambda screen: screen.count("模") == 30, "the whole name")
        self.assertNotIn("owned", terminal.variable("pane_title"))


class Saving(InTerminal):
    def test_it_saves_the_moment_and_asks_before_it_replaces(self):
        total = self.ask("top", FULL, "--at", "oom")["total"]
        self.write("b_full_forward-187.svg", "old")
        terminal = self.browse(FULL)
        terminal.press("4", "w", "Enter")
        terminal.wait_for("This file exists")
        terminal.press("Enter")
        terminal.wait_for("Save the flame graph as: b_full_forward-187.svg")
        self.assertEqual((self.dir / "b_full_forward-187.svg").read_text(), "old")

        terminal.press("Enter", "y")
        terminal.wait_for("Saved the flame graph")
        picture = Picture((self.dir / "b_full_forward-187.svg").read_text())
        self.assertIn(f"{total:,}", picture["all"].detail)
        self.assertIn("event 187", " ".join(picture.texts))

        os.kill(int((self.dir / "pid").read_text()), signal.SIGTERM)
        self.assert_restored(terminal, 128 + signal.SIGTERM)

    def test_it_saves_only_the_zoomed_frame(self):
        terminal = self.browse(self.write("in", FOLDED))
        terminal.press("j", "j", "l", "Enter", "w", "Enter")
        terminal.wait_for("Saved the flame graph as in.svg")
        picture = Picture((self.dir / "in.svg").read_text())
        self.assertCountEqual(picture.names, ["all", "main", "parse", "lex"])

    def test_a_failure_is_shown_and_the_input_is_safe(self):
        terminal = self.browse(self.write("in", FOLDED))
        terminal.enter("w\x15missing/out.svg")
        terminal.wait_for("create its directory first")
        terminal.enter("w\x15in")
        terminal.press("y")
        terminal.wait_for("would replace the input")
        self.assertEqual((self.dir / "in").read_text(), FOLDED)


class Terminal(InTerminal):
    def test_the_main_keys_and_the_help_fit_80x24(self):
        terminal = self.browse(STALE)
        terminal.wait_for("/ search", "p peak", "s step", "w save", "? keys", "f compact", "g by")
        terminal.press("?")
        terminal.wait_for("Switch the device", "Save the flame graph")
        terminal.press("End")
        terminal.wait_for("Categories are inferred")

    def test_it_follows_a_resize(self):
        terminal = self.browse(STALE, before="COLUMNS=80 LINES=24")
        for columns, rows in ((132, 40), (40, 8), (20, 3), (80, 24)):
            terminal.resize(columns, rows)
            if columns < 40:
                terminal.wait_for("Too small")
                continue
            terminal.wait(
                lambda s, columns=columns, rows=rows: (
                    len(s.splitlines()[0]) == columns and "q quit" in s.splitlines()[rows - 1]
                ),
                (columns, rows),
            )

    def test_a_figure_that_is_cut_off_says_so(self):
        terminal = self.browse(STALE, size=(46, 20))
        terminal.press("4")
        terminal.wait_for(" bytes, made at event 1…\n")

    def test_no_color(self):
        self.assertRegex(self.browse(STALE).screen(with_styles=True), COLOUR)
        terminal = self.browse(STALE, before="NO_COLOR=1")
        terminal.press("Down")
        terminal.wait_for("[all  3.6 GiB", "Enter zoom")
        self.assertNotRegex(terminal.screen(with_styles=True), COLOUR)
        self.assertRegex(terminal.screen(with_styles=True), r"\x1b\[(\d+;)*7m[^\n]*all")

    def test_keys_come_from_the_terminal_when_the_file_is_piped_in(self):
        shutil.copy(STALE, self.dir / "snapshot")
        for name in ("snapshot", self.write("folded", FOLDED)):
            terminal = self.browse(before=f"cat {name} |")
            terminal.press("2")
            terminal.wait_for("[2 Tree]", "100.0%")
            terminal.press("q")
            self.assert_restored(terminal, 0)

    def test_other_terminals_and_no_locale(self):
        for name in ("xterm-256color", "screen", "tmux-256color", "vt100", "unheard-of", ""):
            terminal = self.browse(STALE, before=f"env -u LANG -u LC_ALL TERM={name}")
            terminal.press("Home")
            terminal.wait_for("The start of the log", "█")

    def test_an_unknown_key_is_not_taken_for_several(self):
        terminal = self.browse(STALE, "--at", "event:7")
        terminal.call("send-keys", "-l", "\x1b[57;3q.")
        terminal.wait_for("Event 8,", "[1 Flame graph]")

    def test_a_signal_restores_the_terminal(self):
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT):
            terminal = self.browse(STALE)
            self.assertEqual(terminal.variable("alternate_on"), "1")
            os.kill(int((self.dir / "pid").read_text()), number)
            self.assert_restored(terminal, 128 + number)

        terminal = self.browse(STALE)
        terminal.press("C-c")
        self.assert_restored(terminal, 128 + signal.SIGINT)

    def test_it_ends_when_the_terminal_is_gone_even_without_a_signal(self):
        terminal, its_side = os.openpty()
        with subprocess.Popen(
            [MEMVIZ, "browse", "-q", STALE],
            stdin=its_side,
            stdout=its_side,
            env=environment(),
            start_new_session=True,
        ) as process:
            os.close(its_side)
            shown = b""
            while b"quit" not in shown:
                shown += os.read(terminal, 4096)
            os.close(terminal)
            try:
                self.assertEqual(process.wait(HANG_SECONDS), 0)
            finally:
                process.kill()

    def test_suspend_and_resume(self):
        command = shlex.join([MEMVIZ, "browse", "-q", str(STALE)])
        terminal = self.start(
            f"set -m; stty -g >before; {command}; stty -g >after; echo status 20; read line; "
            "clear; fg; s=$?; stty -g >after; echo status $s; exec cat"
        )
        terminal.wait_for("q quit")
        terminal.press("C-z")
        self.assert_restored(terminal, 20)
        terminal.press("Enter")
        terminal.wait_for("q quit")
        terminal.press("Home")
        terminal.wait_for("The start of the log")
        terminal.press("q")
        self.assert_restored(terminal, 0)

    def test_what_is_refused_leaves_the_terminal_alone(self):
        folded = self.write("in", FOLDED)
        for args, before, phrase in (
            (["missing"], "", "cannot open"),
            ([self.write("log", "Training\nstep 1\n")], "", "not a snapshot"),
            ([STALE, "--device", 7], "", "device 7 has neither"),
            ([STALE, "--at", "oom"], "", "has no OOM"),
            ([STALE, "--countname", "x"], "", "only to folded text"),
            ([folded, "--at", "peak"], "", "folded text has no moments"),
            ([STALE], "TERM=dumb", "--format tree"),
        ):
            terminal = self.launch(*args, size=(400, 24), before=before)
            self.assert_restored(terminal, 2)
            self.assertIn(phrase, terminal.screen())

    def test_random_keys_do_no_harm(self):
        keys = [*"hjkl[],.+-0poOsS<>efFgGdb12345nN?", "Enter", "BSpace", "Tab", "Home", "End"]
        trace = TESTDATA / "cpu-trace.json.gz"
        for path in (TWO_DEVICES, WRAPPED, trace, self.write("in", FOLDED)):
            terminal = self.browse(path)
            terminal.enter("/a")
            choices = random.Random(0)
            for size in ((80, 24), (40, 8), (151, 47)):
                terminal.resize(*size)
                terminal.press(*choices.choices(keys, k=300))
            terminal.enter("1/the end")
            terminal.wait_for("No match for the end")
