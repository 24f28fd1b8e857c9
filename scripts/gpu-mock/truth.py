"""Compares memviz's answers with the truth files of recordings. It needs no PyTorch.

Each group yields the comparisons that apply to one recording. testdata/README.md describes the
truth files.
"""

from __future__ import annotations

import json
import subprocess
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from job import Record

COUNTERS = ("allocated", "active", "requested", "reserved")
BASE_BATCH = 8
HANG_SECONDS = 120


class NoAnswerError(Exception):
    """memviz failed."""


@dataclass(frozen=True)
class Comparison:
    name: str
    got: Any
    want: Any
    slack: float = 0

    def holds(self) -> bool:
        if self.slack:
            return bool(abs(self.got - self.want) <= self.slack)
        return bool(self.got == self.want)

    def __str__(self) -> str:
        return f"{self.name}: got {self.got!r:.200}, want {self.want!r:.200}"


class Recording:
    """A truth file, and the snapshot beside it if that was kept."""

    def __init__(self, memviz: str, directory: Path, name: str) -> None:
        self.memviz, self.directory, self.name = memviz, directory, name
        self.file = directory / f"{name}.pickle.gz"
        self.truth: Record = json.loads((directory / f"{name}.truth.json").read_text())

    def sibling(self, name: str) -> Recording:
        return Recording(self.memviz, self.directory, name)

    def ask(self, command: str, *options: object) -> Record:
        return self.run(command, self.file, *options)

    def run(self, *arguments: object, stdin: str = "") -> Record:
        command = [self.memviz, *map(str, arguments), "--format", "json", "-q"]
        done = subprocess.run(
            command, input=stdin, capture_output=True, text=True, timeout=HANG_SECONDS
        )
        if done.returncode != 0:
            raise NoAnswerError(f"status {done.returncode}: {done.stderr[-150:].strip()}")
        answer: Record = json.loads(done.stdout)
        return answer

    def marks(self, device: int = 0) -> list[Record]:
        """Those that lie in the log."""
        marks = self.truth["marks"]
        return [mark for mark in marks if mark["device"] == device and mark["event"] is not None]

    def end(self, which: str, device: int = 0) -> dict[str, int]:
        """The counters at the dump: their `current` values, or their `peak`."""
        return {key: self.truth["end"][device][f"{key}_bytes.all.{which}"] for key in COUNTERS}

    def room(self) -> int:
        return int(self.truth["capacity"] - self.truth["context"])

    def has_fraction(self) -> bool:
        """Such a limit is not in the snapshot."""
        return bool(self.truth["arguments"].get("fraction"))


def recordings_in(directory: Path, memviz: str) -> list[Recording]:
    names = sorted(path.name.removesuffix(".truth.json") for path in directory.glob("*.truth.json"))
    return [Recording(memviz, directory, name) for name in names]


def pick(record: Record, *keys: str) -> Record:
    return {key: record[key] for key in keys}


def counters(recording: Recording) -> Iterator[Comparison]:
    """A figure is PyTorch's own, or else is marked as inexact. A whole log is exact."""
    truth = recording.truth
    for seen in recording.ask("stats")["files"][0]["devices"]:
        device = seen["device"]
        yield Comparison("end", seen["end"], recording.end("current", device))

        is_whole = truth["start"][device]["reserved_bytes.all.allocated"] == 0
        hides_a_setting = {"switch_to", "no_split"} & set(truth["arguments"])
        must_be_exact = is_whole and not hides_a_setting
        if truth["window_is_log"][device] and (seen["peak_exact"] or must_be_exact):
            want = recording.end("peak", device), True
            yield Comparison("peak", (seen["peak"], seen["peak_exact"]), want)
        if recording.marks(device) and must_be_exact:
            yield counters_at_marks(recording, device)


def counters_at_marks(recording: Recording, device: int) -> Comparison:
    """The first mark that differs, or else the last."""
    events = recording.ask("trace", "--device", device)["events"]
    for mark in recording.marks(device):
        got = pick(events[mark["event"]], *COUNTERS)
        comparison = Comparison(f"at {mark['name']}", got, pick(mark, *COUNTERS))
        if not comparison.holds():
            break
    return comparison


def ooms(recording: Recording) -> Iterator[Comparison]:
    """The figures are those that PyTorch's observer saw, and the verdict is the planned one."""
    before_log = sum(start["num_ooms"] for start in recording.truth["start"])
    true = recording.truth["ooms"][before_log:]
    if not true:
        return

    seen = recording.ask("oom")["ooms"]
    keys = "device_free", "allocated", "active", "reserved"
    yield Comparison("figures", [pick(o, *keys) for o in seen], [pick(o, *keys) for o in true])
    if not recording.has_fraction():
        blames_a_limit = any(oom["verdict"] == "external_limit" for oom in seen)
        yield Comparison("blames a limit", blames_a_limit, False)

    verdict = recording.truth.get("verdict")
    if verdict == "by_arithmetic":  # One stream and one pool: would perfect packing have done?
        is_full = true[-1]["active"] + seen[-1]["request"] > recording.room()
        verdict = "full" if is_full else "fragmented"
    if verdict:
        yield Comparison("verdict", seen[-1]["verdict"], verdict)


