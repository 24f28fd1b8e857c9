"""Starts PyTorch's recording when the job starts CUDA, and decides when to dump."""

from __future__ import annotations

import atexit
import json
import os
import platform
import sys
import threading
import time
from typing import Any, NamedTuple

from .counters import Counters
from .files import Files
from .guard import attempt, call_before
from .marks import HOOK_FOLDER, leave_mark
from .signals import Signals
from .tensors import Tensors

FORMAT_VERSION = 1
DUMPED_OOMS = 3
SAFE_OBSERVER_RELEASE = (2, 10)
STEP_WAIT_SECONDS = 60  # The longest that a timed dump waits for the end of a step.
RANK_VARIABLES = ("RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID")


class Settings(NamedTuple):
    """As ../../hook_folder.c writes them."""

    memviz: str
    stacks: str
    max_entries: int
    steps: int  # 0 for no such dumps, as is the next.
    every: float


def attach(torch: Any) -> None:
    """Call it once torch is imported. It does not start CUDA."""
    leave_mark("torch")
    with open(os.path.join(HOOK_FOLDER, "settings.json"), encoding="ascii") as file:
        recorder = Recorder(torch, Settings(**json.load(file)))

    # PyTorch makes these calls when CUDA starts, before the allocation that started it.
    torch.cuda._lazy_call(lambda: attempt("start recording", recorder.start))


