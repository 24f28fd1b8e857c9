"""The fuzzer's first inputs, cut down from testdata/. Run it to write them into a directory."""

from __future__ import annotations

import gzip
import json
import pickle
import re
import subprocess
import sys
import tracemalloc
from collections import Counter
from pathlib import Path

import logs
import traces
from saved import torch_legacy, torch_zip
from support import MEMVIZ, TESTDATA, Record
from writers import json_text, libtorch_pickle, msgpack, plot_page, windows_json

SNAPSHOTS = (
    "training.pickle",
    "recordings/d_adamw_all_stacks.pickle.gz",
    "two-devices.json.gz",
    "recordings/b_full_leak_expandable.pickle.gz",
    "recordings/e_leak_cache.pickle.gz",  # even cut down, it has the steps that --no-leaks needs
)
ALLOCATOR_SETTINGS = (
    "expandable_segments:True,garbage_collection_threshold:0.6,per_process_memory_fraction:0.9",
    "max_split_size_mb:64, max_non_split_rounding_mb:32,large_segment_size_mb:24",
    "roundup_power2_divisions:[256:1,512:2,>:4],backend:native",
)
SOURCES = TESTDATA.parent / "src"


def memviz(*arguments: object, stdin: bytes = b"") -> bytes:
    command = [MEMVIZ, *map(str, arguments)]
    return subprocess.run(command, input=stdin, capture_output=True, check=True).stdout


def with_short_stacks(value, known: dict[str, object]):
    """Equal frames and stacks are one object, as in a real pickle."""
    if isinstance(value, list):
        return [with_short_stacks(item, known) for item in value]
    if not isinstance(value, dict):
        return sys.intern(value) if isinstance(value, str) else value

    record = {sys.intern(key): with_short_stacks(item, known) for key, item in value.items()}
    if "frames" in record:
        frames = [f for f in record["frames"] if len(f["name"]) < 60]
        record["frames"] = [known.setdefault(repr(f), f) for f in frames[:1] + frames[-2:]]
    return record


def cut_down(snapshot: Record) -> Record:
    """Keeps one segment, with the last of its own events, so that the log still replays."""
    log = snapshot["device_traces"][0]
    uses = Counter(event.get("addr") for event in log[-200:])
    segment = min(
        snapshot["segments"],
        key=lambda each: (len(each["blocks"]) > 8, -uses[each["address"]], len(each["blocks"])),
    )
    inside = range(segment["address"], segment["address"] + segment["total_size"])
    events = [event for event in log if event.get("addr", inside[0]) in inside][-24:]
    smaller = {
        **snapshot,
        "segments": [{**segment, "blocks": segment["blocks"][:8]}],
        "device_traces": [events],
    }
    for key in ("external_annotations", "host_segments", "host_traces"):
        smaller[key] = snapshot.get(key, [])[-4:]
    return with_short_stacks(smaller, {})


def small_snapshots() -> list[Record]:
    return [cut_down(json.loads(memviz("convert", TESTDATA / name))) for name in SNAPSHOTS]


