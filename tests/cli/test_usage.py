"""How the command line is parsed, and what it refuses."""

from __future__ import annotations

import re
from pathlib import Path

from support import CliTest, block, frame, in_parallel, json_of, run

SNAPSHOT = json_of(block(512, frame("a.py", 1, "f")))
COMMANDS = re.findall(r"^  ([a-z]+)  +[A-Z]", run("--help").out, re.MULTILINE)
OPTION_LINE = re.compile(r"^  (?:-\w, )?(--[\w-]+)( \S+)?", re.MULTILINE)


class Help(CliTest):
    def test_help_goes_to_standard_output(self):
        for command in COMMANDS:
            self.assertIn(f"Usage: memviz {command} ", self.output(command, "-h"))

    def test_no_arguments_is_an_error_that_shows_the_commands(self):
        result = self.memviz()
        self.assertEqual((result.status, result.out), (2, ""))
        self.assertEqual(result.err, self.output("--help"))

    def test_version(self):
        self.assertRegex(self.output("--version"), r"\Amemviz \d+\.\d+\.\d+")

    def test_every_option_in_the_help_is_used_by_some_test(self):
        others = (
            path for path in Path(__file__).parent.glob("test_*.py") if path != Path(__file__)
        )
        used = set(
            re.findall(r'[" ](--[\w-]+)[" =]', "".join(path.read_text("utf-8") for path in others))
        )
        helps = "".join(self.output(command, "--help") for command in COMMANDS)
        listed = {option for option, _ in OPTION_LINE.findall(helps)}
        self.assertEqual(listed - used - {"--help"}, set())


class Parsing(CliTest):
    def test_options_go_before_or_after_the_file_with_or_without_equals(self):
        name = self.write("in", SNAPSHOT)
        for args in (["--view", "segments", name], [name, "--view=segments"]):
            self.assertIn(";seg_4096;", self.output("folded", *args))

    def test_a_dash_is_standard_input(self):
        self.assertIn("a.py:1:f 512", self.output("folded", "-", stdin=SNAPSHOT))

    def test_two_dashes_end_the_options(self):
        self.assertIn("a.py:1:f 512", self.output("folded", "--", self.write("--odd", SNAPSHOT)))


class NoCommand(CliTest):
    def setUp(self):
        super().setUp()
        self.write("in", SNAPSHOT)

    def test_a_file_a_directory_or_a_dash_gives_the_text_of_report(self):
        (self.dir / "job").mkdir()
        self.write("job/rank0.json", SNAPSHOT)
        for files in (["in"], ["job"], ["-"], ["in", "job"], ["--", self.write("-x", SNAPSHOT)]):
            with self.subTest(files):
                expected = self.output("report", "--format", "text", *files, stdin=SNAPSHOT)
                self.assertEqual(self.output(*files, stdin=SNAPSHOT), expected)
                self.assertNotIn("<html", expected)

    def test_options_go_before_or_after_the_file(self):
        expected = self.output("report", "in", "--format", "markdown")
        for args in (["--format", "markdown"], ["-q", "-j1", "--format=markdown"]):
            self.assertEqual(self.output(*args, "in"), expected)
            self.assertEqual(self.output("in", *args), expected)

    def test_the_name_of_the_output_picks_the_format(self):
        for name, format_name in {"x.html": "html", "x.txt": "text", "top": "text"}.items():
            self.output("-o", name, "in")
            expected = self.output("report", "in", "--format", format_name)
            self.assertEqual((self.dir / name).read_text("utf-8"), expected)

    def test_report_itself_still_writes_pages(self):
        self.assertIn("<html", self.output("report", "in"))
        self.output("report", "in", "-o", "x.txt")
        self.assertTrue((self.dir / "x.txt").read_text("utf-8").startswith("# Memory report"))

    def test_a_command_wins_over_a_file_of_its_name(self):
        self.write("folded", SNAPSHOT)
        self.assertEqual(self.output("folded", "in"), self.output("folded", "./folded"))
        self.assert_refused(self.memviz("-q", "folded", "in"), "the command comes first")

    def test_a_file_wins_over_a_suggestion(self):
        self.assertEqual(self.memviz(self.write("tpo", SNAPSHOT)).status, 0)

    def test_mistyped_words_get_a_suggestion(self):
        meant = {"tpo": "top", "omo": "oom", "dfif": "diff", "hlep": "help", "stats.": "stats"}
        for typed, word in {**meant, "--verison": "--version", "--hlep": "--help"}.items():
            self.assert_refused(self.memviz(typed), f"did you mean '{word}'?")
        self.assert_refused(self.memviz("-q", "tpo", "in"), "did you mean 'top'?")
        self.assert_refused(self.memviz("in", "--fromat", "text"), "did you mean '--format'?")

    def test_what_is_neither_a_command_nor_a_file(self):
        self.assert_refused(self.memviz("frobnicate"), "unknown command", "a file that exists")
        self.assert_refused(self.memviz("lost.pickle"), "lost.pickle: cannot open")
        self.assert_refused(self.memviz("--format", "text"), "no command and no file")

    def test_the_options_of_oom_do_not_apply_to_a_snapshot(self):
        self.assert_refused(self.memviz("in", "--rows", 3), "--rows does not apply to report")