class Recorder:
    def __init__(self, torch: Any, settings: Settings) -> None:
        self._torch = torch
        self._settings = settings
        self._pid = 0  # Of the process that records. A forked child has a copy of all this.
        self._is_starting = False
        self._is_finished = False
        self._rank: int | None = None
        self._steps = 0
        self._stepped: set[int] = set()  # The optimizers that have had their turn in this step.
        self._oom_dumps = self._ooms_at_dump = 0
        self._requests_at_oom = -1  # While the last dump is that of an OOM.
        self._due = 0.0

        # Jobs import these by name, so they are replaced before the job can.
        call_before(torch.distributed, "destroy_process_group", "find its rank", self._find_rank)
        for name in ("_cuda_record_memory_history", "_cuda_record_memory_history_legacy"):
            if hasattr(torch._C, name):
                self._ignore_calls_of(name)

    def start(self) -> None:
        torch, settings = self._torch, self._settings
        self._lock = threading.RLock()  # SIGTERM can come in the middle of a dump.
        self._counters = Counters(torch)
        self._tensors = Tensors(torch)
        self._due = time.monotonic() + settings.every

        self._is_starting = True
        try:
            torch.cuda.memory._record_memory_history(
                stacks=settings.stacks, max_entries=settings.max_entries
            )
        finally:
            self._is_starting = False
        self._files = Files()
        self._pid = os.getpid()

        atexit.register(attempt, "write a snapshot", self._finish_at_exit)
        # The forked children of multiprocessing end like this, without atexit.
        call_before(os, "_exit", "write a snapshot", self._finish_at_exit)
        attempt("watch for OOMs", self._watch_ooms)
        attempt("count steps", self._watch_steps)
        attempt("handle signals", Signals, self)

    def dump(self, reason: str) -> None:
        if not self._is_recording():
            return
        with self._lock:
            if self._is_finished or not self._counters.has_used_a_device():
                return
            self._requests_at_oom = -1
            self._find_rank()
            steps = self._steps
            self._files.write(lambda: self._snapshot(reason, steps), reason, self._rank, steps)

    def finish(self, reason: str) -> None:
        """The last dump. That of an OOM serves as it, if the job has done nothing since."""
        if not self._is_recording():
            return
        with self._lock:
            try:
                if self._counters.count_requests() != self._requests_at_oom:
                    self.dump(reason)
            finally:
                self._is_finished = True
                self._files.end()

    def seconds_to_next_dump(self) -> float | None:
        """Dumps are comparable if each follows a step, so the timer waits a while for one."""
        every = self._settings.every
        wait = min(every, STEP_WAIT_SECONDS) if self._steps else 0
        return self._due + wait - time.monotonic() if every else None

    def dump_if_overdue(self) -> None:
        with self._lock:
            seconds = self.seconds_to_next_dump()
            if seconds is not None and seconds <= 0:
                self._dump_by_clock()

    def _is_recording(self) -> bool:
        return self._pid == os.getpid()

    def _ignore_calls_of(self, name: str) -> None:
        """To stop erases the log, and a new size puts its events out of order."""
        original = getattr(self._torch._C, name)

        def record_history(*args: object, **kwargs: object) -> None:
            if not self._is_starting:
                leave_mark("own-recording")
            if not self._is_recording():
                original(*args, **kwargs)

        setattr(self._torch._C, name, record_history)

    def _watch_ooms(self) -> None:
        """In PyTorch 2.3, an observer turns an OOM on any device but the first into another error.

        So before the first release that is known to be right, the dump waits for the exception.
        """
        torch, cuda = self._torch, self._torch.cuda
        release = tuple(map(int, torch.__version__.split(".")[:2]))
        if release >= SAFE_OBSERVER_RELEASE or cuda.device_count() == 1:
            torch._C._cuda_attach_out_of_memory_observer(
                lambda *_: attempt("write a snapshot", self._dump_oom)
            )
        else:
            call_before(cuda.OutOfMemoryError, "__init__", "write a snapshot", self._dump_oom)

    def _watch_steps(self) -> None:
        is_compiling = getattr(self._torch.compiler, "is_compiling", lambda: False)

        def after_step(optimizer: object, *_: object) -> None:
            # Under torch.compile, anything more would break the job's graph.
            if not is_compiling():
                attempt("follow a step", self._note_step, optimizer)

        sys.modules["torch.optim.optimizer"].register_optimizer_step_post_hook(after_step)

    def _note_step(self, optimizer: object) -> None:
        if not self._is_recording():
            return
        is_new_step = not self._stepped or id(optimizer) in self._stepped
        if is_new_step:
            self._stepped.clear()
            self._steps += 1
        self._stepped.add(id(optimizer))
        self._tensors.note_step(optimizer)

        settings = self._settings
        if is_new_step and settings.steps and self._steps % settings.steps == 0:
            self.dump("steps")
        if is_new_step and settings.every:
            with self._lock:
                if time.monotonic() >= self._due:
                    self._dump_by_clock()

    def _dump_by_clock(self) -> None:
        try:
            self.dump("every")
        finally:
            self._due = time.monotonic() + self._settings.every

    def _dump_oom(self, *_: object) -> None:
        if self._oom_dumps >= DUMPED_OOMS or not self._is_recording():
            return

        # Libraries make a new exception of the same kind, to raise it again.
        ooms = self._counters.count_ooms()
        if ooms != self._ooms_at_dump:
            self._oom_dumps += 1
            self._ooms_at_dump = ooms
            self.dump("oom")
            self._requests_at_oom = self._counters.count_requests()

    def _finish_at_exit(self, *_: object) -> None:
        # Python keeps an uncaught exception there, and with it the tensors of its frames.
        self.finish("exception" if hasattr(sys, "last_value") else "exit")

    def _find_rank(self, *_: object) -> None:
        distributed = self._torch.distributed
        if distributed.is_available() and distributed.is_initialized():
            self._rank = distributed.get_rank()
        elif self._rank is None:
            values = (os.environ.get(name, "") for name in RANK_VARIABLES)
            self._rank = next((int(value) for value in values if value.isdecimal()), None)

    def _snapshot(self, reason: str, steps: int) -> dict[str, Any]:
        tensors: dict[int, list[dict[str, Any]]] = {}
        attempt("name its tensors", lambda: tensors.update(self._tensors.describe()))
        snapshot: dict[str, Any] = self._torch.cuda.memory._snapshot()

        # After the snapshot, so that no peak in its log is higher, even if other threads go on.
        devices: list[dict[str, Any]] = []
        attempt("describe its devices", lambda: devices.extend(self._counters.describe_devices()))
        for device in devices:
            device["tensors"] = tensors.get(device["device"], [])

        snapshot["memviz"] = {
            "version": FORMAT_VERSION,
            "reason": reason,
            "steps": steps,
            "versions": self._versions(),
            "devices": devices,
        }
        return snapshot

    def _versions(self) -> dict[str, str]:
        versions = {
            "memviz": self._settings.memviz,
            "torch": self._torch.__version__,
            "python": platform.python_version(),
            "cuda": self._torch.version.cuda,
            "hip": self._torch.version.hip,
        }
        # PyTorch's version is of a class of its own, which a viewer could not load.
        return {key: str(value) for key, value in versions.items() if value}
