"""Builds small torch.profiler traces. Times are microseconds, as in the file."""

from __future__ import annotations

import json
import random
from collections import Counter
from collections.abc import Iterable
from typing import Any

from support import TESTDATA, Record

PID, TID = 4000, 7
CPU, CUDA, HIP = 0, 1, 6  # device types
KIB, MIB = 1 << 10, 1 << 20

RECORDED = TESTDATA / "cpu-trace.json.gz"
TRUTH = json.loads((TESTDATA / "cpu-trace.truth.json").read_text())


def span(cat: str, name: str, start: float, end: float, args: Record, **fields: Any) -> Record:
    event = {"ph": "X", "cat": cat, "name": name, "pid": PID, "tid": TID}
    return {**event, "ts": start, "dur": end - start, "args": args, **fields}


def present(args: Record) -> Record:
    return {key: value for key, value in args.items() if value is not None}


def python(name: str, start: float, end: float, caller: str | None = None, **fields: Any) -> Record:
    return span("python_function", name, start, end, present({"CallFrom": caller}), **fields)


def annotation(name: str, start: float, end: float, **fields: Any) -> Record:
    return span("user_annotation", name, start, end, {}, **fields)


def operator(
    name: str,
    start: float,
    end: float,
    external: int | None = None,
    dims: list[Any] | None = None,
    inputs: list[str] | None = None,
    **fields: Any,
) -> Record:
    args = present({"External id": external, "Input Dims": dims, "Concrete Inputs": inputs})
    return {**span("cpu_op", name, start, end, args), **fields}


def launch(start: float, end: float, correlation: int, **fields: Any) -> Record:
    args = {"correlation": correlation}
    return {**span("cuda_runtime", "cudaLaunchKernel", start, end, args), **fields}


def kernel(
    name: str,
    duration: float,
    correlation: int | None = None,
    external: int | None = None,
    device: int = 0,
    **fields: Any,
) -> Record:
    """It runs long after its launch, on a stream whose number is also that of the host thread."""
    args = present({"device": device, "correlation": correlation, "External id": external})
    event = span("kernel", name, 9000, 9000, args, pid=device, dur=duration)
    return {**event, **fields}


def memory(
    time: float,
    size: int,
    address: int | None = None,
    total: int | None = None,
    reserved: int | None = None,
    device: int = 0,
    kind: int = CUDA,
    **fields: Any,
) -> Record:
    """A negative size is a free. Device -1 is the CPU."""
    args = {"Device Type": CPU if device < 0 else kind, "Device Id": device, "Bytes": size}
    args.update(present({"Addr": address, "Total Allocated": total, "Total Reserved": reserved}))
    event = {"ph": "i", "cat": "cpu_instant_event", "s": "t", "name": "[memory]"}
    return {**event, "pid": PID, "tid": TID, "ts": time, "args": args, **fields}


def out_of_memory(time: float, size: int, total: int, reserved: int, **fields: Any) -> Record:
    return memory(time, size, None, total, reserved, name="[OutOfMemory]", **fields)


def trace(*events: Record, **keys: Any) -> str:
    return json.dumps({"schemaVersion": 1, **keys, "traceEvents": events, "traceName": "t.json"})


def shuffled(events: Iterable[Record], seed: int) -> list[Record]:
    result = list(events)
    random.Random(seed).shuffle(result)
    return result


def weights(folded: str) -> dict[str, int]:
    """Each stack of folded text, with its weight."""
    result: Counter[str] = Counter()
    for line in folded.splitlines():
        stack, _, weight = line.rpartition(" ")
        result[stack] += int(weight)
    return dict(result)


def random_spans(rng: random.Random, threads: Iterable[int]) -> list[Record]:
    """Nested operators, crossed by annotations. No two edges of a thread are at the same time.

    Edges are at multiples of 10, which leaves the times between for other events.
    """
    spans = []
    for thread in threads:
        times = [10 * time for time in rng.sample(range(1, 200), 66)]
        for _ in range(3):
            start, end = sorted((times.pop(), times.pop()))
            spans.append(annotation(f"phase{rng.randrange(3)}", start, end, tid=thread))
        starts: list[int] = []
        for index, time in enumerate(sorted(times)):
            if starts and (len(starts) == len(times) - index or rng.random() < 0.45):
                name = f"aten::op{rng.randrange(4)}"
                spans.append(operator(name, starts.pop(), time, tid=thread))
            else:
                starts.append(time)
    return spans


def open_at(spans: Iterable[Record], thread: int, time: float) -> list[str]:
    """The names of the spans that are open on a thread, outermost first."""
    own = (each for each in spans if each["tid"] == thread)
    found = (each for each in own if each["ts"] < time < each["ts"] + each["dur"])
    return [each["name"] for each in sorted(found, key=lambda each: each["ts"])]
