"""The examples in the README and the manual work as they are written."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import logs
from support import HANG_SECONDS, HAVE_ZSTD, MEMVIZ, TESTDATA, CliTest, environment

ROOT = TESTDATA.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

# It leaks until it has dumped often enough. To have each leak fall within one tick however slow the
# machine is, it stops the watch meanwhile.
TRAINING_LOOP = """
import glob, os, time

watch, cache = os.getppid(), []
for _ in range(16):
    count = len(glob.glob("host-*.pickle"))
    if count >= int(os.environ["DUMPS"]):
        break
    assert "--signal" in open(f"/proc/{watch}/cmdline").read()
    os.kill(watch, signal.SIGSTOP)
    try:
        cache.append(b"x" * (64 << 20))
    finally:
        os.kill(watch, signal.SIGCONT)
    deadline = time.monotonic() + 5
    while len(glob.glob("host-*.pickle")) == count and time.monotonic() < deadline:
        time.sleep(0.01)
"""


def blocks(language: str) -> list[str]:
    text = "".join(page.read_text("utf-8") for page in PAGES)
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def replace_in_manual(old: str, new: str) -> None:
    for page in PAGES:
        page.write_text(page.read_text("utf-8").replace(old, new), "utf-8")


class Example(CliTest):
    """A directory with the files that the manual speaks of."""

    def setUp(self):
        super().setUp()
        (self.dir / "testdata").symlink_to(TESTDATA)
        (self.dir / "snapshots").mkdir()
        for name in ("snapshot", "before", "snapshots/rank0", "snapshots/rank1"):
            shutil.copy(TESTDATA / "training.pickle", self.dir / f"{name}.pickle")

    def shell(self, line: str, **variables: str) -> subprocess.CompletedProcess:
        path = f"{Path(MEMVIZ).parent}{os.pathsep}{os.environ['PATH']}"
        return subprocess.run(
            ["sh", "-c", line],
            cwd=self.dir,
            env=environment(PATH=path, **variables),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=HANG_SECONDS,
        )


class Manual(Example):
    def test_commands_succeed(self):
        lines = re.findall(r"^memviz .*", "".join(blocks("sh")), re.MULTILINE)
        self.assertTrue(lines)
        shutil.copy(TESTDATA / "cpu-trace.json.gz", self.dir / "trace.json.gz")
        self.write("train.log", logs.traceback(logs.modern()))
        (handler,) = (text for text in blocks("python") if "tracemalloc" in text)
        self.write("train.py", handler + TRAINING_LOOP)

        for line in lines:
            if ".zst" in line and not HAVE_ZSTD:
                continue
            if line.startswith("memviz browse"):
                continue  # It needs a terminal.
            if re.search(" watch | host-", line) and sys.platform != "linux":
                continue
            with self.subTest(line):
                done = self.shell(line, DUMPS="2" if "--signal" in line else "0")
                self.assertEqual(done.returncode, 0, done.stderr)
                if " host-" in line:
                    self.assertRegex(done.stdout, r"\+64\.0 MiB .* train\.py:\d+\n")

    def test_transcripts_show_what_the_program_prints(self):
        self.assertTrue(blocks("console"))
        for block in blocks("console"):
            command, _, printed = block.partition("\n")
            with self.subTest(command):
                actual = self.memviz(*shlex.split(command)[2:]).out
                if os.environ.get("UPDATE") == "1":
                    replace_in_manual(block, f"{command}\n{actual}")
                else:
                    self.assertEqual(actual, printed)

    def test_rules_files_are_accepted(self):
        rule_files = [text for text in blocks("json") if "max_" not in text]
        self.assertTrue(rule_files)
        for rules in rule_files:
            self.output("top", "snapshot.pickle", "--rules", self.write("rules.json", rules))

    def test_the_budget_file_is_accepted(self):
        (budget,) = (text for text in blocks("json") if "max_" in text)
        self.output("stats", "snapshots", "-o", "memory-baseline.json")
        result = self.output("check", "snapshots", "--budget", self.write("budget.json", budget))
        self.assertIn("Within budget", result)
