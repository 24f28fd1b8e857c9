"""What the installation tests share."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
SNAPSHOT = ROOT / "testdata/recordings/b_full_leak_expandable.pickle.gz"
TIMEOUT_SECONDS = 600  # only ends a hang; some commands build the program
NOBODY = 65534


def path_from_environment(variable: str) -> Path:
    if not os.environ.get(variable):
        raise RuntimeError("set MEMVIZ to the program and MEMVIZ_BUILD_DIR to its build directory")
    return Path(os.environ[variable]).resolve()


def find_program(name: str) -> str:
    path = shutil.which(name)
    if not path:
        raise RuntimeError(f"{name} is not on PATH; on Debian: apt-get install {name}")
    return path


def run(*command: str | Path, **options: Any) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command, capture_output=True, encoding="utf-8", timeout=TIMEOUT_SECONDS, **options
    )


def succeed(*command: str | Path, **options: Any) -> str:
    """What a command prints, which must not fail."""
    done = run(*command, **options)
    if done.returncode:
        raise AssertionError(f"{command} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def built(*args: str | Path, **options: Any) -> str:
    """What the program of the build directory prints."""
    return succeed(path_from_environment("MEMVIZ"), *args, **options)


class OutsideCheckout(unittest.TestCase):
    """Each test has a directory that all users can read, with the file `snapshot` in it."""

    def setUp(self) -> None:
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.dir = Path(directory.name)
        self.dir.chmod(0o755)
        shutil.copyfile(SNAPSHOT, self.dir / "snapshot")
        (self.dir / "snapshot").chmod(0o644)

    def check_main_job(self, program: str | Path, **environment: str) -> None:
        """Without root, and with no other environment variables."""
        user = NOBODY if os.geteuid() == 0 else None
        options = {"cwd": self.dir, "env": environment, "user": user}
        expected = built("segments", "snapshot", cwd=self.dir)
        self.assertIn("leaks.py", expected)
        self.assertEqual(succeed(program, "segments", "snapshot", **options), expected)

    def check_wheel(self, wheel: Path) -> Path:
        """Installs it in a new virtual environment, and returns that."""
        prefix = self.dir / "venv"
        succeed(sys.executable, "-m", "venv", prefix)
        succeed(prefix / "bin/pip", "--isolated", "install", "--no-index", wheel, cwd=self.dir)
        self.check_main_job("memviz", PATH=str(prefix / "bin"))

        self.assertEqual(wheel.name.split("-")[:2], built("--version").split()[:2])
        self.assertTrue((prefix / "share/man/man1/memviz.1").exists())
        self.assertTrue((prefix / "share/bash-completion/completions/memviz").exists())
        return prefix
