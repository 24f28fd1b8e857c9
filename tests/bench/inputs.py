"""The benchmark's files. Each is made once, and kept until the code that makes it changes."""

from __future__ import annotations

import gzip
import hashlib
import inspect
import json
import pickle
import random
import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from measure import MB, ROOT, WORK

MILLION = 1_000_000
PYTORCH = "2.10.0"
RECORDINGS = ROOT / "build" / "gpu-mock" / f"recordings-{PYTORCH}"

Record = dict[str, Any]


def find_memory_viz() -> Path | None:
    """That of the PyTorch which recorded the long logs."""
    environment = RECORDINGS.parent / f"torch-{PYTORCH}"
    return next(environment.glob("lib/python3*/site-packages/torch/cuda/_memory_viz.py"), None)


def kept(name: str, write: Callable[[Path], object]) -> Path:
    path, stamp = WORK / name, WORK / f"{name}.sha256"
    sources = sorted({__file__, inspect.getfile(write)})
    digest = hashlib.sha256(b"".join(Path(source).read_bytes() for source in sources)).hexdigest()
    if not (path.exists() and stamp.exists() and stamp.read_text() == digest):
        print(f"Making {path.relative_to(ROOT)} ...", file=sys.stderr)
        stamp.unlink(missing_ok=True)
        write(path)
        stamp.write_text(digest)
    return path


def recorded(events: int, stacks: str = "cpp") -> Path:
    """The last events, up to a million, of a transformer's training on the mock device."""

    def write(path: Path) -> None:
        source = RECORDINGS / f"million-{stacks}.pickle.gz"
        if not source.exists():
            command = [f"{ROOT}/scripts/gpu-mock/run", "record", PYTORCH, f"^million-{stacks}$"]
            subprocess.run(command, stdout=sys.stderr, check=True)
        data = gzip.decompress(source.read_bytes())
        path.write_bytes(data if events == MILLION else with_last_events(data, events))

    return kept(f"{stacks}-events-{events}.pickle", write)


def with_last_events(data: bytes, count: int) -> bytes:
    snapshot = pickle.loads(data)
    snapshot["device_traces"] = [log[-count:] for log in snapshot["device_traces"]]
    return pickle.dumps(snapshot, 4)


def gzipped(source: Path) -> Path:
    return kept(
        f"{source.name}.gz", lambda path: path.write_bytes(gzip.compress(source.read_bytes(), 6))
    )


def job(snapshot: Path, ranks: int) -> Path:
    directory = WORK / f"job-{ranks}"
    directory.mkdir(exist_ok=True)
    for rank in range(ranks):
        link = directory / f"rank{rank}.pickle"
        link.unlink(missing_ok=True)
        link.symlink_to(snapshot)
    return directory


def distinct_stacks(count: int) -> Iterator[list[Record]]:
    """Outermost first. Each branches off an earlier one, as the calls of a program do."""
    chance = random.Random(0)
    frames = [
        {"filename": f"/app/package/module_{n % 97}.py", "line": n, "name": f"function_{n % 389}"}
        for n in range(5000)
    ]
    stacks = [[{"filename": "train.py", "line": 1, "name": "main"}, *frames[:30]]]
    for _ in range(count):
        trunk = chance.choice(stacks)[: chance.randrange(8, 30)]
        stacks.append(trunk + chance.choices(frames, k=32 - len(trunk)))
        yield stacks[-1]


def folded(megabytes: int) -> Path:
    """Every line is another stack, of 32 frames."""

    def write(path: Path) -> None:
        chance = random.Random(0)
        with path.open("w") as file:
            for stack in distinct_stacks(sys.maxsize):
                names = (f"{Path(f['filename']).name}:{f['line']}:{f['name']}" for f in stack)
                file.write(f"{';'.join(names)} {int(chance.paretovariate(1.2) * 512)}\n")
                if file.tell() >= megabytes * MB:
                    return

    return kept(f"stacks-{megabytes}MB.folded", write)


def short_folded(megabytes: int) -> Path:
    """About a million distinct stacks of short names, which is the hardest."""

    def write(path: Path) -> None:
        chance = random.Random(0)
        with path.open("w") as file:
            while file.tell() < megabytes * MB:
                names = (f"fn{chance.randrange(4)}_{n}" for n in range(chance.randrange(5, 14)))
                file.write(f"{';'.join(names)} {chance.randrange(1, 1000)}\n")

    return kept(f"short-stacks-{megabytes}MB.folded", write)


def trace(megabytes: int) -> Path:
    """The recorded trace of testdata/, again and again at later times."""

    def write(path: Path) -> None:
        recorded = json.loads(gzip.decompress((ROOT / "testdata/cpu-trace.json.gz").read_bytes()))
        events = [event for event in recorded["traceEvents"] if event["ph"] in "Xi"]
        times = [event["ts"] for event in events]
        period = max(event["ts"] + event.get("dur", 0) for event in events) - min(times) + 1
        texts = [json.dumps({**event, "ts": "TS"}).replace("%", "%%") for event in events]
        template = re.sub('"TS"', "%.3f", ",\n".join(texts))
        with path.open("w") as file:
            file.write('{"schemaVersion": 1, "traceEvents": [\n' + template % tuple(times))
            while file.tell() < megabytes * MB:
                times = [time + period for time in times]
                file.write(",\n" + template % tuple(times))
            file.write("\n]}\n")

    return kept(f"trace-{megabytes}MB.json", write)
