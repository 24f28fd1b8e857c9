"""Turns a simulated snapshot into what other versions, backends and tools write."""

from __future__ import annotations

import pickle
from collections.abc import Callable

from support import Record

Edit = Callable[[Record], None]
WORKSPACE = {"address": 0x1240_0000_0000, "size": 22 << 20}


def edited(data: bytes, *edits: Edit) -> bytes:
    snapshot = pickle.loads(data)
    for edit in edits:
        edit(snapshot)
    return pickle.dumps(snapshot)


def without_actions(*actions: str) -> Edit:
    def edit(snapshot: Record) -> None:
        for trace in snapshot["device_traces"]:
            trace[:] = [event for event in trace if event["action"] not in actions]

    return edit


def without_event_keys(*keys: str) -> Edit:
    def edit(snapshot: Record) -> None:
        for trace in snapshot["device_traces"]:
            for event in trace:
                for key in keys:
                    event.pop(key, None)

    return edit


def no_annotations(snapshot: Record) -> None:
    snapshot.pop("external_annotations", None)


def no_times(snapshot: Record) -> None:
    no_annotations(snapshot)
    without_event_keys("time_us")(snapshot)


def bare(snapshot: Record) -> None:
    """Only what an NPU or an early PyTorch writes: no settings, times, or pools on events."""
    without_event_keys("time_us", "compile_context", "user_metadata", "pool_id")(snapshot)
    for key in set(snapshot) - {"segments", "device_traces"}:
        del snapshot[key]


def npu_workspace(snapshot: Record) -> None:
    """The workspace ends the segments, and three invented events begin the log."""
    address, size = WORKSPACE["address"], WORKSPACE["size"]
    block = {**WORKSPACE, "requested_size": size, "state": "active_allocated", "frames": []}
    segment = {"device": 0, "address": address, "total_size": size, "stream": 0}
    snapshot["segments"].append({**segment, "segment_type": "large", "blocks": [block]})
    snapshot["device_traces"][0][:0] = [
        {"action": action, "addr": address, "size": size, "stream": 0, "frames": []}
        for action in ("workspace_snapshot", "segment_alloc", "alloc")
    ]


def pytorch_2_0(snapshot: Record) -> None:
    """Stacks move into `history`, where dead allocations linger too. Blocks lose `address`."""
    bare(snapshot)
    dead_frames = [{"filename": "dead.py", "line": 1, "name": "gone"}]
    for segment in snapshot["segments"]:
        for key in ("segment_pool_id", "is_expandable", "frames"):
            del segment[key]
        for block in segment["blocks"]:
            entry = {"addr": block.pop("address"), "frames": block.pop("frames")}
            if block["state"] == "inactive":
                block["history"] = [{**entry, "real_size": 512, "frames": dead_frames}]
            else:
                block["history"] = [{**entry, "real_size": block["requested_size"]}]
