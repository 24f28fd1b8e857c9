"""Records testdata/cpu-trace.*: `python scripts/record_trace.py [DIRECTORY]`. Needs PyTorch."""

from __future__ import annotations

import gzip
import json
import re
import socket
import sys
import tempfile
from pathlib import Path
from typing import Any

import torch

ROOT = Path(__file__).resolve().parents[1]
STEPS = 8


def build_model() -> Any:
    return torch.nn.Sequential(
        torch.nn.Conv2d(4, 6, (3, 2), stride=(2, 1), padding=(1, 0), dilation=(1, 2), groups=2),
        torch.nn.Flatten(),
        torch.nn.Linear(6 * 6 * 8, 20),
    )


def attend(hidden: Any) -> Any:
    scores = torch.bmm(hidden, hidden.transpose(1, 2))
    return torch.baddbmm(hidden, scores, hidden) * hidden + hidden


def remember(history: list[Any]) -> None:
    history.append(torch.empty(1 << 18))  # the leak: 1 MiB a step


def train(profiler: Any, model: Any, history: list[Any]) -> None:
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    for _ in range(STEPS):
        with torch.profiler.record_function("forward"):
            loss = attend(model(torch.randn(3, 4, 11, 10)).view(3, 4, 5)).pow(2).mean()
        loss.backward()
        optimizer.step()
        remember(history)
        profiler.step()


def outlasted_ns(annotation: Any, events: list[Any]) -> int:
    """The end of an annotation that it shares with calls that begin in it and end after it."""
    start, end = annotation.start_ns(), annotation.end_ns()
    starts = [each.start_ns() for each in events if start < each.start_ns() < end < each.end_ns()]
    return int(end - min(starts, default=end))


def time_and_flops(profiler: Any) -> dict[str, dict[str, Any]]:
    events = list(profiler.profiler.kineto_results.events())
    groups: dict[str, dict[str, Any]] = {"operators": {}, "annotations": {}}
    for row in profiler.key_averages():
        own = [each for each in events if re.sub(r"#\d+$", "*", each.name()) == row.key]
        if not own or row.key == "[memory]":
            continue
        figures = {"calls": len(own), "self_cpu_ns": round(row.self_cpu_time_total * 1000)}
        if own[0].is_user_annotation():
            figures["outlasted_ns"] = sum(outlasted_ns(each, events) for each in own)
            groups["annotations"][row.key.rstrip("*")] = figures
        else:
            figures["flops"] = row.flops
            groups["operators"][row.key] = figures
    return groups


def memory(profiler: Any) -> dict[str, int]:
    nodes = list(profiler.profiler.kineto_results.experimental_event_tree())
    for node in nodes:
        nodes.extend(node.children)
    nodes.sort(key=lambda node: int(node.start_time_ns))
    changes = [node.extra_fields for node in nodes if node.name == "[memory]"]
    sizes = [change.alloc_size for change in changes]
    totals = [change.total_allocated for change in changes]
    return {
        "allocations": sum(size > 0 for size in sizes),
        "frees": sum(size < 0 for size in sizes),
        "bytes_allocated": sum(size for size in sizes if size > 0),
        "peak": max(totals),
        "peak_event": totals.index(max(totals)),
        "end": totals[-1],
    }


def scrubbed(text: str) -> str:
    """Edits the text in place, so that the layout and the digits stay as PyTorch wrote them."""
    text = re.sub(r'("host_name": )"[^"]*"', r'\1"host"', text)
    text = re.sub(r'("traceName": )"[^"]*"', r'\1"cpu-trace.json"', text)
    text = re.sub(r'"/[^"]*/', '"', text)
    if f'"{socket.gethostname()}"' in text or str(ROOT) in text or sys.prefix in text:
        raise SystemExit("the trace still names this machine")
    return text


def main(directory: Path) -> None:
    torch.set_num_threads(1)
    model = build_model()
    history: list[Any] = []
    with torch.profiler.profile(
        schedule=lambda step: torch.profiler.ProfilerAction.RECORD,
        profile_memory=True,
        with_stack=True,
        record_shapes=True,
        with_flops=True,
    ) as profiler:
        train(profiler, model, history)

    with tempfile.TemporaryDirectory() as scratch:
        profiler.export_chrome_trace(f"{scratch}/trace.json")
        text = scrubbed(Path(scratch, "trace.json").read_text())
    (directory / "cpu-trace.json.gz").write_bytes(gzip.compress(text.encode(), mtime=0))

    leak = {"line": remember.__code__.co_firstlineno + 1, "bytes": history[0].nbytes}
    truth = {"torch": torch.__version__, "steps": STEPS, "leak": leak, "devices": {}}
    truth.update(time_and_flops(profiler), memory=memory(profiler))
    (directory / "cpu-trace.truth.json").write_text(json.dumps(truth, indent=1) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else ROOT / "testdata")
