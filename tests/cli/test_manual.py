"""The examples in the README and the manual work as they are written."""

from __future__ import annotations

import re
import shlex
import shutil

from support import TESTDATA, CliTest

ROOT = TESTDATA.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language: str) -> list[str]:
    text = "".join(page.read_text("utf-8") for page in PAGES)
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


class Manual(CliTest):
    def setUp(self):
        super().setUp()
        (self.dir / "testdata").symlink_to(TESTDATA)
        shutil.copy(TESTDATA / "training.pickle", self.dir / "snapshot.pickle")

    def test_commands_succeed(self):
        lines = re.findall(r"^memviz (.*)", "".join(blocks("sh")), re.MULTILINE)
        self.assertTrue(lines)
        for line in lines:
            with self.subTest(line):
                self.output(*("-o" if word == ">" else word for word in shlex.split(line, True)))

    def test_transcripts_show_what_the_program_prints(self):
        self.assertTrue(blocks("console"))
        for block in blocks("console"):
            command, _, printed = block.partition("\n")
            with self.subTest(command):
                self.assertEqual(self.output(*shlex.split(command)[2:]), printed)

    def test_rules_files_are_accepted(self):
        self.assertTrue(blocks("json"))
        for rules in blocks("json"):
            self.output("top", "snapshot.pickle", "--rules", self.write("rules.json", rules))
