"""scripts/reference.py keeps the man page and the completions in step with the help."""

import shutil
import sys
import tempfile
import unittest
from pathlib import Path

from programs import ROOT, find_program, path_from_environment, run

GENERATED = [
    "man/memviz.1",
    "completions/memviz.bash",
    "completions/_memviz",
    "completions/memviz.fish",
]

OVERVIEW = """\
What now?
  replay    Don't stop: go [on]
"""

# Help with every character that roff or a shell would take for its own.
COMMAND_HELP = """\
Usage: memviz replay [OPTIONS] A B

Moment:
  --moment end|event:N|SECONDS
                        it's "$late" [or] `early`: a\\b, and this help
                        takes two lines
  -z, --zero            .starts with a dot

Example:
  memviz replay --zero a b
"""


class ReferenceTest(unittest.TestCase):
    def setUp(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.copy = Path(directory.name)
        for name in [*GENERATED, "scripts/reference.py"]:
            (self.copy / name).parent.mkdir(exist_ok=True)
            shutil.copy(ROOT / name, self.copy / name)

    def reference(self, *arguments):
        return run(sys.executable, self.copy / "scripts/reference.py", *arguments)

    def program_with_help(self, command_help):
        (self.copy / "--help.txt").write_text(OVERVIEW)
        (self.copy / "replay.txt").write_text(command_help)
        program = self.copy / "memviz"
        program.write_text('#!/bin/sh\ncat "$(dirname "$0")/$1.txt"\n')
        program.chmod(0o755)
        return program

    def test_committed_files_are_current(self):
        result = self.reference("--check", path_from_environment("MEMVIZ"))
        self.assertEqual((result.returncode, result.stderr), (0, ""))

    def test_check_names_stale_files_and_leaves_them_alone(self):
        result = self.reference("--check", self.program_with_help(COMMAND_HELP))
        self.assertEqual(result.returncode, 1)
        for name in GENERATED:
            self.assertIn(f"{name} is out of date", result.stderr)
            self.assertEqual((self.copy / name).read_text(), (ROOT / name).read_text())

    def test_new_commands_and_options_need_no_change_to_the_script(self):
        program = self.program_with_help(COMMAND_HELP)
        self.assertEqual(self.reference(program).returncode, 0)
        self.assertEqual(self.reference("--check", program).returncode, 0)

        checkers = [("mandoc", "-Tlint"), ("bash", "-n"), ("zsh", "-n"), ("fish", "-n")]
        for name, (checker, flag) in zip(GENERATED, checkers):
            with self.subTest(name):
                text = (self.copy / name).read_text()
                self.assertRegex(text, r"(?s)replay.*moment.*event")
                result = run(find_program(checker), flag, self.copy / name)
                self.assertEqual((result.returncode, result.stdout), (0, ""), result.stderr)

    def test_an_unreadable_option_is_an_error(self):
        result = self.reference(self.program_with_help(COMMAND_HELP + "\nMore:\n  --bare\n"))
        self.assertEqual(result.returncode, 2)
        self.assertIn("--bare", result.stderr)
