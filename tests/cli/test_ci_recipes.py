"""Runs the shell steps of examples/ci as their CI systems would, on the stand-in for PyTorch."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import subprocess
import tempfile
import textwrap
import unittest
import venv
import zipfile
from pathlib import Path
from xml.etree import ElementTree

from support import HANG_SECONDS, MEMVIZ, TESTDATA, CliTest, environment
from test_record import PRELUDE, STAND_IN

RECIPES = TESTDATA.parent / "examples" / "ci"
HEALTHY = "kept = train(4)"
GROWN = "kept = train(4), torch.Tensor(200)"
OUT_OF_MEMORY = "kept = train(4); torch.Tensor(5000)"
CRASHING = "kept = train(4); sys.exit(3)"


def setUpModule():
    global PYTHON_FOLDER
    folder = tempfile.TemporaryDirectory()
    unittest.addModuleCleanup(folder.cleanup)
    venv.create(folder.name, with_pip=True, symlinks=True)
    PYTHON_FOLDER = f"{folder.name}/bin"


def write_wheel(folder: Path) -> None:
    """It installs a script that runs the program under test."""
    script = zipfile.ZipInfo("memviz-1.data/scripts/memviz")
    script.external_attr = 0o100755 << 16
    folder.mkdir()
    with zipfile.ZipFile(folder / "memviz-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr(script, f'#!/bin/sh\nexec {shlex.quote(MEMVIZ)} "$@"\n')
        for name, text in (
            ("METADATA", "Metadata-Version: 2.1\nName: memviz\nVersion: 1\n"),
            ("WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"),
            ("RECORD", ""),
        ):
            wheel.writestr(f"memviz-1.dist-info/{name}", text)


class RecipeCases:
    """A subclass has `run_recipe()`, which says if the run passed, and `breaches()`."""

    def run_job(self, code: str) -> bool:
        """In a new checkout, which has the baseline if one was committed."""
        self.checkout = Path(tempfile.mkdtemp(dir=self.dir))
        write_wheel(self.checkout / "wheels")
        (self.checkout / "train.py").write_text(PRELUDE + code)
        if (self.dir / "memory-baseline.json").exists():
            shutil.copy(self.dir / "memory-baseline.json", self.checkout)
        self.log = ""
        return self.run_recipe()

    def shell(self, script: str, *first_in_path: str, **variables: str) -> bool:
        path = os.pathsep.join([*first_in_path, PYTHON_FOLDER, os.defpath])
        done = subprocess.run(
            ["bash", "-e", "-c", script],
            cwd=self.checkout,
            env=environment(PATH=path, PYTHONPATH=STAND_IN, **variables),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=HANG_SECONDS,
        )
        self.log += done.stdout + done.stderr
        return done.returncode == 0

    def findings(self) -> str:
        return (self.checkout / "memory" / "report.html").read_text("utf-8")

    def test_the_first_run_gives_the_baseline_that_later_ones_are_held_to(self):
        self.assertTrue(self.run_job(HEALTHY), self.log)
        self.assertNotIn("Against the baseline", self.findings())
        shutil.copy(self.checkout / "memory" / "memory-baseline.json", self.dir)

        self.assertTrue(self.run_job(HEALTHY), self.log)
        self.assertEqual(self.breaches(), [])

        self.assertFalse(self.run_job(GROWN))
        self.assertEqual(self.breaches(), ["max-growth"])
        self.assertIn("Against the baseline", self.findings())

    def test_an_oom_is_reported(self):
        self.assertFalse(self.run_job(OUT_OF_MEMORY))
        self.assertEqual(self.breaches(), ["no-oom"])
        self.assertIn("Out of memory", self.findings())

    def test_a_job_that_fails_within_its_budget_fails_the_run(self):
        self.assertFalse(self.run_job(CRASHING))
        self.assertEqual(self.breaches(), [])

    def test_a_damaged_baseline_fails_the_run_but_leaves_the_report_and_a_new_one(self):
        self.write("memory-baseline.json", "{")
        self.assertFalse(self.run_job(HEALTHY))
        self.assertIn("Findings", self.findings())
        self.assertTrue((self.checkout / "memory" / "memory-baseline.json").exists())


class Github(RecipeCases, CliTest):
    def run_recipe(self) -> bool:
        temp = Path(tempfile.mkdtemp(dir=self.dir))
        path, self.summary = temp / "path", temp / "summary"
        path.touch()
        files = {"RUNNER_TEMP": temp, "GITHUB_PATH": path, "GITHUB_STEP_SUMMARY": self.summary}
        variables = {name: str(file) for name, file in files.items()}

        has_passed = True
        for step in (RECIPES / "github.yml").read_text().split("\n      - "):
            script = textwrap.dedent(step.partition(" run: ")[2].removeprefix("|"))
            if script and (has_passed or "if: ${{ !cancelled() }}" in step):
                has_passed &= self.shell(script, *path.read_text().splitlines(), **variables)
        self.assertIn("## Findings", self.summary.read_text("utf-8"))
        return has_passed

    def breaches(self) -> list[str]:
        return re.findall(r"^::error .*title=memviz ([\w-]+)", self.log, re.MULTILINE)


class Gitlab(RecipeCases, CliTest):
    def run_recipe(self) -> bool:
        def script(key: str) -> str:
            (lines,) = re.findall(rf"\n  {key}:\n((?:    .*\n)+)", recipe)
            return re.sub(r"(?m)^    (- )?", "", lines)

        recipe = (RECIPES / "gitlab.yml").read_text()
        has_passed = self.shell(script("before_script") + script("script"))
        self.shell(script("after_script"))
        return has_passed

    def breaches(self) -> list[str]:
        cases = ElementTree.parse(self.checkout / "memory" / "junit.xml").iter("testcase")
        failed = (case for case in cases if case.find("failure") is not None)
        return [case.attrib["name"].partition(":")[0] for case in failed]