def leaks(recording: Recording) -> Iterator[Comparison]:
    """A planted leak is found, and no other."""
    leak = recording.truth.get("leak")
    if leak is not None:
        yield Comparison("has suspects", bool(recording.ask("leaks")["suspects"]), leak)
    trace = recording.directory / f"{recording.name}.trace.json.gz"
    if trace.exists():
        yield Comparison("suspects in the trace", recording.run("leaks", trace)["suspects"], [])


def categories(recording: Recording) -> Iterator[Comparison]:
    """Each weighs what its tensors do, to within 1% of all that is allocated."""
    for mark in recording.marks():
        if "tensors" not in mark:
            continue
        rows = recording.ask("top", "--by", "category", "--at", f"event:{mark['event']}")["rows"]
        seen = Counter({row["site"]: row["bytes"] for row in rows})
        true = {kind: weight["block_bytes"] for kind, weight in mark["tensors"].items()}
        true["parameters"] += true["buffers"]
        for kind in ("parameters", "gradients", "optimizer_state"):
            if true[kind] or seen[kind]:
                name = f"{kind} at {mark['name']}"
                yield Comparison(name, seen[kind], true[kind], mark["allocated"] / 100)


def phases(recording: Recording) -> Iterator[Comparison]:
    """By bytes, 97% of what a training loop allocates gets its phase. Steps are told apart."""
    if not recording.name.removeprefix("old_").startswith("d_"):
        return
    rows = recording.ask("allocations", "--all")["rows"]
    rows = [row for row in rows if row["event"] is not None]
    right = total = 0
    steps: dict[str, set[int | None]] = defaultdict(set)
    marks = recording.marks()
    for before, mark in zip(marks, marks[1:]):
        phase, step = mark["name"].replace("step", "optimizer").split()
        made = [row for row in rows if before["event"] < row["event"] <= mark["event"]]
        total += sum(row["size"] for row in made)
        right += sum(row["size"] for row in made if row["phase"] == phase)
        if phase == "backward":
            steps[step] |= {row["step"] for row in made}

    yield Comparison("share in the true phase", right / total, 1, 0.03)
    distinct = {step for seen in steps.values() for step in seen if step is not None}
    got = [len(seen) for seen in steps.values()], len(distinct)
    yield Comparison("steps in each backward pass, and in all", got, ([1] * len(steps), len(steps)))


def whatif(recording: Recording) -> Iterator[Comparison]:
    """One run's log predicts each other run of the same job."""
    truth = recording.truth
    if truth.get("family") == "batch":
        yield other_batch(recording)
    elif "family" in truth:
        yield other_settings(recording)

    is_predictable = not recording.has_fraction() and "pool" not in recording.name
    if truth.get("twin") and "fatal_oom" in truth and is_predictable and recording.file.exists():
        twin, count = recording.sibling(truth["twin"]).truth, "allocation.all.allocated"
        went_further = twin["end"][0][count] > truth["end"][0][count]
        fits = recording.ask("whatif", "--set", twin["config"])["runs"][0]["fits"]
        yield Comparison("expandable segments get past the OOM", fits, went_further)


def other_batch(recording: Recording) -> Comparison:
    """The peak, to within 5%."""
    base = recording.sibling(f"c_batch_{BASE_BATCH:02}")
    change = f"{BASE_BATCH}:{recording.truth['arguments']['batch']}"
    run = base.ask("whatif", "--set", "default", "--batch", change)["runs"][0]
    peak = recording.end("peak")["allocated"]
    return Comparison(f"batch {change}", run["peak_allocated"], peak, peak / 20)


def other_settings(recording: Recording) -> Comparison:
    truth, peak = recording.truth, recording.end("peak")
    base = recording.sibling(f"c_{truth['family']}_default")
    options = "--set", truth["config"] or "default", "--capacity", recording.room()
    want = {
        "fits": not truth["end"][0]["num_ooms"],
        "peak_allocated": peak["allocated"],
        "peak_reserved": peak["reserved"],
        "retries": truth["end"][0]["num_alloc_retries"],
    }
    return Comparison("prediction", pick(base.ask("whatif", *options)["runs"][0], *want), want)


def messages(recording: Recording) -> Iterator[Comparison]:
    """PyTorch's own error text in a job's log gives the figures, to within its rounding."""
    truth = recording.truth
    if "fatal_oom" not in truth or "pool" in recording.name:
        return  # The text counts a private pool's cache as allocated.
    log = f"step 3\n[rank0]: torch.OutOfMemoryError: {truth['fatal_oom']}\n"
    seen, true = recording.run("oom", stdin=log)["ooms"][-1], truth["ooms"][-1]
    for key in ("allocated", "reserved", "device_free"):
        yield Comparison(key, seen[key], true[key], true[key] / 100 + 8192)


Group = Callable[[Recording], Iterator[Comparison]]

NEED_SNAPSHOTS: tuple[Group, ...] = (counters, ooms, leaks, categories, phases)
GROUPS = {group.__name__: group for group in (*NEED_SNAPSHOTS, whatif, messages)}


def compare(group: str, recording: Recording) -> Iterator[Comparison]:
    """A command that fails, or an answer of the wrong shape, is a comparison that does not hold."""
    if GROUPS[group] in NEED_SNAPSHOTS and not recording.file.exists():
        return
    try:
        yield from GROUPS[group](recording)
    except (NoAnswerError, subprocess.TimeoutExpired, LookupError, ValueError) as error:
        yield Comparison("answer", f"{type(error).__name__}: {error}", "one")
