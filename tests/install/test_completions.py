"""Presses Tab in real shells, and looks at the command line that results."""

import os
import pty
import re
import select
import shlex
import subprocess
import tempfile
import unittest
from pathlib import Path

from programs import ROOT, TIMEOUT_SECONDS, find_program, run

# What is typed before Tab, and what it must become.
CASES = {
    "seg": "segments",
    "fir": "first.pickle",
    "--basel": "--baseline",
    "first.pickle --format h": "first.pickle --format html",
    "--quiet fir": "--quiet first.pickle",
    "--vers": "--version",
    "memory --gran": "memory --granularity",
    "render --neg": "render --negate",
    "memory --neg": "memory --neg",
    "memory --frames u": "memory --frames user",
    "memory --frames=u": "memory --frames=user",
    "memory --format f": "memory --format folded",
    "render --format f": "render --format f",
    "folded first.pickle --view s": "folded first.pickle --view segments",
    "memory fi": "memory first.pickle",
    "memory --quiet fi": "memory --quiet first.pickle",
    "memory -o fi": "memory -o first.pickle",
    "memory --rules tw": "memory --rules 'two words.json'",
    "memory --title fi": "memory --title fi",
}

# A stand-in for the program reports the words that it gets.
REPORTER = "memviz() { printf '%s' '<<'; printf '%s|' \"$@\"; echo '>>'; }"


def words_of(line):
    """zsh ends an option that takes a value with "=" where the others put a space."""
    return [word.rstrip("=") for word in shlex.split(line)]


class Terminal:
    """An interactive shell on a pseudo-terminal."""

    def __init__(self, command, directory):
        self.master, slave = pty.openpty()
        environment = {"PATH": os.environ["PATH"], "HOME": str(directory), "TERM": "vt100"}
        self.shell = subprocess.Popen(
            command,
            stdin=slave,
            stdout=slave,
            stderr=slave,
            cwd=directory,
            env=environment,
            start_new_session=True,
            preexec_fn=lambda: os.close(os.open(os.ttyname(0), os.O_RDWR)),  # Adopts the terminal.
        )
        os.close(slave)

    def close(self):
        self.shell.kill()
        self.shell.wait()
        os.close(self.master)

    def send(self, line):
        """Returns the words that the stand-in reports, once the next prompt is up."""
        os.write(self.master, line.encode() + b"\n")
        output = b""
        while not (match := re.search(rb"<<([^<>']*)\|>>.*ready:", output, re.DOTALL)):
            if not select.select([self.master], [], [], TIMEOUT_SECONDS)[0]:
                raise TimeoutError(f"the shell stopped after {output!r}")
            output += os.read(self.master, 4096)
        return match[1].decode().split("|")


class CompletionTest(unittest.TestCase):
    def setUp(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.directory = Path(directory.name)
        for name in ("first.pickle", "two words.json"):
            (self.directory / name).touch()

    def check_cases(self, complete):
        for typed, expected in CASES.items():
            with self.subTest(typed):
                self.assertEqual(words_of(complete(typed)), words_of(expected))

    def check_in_terminal(self, command, setup):
        terminal = Terminal(command, self.directory)
        self.addCleanup(terminal.close)
        terminal.send(f"PS1=ready:; {REPORTER}; {setup}; memviz")
        self.check_cases(lambda typed: shlex.join(terminal.send(f"memviz {typed}\t")))

    def test_bash(self):
        script = shlex.quote(str(ROOT / "completions/memviz.bash"))
        self.check_in_terminal([find_program("bash"), "--norc", "-i"], f"source {script}")

    def test_zsh(self):
        folder = shlex.quote(str(ROOT / "completions"))
        setup = f"fpath=({folder} $fpath); autoload compinit; compinit -u -D"
        self.check_in_terminal([find_program("zsh"), "-f", "-i"], setup)

    def complete_in_fish(self, typed):
        """fish can say what Tab would offer. It adds loose matches, which do not count here."""
        script = "source $argv[1]; complete -C $argv[2]"
        command = [find_program("fish"), "--no-config", "-c", script]
        arguments = [ROOT / "completions/memviz.fish", f"memviz {typed}"]
        environment = {"PATH": os.environ["PATH"], "HOME": str(self.directory)}
        result = run(*command, *arguments, cwd=self.directory, env=environment)
        self.assertEqual(result.stderr, "")

        *start, last = typed.split()
        offers = [line.split("\t")[0] for line in result.stdout.splitlines()]
        return shlex.join(start + ([each for each in offers if each.startswith(last)] or [last]))

    def test_fish(self):
        self.check_cases(self.complete_in_fish)
