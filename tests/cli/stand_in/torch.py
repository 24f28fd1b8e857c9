"""As much of PyTorch as the hook of `memviz record` calls, with one device of 1 GiB.

Each tensor has a segment to itself. scripts/gpu-mock/check_recorder.py tests with real PyTorch.
"""

import collections
import os
import sys
import time
import traceback
from types import SimpleNamespace

MIB = 1 << 20
TOTAL, CONTEXT = 1024 * MIB, 100 * MIB
COUNTERS = ("allocated", "active", "requested", "reserved")


class TorchVersion(str):
    """As PyTorch's, it must stay out of a pickle."""


class OutOfMemoryError(RuntimeError):
    pass


def _frames():
    stack = reversed(traceback.extract_stack())
    ours = (frame for frame in stack if frame.filename != __file__)
    return [{"filename": f.filename, "line": f.lineno, "name": f.name} for f in ours]


class Device:
    def __init__(self):
        self.pid = None  # Of the process that started CUDA.
        self.queued, self.observers = [], []
        self.blocks = {}
        self.log = self.history = None
        self.peak = self.requests = self.ooms = 0
        self.fraction = 1.0

    def start(self):
        if self.pid is None:
            self.pid = os.getpid()
            for call in self.queued:
                call()
        assert self.pid == os.getpid(), "CUDA was used in a forked child"

    def used(self):
        return sum(block["size"] for block in self.blocks.values())

    def free_bytes(self):
        return TOTAL - CONTEXT - self.used()

    def note(self, *actions, **fields):
        for action in actions if self.log is not None else ():
            common = {"stream": 0, "time_us": time.time_ns() // 1000, "frames": _frames()}
            self.log.append({"action": action, **fields, **common})

    def allocate(self, size):
        self.start()
        if size > self.free_bytes() or self.used() + size > self.fraction * TOTAL:
            self.ooms += 1
            self.note("oom", size=size, device_free=self.free_bytes())
            for observer in self.observers:
                observer(0, size, TOTAL, self.free_bytes())
            raise OutOfMemoryError("CUDA out of memory")

        self.requests += 1
        address = self.requests * TOTAL
        frames = [] if self.log is None else _frames()
        self.blocks[address] = {"size": size, "requested_size": size, "frames": frames}
        self.peak = max(self.peak, self.used())
        self.note("segment_alloc", "alloc", addr=address, size=size)
        return address

    def free(self, address):
        size = self.blocks.pop(address)["size"]
        self.note("free_requested", "free_completed", "segment_free", addr=address, size=size)

    def record(self, enabled, stacks, max_entries):
        self.history = stacks, max_entries
        self.log = collections.deque(self.log or (), max_entries) if enabled else None

    def snapshot(self):
        self.start()
        segments = [
            {
                "device": 0,
                "address": address,
                "total_size": block["size"],
                "stream": 0,
                "segment_type": "large",
                "blocks": [{**block, "state": "active_allocated"}],
            }
            for address, block in list(self.blocks.items())
        ]
        return {"segments": segments, "device_traces": [list(self.log or ())]}

    def stats(self, index):
        stats = {"allocation.all.allocated": self.requests}
        for name in COUNTERS:
            stats[f"{name}_bytes.all.current"] = self.used()
            stats[f"{name}_bytes.all.peak"] = self.peak
        stats.update(num_ooms=self.ooms, num_alloc_retries=self.ooms)
        return stats if index == 0 else dict.fromkeys(stats, 0)

    def nested_stats(self, _):
        peaks = {f"{name}_bytes": {"all": {"peak": self.peak}} for name in COUNTERS}
        return {**peaks, "num_ooms": self.ooms, "num_alloc_retries": self.ooms}

    def ask_driver(self, index):
        assert index == 0, "this would create a context on an unused device"
        return self.free_bytes(), TOTAL


device = Device()


class Tensor:
    is_leaf = True
    address = grad = None

    def __init__(self, mib):
        self.size = mib * MIB
        self.address = device.allocate(self.size)

    def __del__(self, is_finalizing=sys.is_finalizing):
        if self.address and not is_finalizing():
            device.free(self.address)

    def untyped_storage(self):
        place = SimpleNamespace(type="cuda", index=0)
        return SimpleNamespace(
            device=place, nbytes=lambda: self.size, data_ptr=lambda: self.address
        )


class Module:
    def __init__(self, mib):
        self.weight = Tensor(mib)
        self._parameters, self._buffers = {"weight": self.weight, "bias": None}, {}


class Optimizer:
    hooks = []

    def __init__(self, *parameters):
        self.param_groups, self.state = [{"params": parameters}], {}

    def step(self):
        for each in self.param_groups[0]["params"]:
            if each not in self.state:
                self.state[each] = {"step": 1, "average": Tensor(2 * each.size // MIB)}
        for hook in self.hooks:
            hook(self, (), {})


def _record_memory_history(enabled="all", stacks="all", max_entries=sys.maxsize):
    _C._cuda_record_memory_history(enabled, stacks, max_entries)


def _set_fraction(fraction):
    device.start()
    _C._cuda_setMemoryFraction(fraction, 0)


__version__ = TorchVersion(os.environ.get("STAND_IN_VERSION", "2.10.0a0+stand.in"))
version = SimpleNamespace(cuda="12.0", hip=None)
nn, optim = SimpleNamespace(Module=Module), SimpleNamespace(Optimizer=Optimizer)
compiler = SimpleNamespace(is_compiling=lambda: False)
sys.modules["torch.optim.optimizer"] = SimpleNamespace(
    register_optimizer_step_post_hook=Optimizer.hooks.append
)
distributed = SimpleNamespace(
    rank=None,
    is_available=lambda: True,
    is_initialized=lambda: distributed.rank is not None,
    get_rank=lambda: distributed.rank,
    destroy_process_group=lambda: setattr(distributed, "rank", None),
)
_C = SimpleNamespace(
    _cuda_record_memory_history=device.record,
    _cuda_attach_out_of_memory_observer=device.observers.append,
    _cuda_resetPeakMemoryStats=lambda _: setattr(device, "peak", device.used()),
    _cuda_resetAccumulatedMemoryStats=lambda _: setattr(device, "ooms", 0),
    _cuda_setMemoryFraction=lambda fraction, _: setattr(device, "fraction", fraction),
)
cuda = SimpleNamespace(
    _lazy_call=lambda call: call() if device.pid else device.queued.append(call),
    OutOfMemoryError=OutOfMemoryError,
    init=device.start,
    is_initialized=lambda: device.pid is not None,
    device_count=lambda: 2,
    get_device_properties=lambda _: SimpleNamespace(name="Stand-in", total_memory=TOTAL),
    mem_get_info=device.ask_driver,
    memory_stats=device.stats,
    memory_stats_as_nested_dict=device.nested_stats,
    reset_peak_memory_stats=lambda: _C._cuda_resetPeakMemoryStats(0),
    reset_accumulated_memory_stats=lambda: _C._cuda_resetAccumulatedMemoryStats(0),
    set_per_process_memory_fraction=_set_fraction,
    memory=SimpleNamespace(
        _record_memory_history=_record_memory_history, _snapshot=device.snapshot
    ),
)
