"""Each file in cases/ is a command and all that it prints. UPDATE=1 rewrites them.

To add a case, write its first line, run with UPDATE=1, and read the result. Commands run in a
directory that holds the files of cases/inputs/ and a link to testdata/.
"""

from __future__ import annotations

import os
import re
import shlex
import shutil
from pathlib import Path

from support import TESTDATA, CliTest, Result

CASES = Path(__file__).parent / "cases"
PROMPT = "$ memviz"


def transcript(command: str, result: Result) -> str:
    # The browser tests cover the style, the script and its data, which would drown the rest.
    out = re.sub(r"<(style|script|metadata)\b.*?</\1>", r"<\1/>", result.out, flags=re.DOTALL)
    parts = [
        f"--- {name}\n{text}" for name, text in (("stdout", out), ("stderr", result.err)) if text
    ]
    return f"{command}\n{''.join(parts)}--- status {result.status}\n"


class Golden(CliTest):
    def test_commands_print_what_their_cases_say(self):
        shutil.copytree(CASES / "inputs", self.dir, dirs_exist_ok=True)
        (self.dir / "testdata").symlink_to(TESTDATA)
        paths = sorted(CASES.glob("*.txt"))
        self.assertTrue(paths)
        for path in paths:
            with self.subTest(path.name):
                self.check(path)

    def check(self, path: Path) -> None:
        command = path.read_text("utf-8").partition("\n")[0]
        actual = transcript(command, self.memviz(*shlex.split(command.removeprefix(PROMPT))))
        if os.environ.get("UPDATE") == "1":
            path.write_text(actual, "utf-8")
        self.assertEqual(actual, path.read_text("utf-8"))
