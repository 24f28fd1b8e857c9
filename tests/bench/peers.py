"""The programs that memviz is measured beside."""

from __future__ import annotations

import shutil
import subprocess
import sys
from pathlib import Path

from measure import WORK, Program

DEBIAN_PYTHON = "/usr/bin/python3"
DEBIAN_FLAMEGRAPH = Path("/usr/share/perl5/Devel/NYTProf/flamegraph.pl")

# Leaves without tearing down, and keeps the result alive so that freeing it is not timed.
LOAD = """
import os, sys, time, {module}
with open(sys.argv[1], "rb") as file:
    start = time.perf_counter()
    loaded = {module}.{function}(file)
    print(time.perf_counter() - start, flush=True)
os._exit(0)
"""


class MissingPeerError(Exception):
    """The row is left out, with this as the reason."""


def python_load(module: str, path: Path) -> Program:
    """msgpack is Debian's, and so runs in Debian's Python."""
    python = DEBIAN_PYTHON if module == "msgpack" else sys.executable
    code = LOAD.format(module=module, function="unpack" if module == "msgpack" else "load")
    return Program((python, "-c", code, path), times_itself=True)


def floor(path: Path) -> Program:
    program = WORK / "floor"
    source = Path(__file__).with_name("floor.c")
    subprocess.run(["cc", "-O3", "-o", program, source], check=True)
    return Program((program, path), b"opcodes")


def find_flamegraph() -> Path:
    path = Path(shutil.which("flamegraph.pl") or DEBIAN_FLAMEGRAPH)
    if not path.exists():
        raise MissingPeerError("there is no flamegraph.pl")
    return path


def flamegraph(path: Path) -> Program:
    return Program(("perl", find_flamegraph(), path), b"</svg>")


def memory_viz(script: Path | None, path: Path) -> Program:
    """It would download flamegraph.pl, so it gets a home in which that is cached already."""
    if not script:
        raise MissingPeerError("name PyTorch's _memory_viz.py with --memory-viz")
    cached = WORK / "home/.cache/flamegraph.pl"
    cached.parent.mkdir(parents=True, exist_ok=True)
    cached.write_bytes(find_flamegraph().read_bytes())
    cached.chmod(0o755)

    # Away from its package, whose modules would hide some of the standard library's.
    copy = shutil.copy(script, WORK / "memory_viz.py")
    command = (sys.executable, copy, "memory", path, "-o", "/dev/stdout")
    return Program(command, b"</svg>", environment={"HOME": str(WORK / "home")})
