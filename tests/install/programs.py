"""What the installation tests share."""

from __future__ import annotations

import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
TIMEOUT_SECONDS = 60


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