def small_recorded(name: str) -> bytes:
    snapshot = cut_down(json.loads(memviz("convert", TESTDATA / "recorded" / f"{name}.pickle.gz")))
    events = snapshot["device_traces"][0]
    addresses = sorted({event["addr"] for event in events if "addr" in event})
    lists = {"parameters": addresses[:1], "gradients": addresses[:2], "optimizer_state": addresses}
    snapshot["memviz"]["devices"][0].update(
        memory_stats={}, tensors=[lists, {**lists, "time_us": events[len(events) // 2]["time_us"]}]
    )
    return pickle.dumps(snapshot, 4)


def small_traces() -> list[bytes]:
    """A few events of each kind; and the same on a GPU, with a kernel for each operator."""
    trace = json.loads(gzip.decompress((TESTDATA / "cpu-trace.json.gz").read_bytes()))
    seen: Counter[object] = Counter()
    events = []
    for event in sorted(trace["traceEvents"], key=lambda each: each["ts"]):
        is_counted = re.search(r"mm$|conv2d|ProfilerStep", event["name"])
        kind = event["name"][:12] if is_counted else event.get("cat")
        seen[kind] += 1
        if seen[kind] <= (1 if is_counted else 6 if event["name"] == "[memory]" else 2):
            events.append(event)

    on_gpu = json.loads(json.dumps(events).replace('"Device Type": 0', '"Device Type": 1'))
    for number, event in enumerate(e for e in events if e.get("cat") == "cpu_op"):
        link = {"correlation": number, "device": 0, **event["args"]} if number % 2 else {}
        on_gpu.append({**event, "cat": "kernel", "args": {"correlation": number, **link}})
        on_gpu.append({**event, "cat": "cuda_runtime", "args": {"correlation": number}})
    return [json_text({**trace, "traceEvents": each}) for each in (events, on_gpu)]


def with_named_lines(snapshot: Record) -> Record:
    """Gives each stack a frame of compiled code, and forward lines."""
    lines = [f'  File "net.py", line {line}, in forward\n    y = f(x)\n' for line in (3, 9)]
    graph = {"filename": "fx_generated_a.py", "name": "f", "fx_original_trace": "".join(lines)}
    engine = {"filename": "torch/autograd/graph.py", "name": "_engine_run_backward"}
    result: Record = pickle.loads(pickle.dumps(snapshot))
    for record in (*result["segments"][0]["blocks"], *result["device_traces"][0]):
        record.update(frames=[graph, engine, *record.get("frames", [])], forward_frames=lines)
    return result


def trace_with_flows() -> bytes:
    """A forward and a backward operator, under a path with a bare backslash."""
    flow = {"cat": "fwdbwd", "id": 1, "pid": traces.PID, "tid": traces.TID}
    text = traces.trace(
        traces.python("pkg\\train.py(3): run", 0, 90),
        traces.operator("aten::mm", 1, 9, dims=[[2, 2], [2, 2]]),
        traces.operator("aten::mm", 2, 8, dims=[[2, 2], [2, 2]]),
        traces.operator("autograd::engine::evaluate_function: MmBackward0", 20, 40),
        traces.operator("MmBackward0", 21, 39),
        traces.memory(30, 512, 4096, 512, 1024),
        {**flow, "ph": "s", "ts": 1},
        {**flow, "ph": "f", "ts": 21},
    )
    return text.replace("\\\\", "\\").encode()


def tracemalloc_dump() -> bytes:
    frames = (("train.py", 7), ("data.py", 12))
    return pickle.dumps(tracemalloc.Snapshot([(0, 64, frames, 2), (0, 9, frames[1:], 1)], 2))


def text_logs() -> list[bytes]:
    """Each wording, and each way in which a log holds one."""
    failure = logs.traceback(logs.modern(processes=logs.SHARED, pools="1.00 GiB"))
    texts = [
        logs.prefixed("[rank1]: ", failure) + logs.summary(1, failure),
        json.dumps({"message": logs.colored(failure)}) + "\n",
        logs.prefixed("3: ", logs.traceback(logs.malloc_async())),
        "\n".join(logs.OTHER_WORDINGS),
    ]
    return [*(text.encode() for text in texts), failure.encode("utf-16")]


def command_lines() -> list[bytes]:
    """Each option of each command, with a value of the kind that the help names."""
    samples = {"SIZE": "1.5MiB", "TIME": "2ms", "REGEX": "tr[a-z]+n", "LIMIT": "2%", "N%": "5%"}
    lines = []
    for command in re.findall(r"^  ([a-z]+)  ", memviz("--help").decode(), re.MULTILINE):
        options = re.findall(r"^  (?:-\w, )?(--\S+) ?(\S*)", memviz(command, "-h").decode(), re.M)
        files = "a\nb\n" if command in ("diff", "compare") else "a\n"
        for name, value in options:
            value = samples.get(value, re.sub(r"[A-Z].*", "40", value.split("|")[-1]))
            lines.append(f"{command}\n{files}{name}\n{value}".encode())
    return lines


def make_seeds() -> dict[str, list[bytes]]:
    snapshots = small_snapshots()
    pickles = [pickle.dumps(each, protocol) for each, protocol in zip(snapshots, (4, 2, 5, 0, 3))]
    folded = memviz("folded", stdin=pickles[0])
    rules = {"omit_functions": ["main"], "omit_filenames": ["nn"], "categories": {"inputs": ["a"]}}
    named = with_named_lines(snapshots[0])
    from_libtorch = libtorch_pickle(snapshots[1])
    long_memos = [pickle.dumps({"a": [*map(str, range(300))], **each}, 2) for each in snapshots[:2]]
    return {
        "pickle": [*pickles, from_libtorch, tracemalloc_dump(), torch_legacy(named)],
        "shortcuts": [
            *(pickle.dumps(each, 4) for each in (*snapshots, named)),
            *long_memos,
            from_libtorch,
        ],
        "zip": [torch_zip(pickles[1]), torch_zip(pickles[0], streamed=False)],
        "recorded": [*map(small_recorded, ("training", "oom_fraction"))],
        "allocator": [*map(str.encode, ALLOCATOR_SETTINGS)],
        "json": [*map(json_text, [*snapshots, named]), windows_json(snapshots[0]["segments"])],
        "msgpack": [*map(msgpack, [*snapshots, named]), msgpack(snapshots[0], wide=True)],
        "html": [*map(plot_page, pickles)],
        "trace": [*small_traces(), trace_with_flows()],
        "folded": [folded, re.sub(rb"\n", b" 1.5\r\n", folded)],
        "log": text_logs(),
        "settings": [
            json_text(rules),
            (TESTDATA / "budget-v1.json").read_bytes().replace(b'leaks": true', b'leaks": false'),
            memviz("stats", "--format", "json", stdin=pickles[0]),
        ],
        "options": command_lines(),
    }


def dictionary() -> str:
    """The words that the readers look for."""
    sources = [
        *SOURCES.glob("read/**/*.[ch]"),
        *SOURCES.glob("model/*.[ch]"),
        SOURCES / "allocator" / "settings.c",
    ]
    text = "".join(path.read_text("utf-8") for path in sources)
    return "".join(f"{word}\n" for word in sorted(set(re.findall(r'"[\w:#\[\] ]{2,32}"', text))))


def write_corpus(directory: Path) -> None:
    seeds = make_seeds()
    for target, inputs in seeds.items():
        (directory / target).mkdir(parents=True, exist_ok=True)
        for number, content in enumerate(inputs):
            (directory / target / f"seed-{number}").write_bytes(content)
    (directory / "seed").write_bytes(seeds["pickle"][0])
    (directory / "words").write_text(dictionary())


if __name__ == "__main__":
    write_corpus(Path(sys.argv[1]))
