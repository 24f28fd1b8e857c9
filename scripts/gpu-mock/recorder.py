"""Records a snapshot, and beside it what PyTorch itself counted."""

from __future__ import annotations

import gzip
import json
import os
import pickle
from collections.abc import Iterable
from pathlib import Path

import torch

from job import Job, Record

COUNTERS = ("allocated", "active", "requested", "reserved")
# Each of these counts one kind of event.
EVENT_COUNTS = (
    "allocation.all.allocated",
    "allocation.all.freed",
    "active.all.freed",
    "num_device_alloc",
    "num_device_free",
    "num_ooms",
)

Tensors = dict[str, Iterable[torch.Tensor]]


def stats_of(device: int) -> Record:
    stats = torch.cuda.memory_stats(device)
    return {key: value for key, value in stats.items() if "_pool." not in key}


def counters_in(stats: Record) -> Record:
    return {key: stats[f"{key}_bytes.all.current"] for key in COUNTERS}


def events_in(stats: Record) -> int:
    """How many events the allocator has had to log, not counting those of taking a snapshot."""
    return sum(int(stats[key]) for key in EVENT_COUNTS)


def tensors_of(
    model: torch.nn.Module, optimizer: torch.optim.Optimizer, *inputs: torch.Tensor
) -> Tensors:
    states = [value for state in optimizer.state.values() for value in state.values()]
    return {
        "parameters": list(model.parameters()),
        "buffers": list(model.buffers()),
        "gradients": [each.grad for each in model.parameters() if each.grad is not None],
        "optimizer_state": [value for value in states if torch.is_tensor(value)],
        "inputs": inputs,
    }


def block_sizes() -> dict[int, int]:
    sizes = {}
    for segment in torch.cuda.memory_snapshot():
        address = segment["address"]
        for block in segment["blocks"]:
            sizes[address] = block["size"]
            address += block["size"]
    return sizes


def weigh(kinds: Tensors, device: int) -> Record:
    """Each kind of tensor's own bytes, and those of the blocks that it sits in."""
    blocks, weights = block_sizes(), {}
    for kind, tensors in kinds.items():
        shards = (getattr(tensor, "_local_tensor", tensor) for tensor in tensors)  # for FSDP
        here = torch.device("cuda", device)
        storages = (shard.untyped_storage() for shard in shards if shard.device == here)
        sizes = {each.data_ptr(): each.nbytes() for each in storages if each.nbytes()}
        weights[kind] = {
            "bytes": sum(sizes.values()),
            "block_bytes": sum(blocks[address] for address in sizes),
        }
    return weights


class Recorder:
    """A workload calls start(), mark() where it likes, and save() while its tensors are live."""

    def __init__(self, job: Job, directory: Path) -> None:
        """Sets the device up, so the process must not have used CUDA yet."""
        self.job = job
        self.truth = {**job.truth(), "torch": torch.__version__, "marks": [], "ooms": []}
        self._directory = directory
        self._devices = range(job.devices)
        self._is_saved = False

        os.environ.update(job.environment())
        torch.backends.cudnn.enabled = False
        torch.cuda.init()
        for device in reversed(self._devices):
            torch.cuda.set_device(device)
        torch._C._cuda_attach_out_of_memory_observer(self._on_oom)
        if job.config:
            self._apply_config()

    def path(self, extension: str) -> Path:
        return self._directory / f"{self.job.name}.{extension}"

    def start(self) -> None:
        self.truth["recording"] = {"stacks": "python", **self.job.history}
        torch.cuda.memory._record_memory_history(**self.truth["recording"])
        self.begin_window()

    def begin_window(self) -> None:
        """Peaks count from here: where the log starts, or where a wrapped one will."""
        for device in self._devices:
            torch.cuda.reset_peak_memory_stats(device)
        self.truth["start"] = [stats_of(device) for device in self._devices]

    def mark(self, name: str, tensors: Tensors | None = None) -> None:
        for device in self._devices:
            stats = stats_of(device)
            mark = {"name": name, "device": device, "ordinal": events_in(stats)}
            mark.update(counters_in(stats))
            if tensors:
                mark["tensors"] = weigh(tensors, device)
            self.truth["marks"].append(mark)

    def save(self) -> None:
        """Only the first call counts."""
        if not self._is_saved:
            self._is_saved = True
            self.truth["end"] = [stats_of(device) for device in self._devices]
            torch.cuda.memory._dump_snapshot(str(self.path("pickle")))

    def finish(self) -> None:
        """Packs the snapshot. The truth file comes last, so it shows that the job succeeded."""
        data = self.path("pickle").read_bytes()
        self.path("pickle.gz").write_bytes(gzip.compress(data, 6, mtime=0))
        self.path("pickle").unlink()

        logs = pickle.loads(data)["device_traces"]
        self.truth["window_is_log"] = []
        for device in self._devices:
            self._locate_marks(device, logs[device] if device < len(logs) else [])
        self.path("truth.json").write_text(json.dumps(self.truth, indent=1) + "\n")

    def _apply_config(self) -> None:
        """Some releases read the variable at the import, which came before the fork."""
        settings = torch.cuda.memory._snapshot().get("allocator_settings", {})
        if settings.get("PYTORCH_CUDA_ALLOC_CONF") != self.job.config:
            torch.cuda.memory._set_allocator_settings(self.job.config)

    def _on_oom(self, device: int, segment: int, limit: int, device_free: int) -> None:
        oom = {"device": device, "segment": segment, "limit": limit, "device_free": device_free}
        self.truth["ooms"].append({**oom, **counters_in(stats_of(device))})
        if self.job.dump_in_observer:
            self.save()

    def _locate_marks(self, device: int, log: list[Record]) -> None:
        """Gives each mark the number of the last event before it, if the log has that."""
        counted = [number for number, event in enumerate(log) if event["action"] != "snapshot"]
        missed = events_in(self.truth["end"][device]) - len(counted)
        self.truth["window_is_log"].append(missed == events_in(self.truth["start"][device]))
        for mark in self.truth["marks"]:
            if mark["device"] == device:
                position = mark["ordinal"] - missed
                mark["event"] = counted[position - 1] if position > 0 else None