class Refusals(CliTest):
    def refuse(self, *args: object, phrase: str) -> None:
        with self.subTest(args):
            self.assert_refused(self.memviz(*args, stdin=SNAPSHOT), phrase)

    def test_an_option_that_a_commands_help_lacks_does_not_apply(self):
        listed = {name: dict(OPTION_LINE.findall(self.output(name, "--help"))) for name in COMMANDS}
        every = {option: value for options in listed.values() for option, value in options.items()}
        cases = [
            [command, option, *(["1"] if value else [])]
            for command in COMMANDS
            for option, value in every.items()
            if option not in listed[command]
        ]
        self.assertGreater(len(cases), 20)
        for args, result in zip(cases, in_parallel(lambda args: self.memviz(*args), cases)):
            with self.subTest(args):
                self.assert_refused(result, f"{args[1]} does not apply to {args[0]}")

    def test_options_that_do_not_apply_to_the_format(self):
        self.refuse("memory", "--format", "folded", "--title", "x", phrase="--title")
        self.refuse("memory", "-o", "x.folded", "--reverse", phrase="--reverse")
        self.refuse("memory", "--format", "tree", "--fontsize", 9, phrase="--fontsize")

    def test_compat_refuses_whatever_alters_stacks(self):
        options = ["--frames=all", "--user-code=x", "--focus=x", "--ignore=x", "--hide=x"]
        options += ["--granularity=file", "--full-paths", "--group-by=pool", "--rules=x"]
        for option in options:
            self.refuse("folded", "--compat", option, phrase=option.partition("=")[0])

    def test_bad_values_are_quoted_with_their_option(self):
        values = {
            **{"--device": "gpu0", "--stream": "1.5", "--state": "free", "--frames": "cpp"},
            **{"--granularity": "", "--group-by": "device,host", "--focus": "(", "--width": "0"},
            **{"--max-input": "5 parsecs", "--minwidth": "-1", "--total": "x", "--height": "nan"},
            **{"--fontsize": "12px", "--colors": "pink", "--bgcolors": "#12", "--format": "png"},
        }
        for option, value in values.items():
            with self.subTest(option):
                result = self.memviz("memory", option, value, stdin=SNAPSHOT)
                self.assert_refused(result, option, f"'{value}'")

    def test_a_missing_value(self):
        self.refuse("memory", "--device", phrase="--device needs a value")

    def test_a_value_for_a_flag(self):
        result = self.memviz("memory", "--compat=yes", stdin=SNAPSHOT)
        self.assertEqual((result.status, result.out), (2, ""))
        self.assertIn("--compat takes no value", result.err)

    def test_two_snapshots(self):
        self.refuse("top", "a", "b", phrase="one file")
