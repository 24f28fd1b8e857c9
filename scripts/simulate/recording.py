"""The event log and the true counters of each device."""

from __future__ import annotations

import random
from array import array
from collections import deque
from collections.abc import Callable
from typing import Any

Record = dict[str, Any]
Frames = list[Record]
PoolId = tuple[int, int]

DEFAULT_POOL: PoolId = (0, 0)
HOST = -1
COUNTERS = ("allocated", "active", "requested", "reserved")
START_TIME_US = 1_750_000_000_000_000


def fresh(text: str) -> str:
    """Return an equal string that is a new object, which pickle then writes out again."""
    return text.encode().decode()


class Recorder:
    """What all devices share: the clock and the recording switch."""

    def __init__(self, seed: int = 0, max_entries: int | None = None) -> None:
        self.enabled = False
        self.max_entries = max_entries
        self.time_us = START_TIME_US
        self._random = random.Random(seed)

    def tick(self) -> None:
        """Let the time between two calls pass: mostly short, sometimes long."""
        self.time_us += 2 + int(200 * self._random.random() ** 3)


class Ledger:
    """One device's counters and log. The allocator makes a whole change, then calls `log`."""

    def __init__(self, recorder: Recorder, device: int) -> None:
        self.allocated = self.active = self.requested = self.reserved = 0
        self.events: deque[Record] = deque(maxlen=recorder.max_entries)
        self.recorded = 0  # includes events that the ring has overwritten
        self.observer: Callable[[], None] | None = None  # called just after each event
        self._recorder = recorder
        self._compile_context = "" if device == HOST else "N/A"
        self._ooms: list[Record] = []
        # The four counters before the first event and after each one, recorded or not.
        self._history = array("q", [0] * len(COUNTERS))

    def counters(self) -> tuple[int, int, int, int]:
        return self.allocated, self.active, self.requested, self.reserved

    def log(
        self, action: str, address: int, size: int, stream: int, pool: PoolId, frames: Frames | None
    ) -> None:
        self._history.extend(self.counters())
        if self.observer:
            self.observer()
        if not self._recorder.enabled:
            return
        event: Record = {
            "action": action,
            "device_free" if action == "oom" else "addr": address,
            "size": size,
            "stream": stream,
            "time_us": self._recorder.time_us,
            "compile_context": fresh(self._compile_context),
            "user_metadata": "",
            "pool_id": (pool[0], pool[1]),  # a new tuple for each event, as in real files
        }
        if frames is not None:
            event["frames"] = frames
        self.events.append(event)
        self.recorded += 1

    def note_oom(self, request: int, device_free: int, largest_usable_free: int) -> None:
        """Keep the figures of the `oom` event that was just logged."""
        self._ooms.append(
            {
                "event": self.event_total() - 1,
                "request": request,
                "device_free": device_free,
                "largest_usable_free": largest_usable_free,
                **self._named_counters(),
            }
        )

    def history(self) -> list[Record]:
        """The counters before the first retained event, then after each one."""
        width = len(COUNTERS)
        starts = range(self.events_before_log() * width, len(self._history), width)
        return [dict(zip(COUNTERS, self._history[start : start + width])) for start in starts]

    def event_total(self) -> int:
        """How many events the run has had, recorded or not."""
        return len(self._history) // len(COUNTERS) - 1

    def events_before_log(self) -> int:
        return self.event_total() - len(self.events)

    def truth(self) -> Record:
        """The true figures. Event numbers count from the first retained event."""
        missing = self.events_before_log()
        whole_run = {name: self._history[i :: len(COUNTERS)] for i, name in enumerate(COUNTERS)}
        in_log = {name: values[missing:] for name, values in whole_run.items()}
        peak = {name: max(values) for name, values in in_log.items()}
        return {
            "events": len(self.events),
            "events_before_log": missing,
            "start": {name: values[0] for name, values in in_log.items()},
            "end": self._named_counters(),
            "peak": peak,
            "peak_event": {name: values.index(peak[name]) - 1 for name, values in in_log.items()},
            "run_peak": {name: max(values) for name, values in whole_run.items()},
            "ooms": [
                {**oom, "event": oom["event"] - missing}
                for oom in self._ooms
                if oom["event"] >= missing
            ],
            "run_ooms": len(self._ooms),
        }

    def _named_counters(self) -> Record:
        return {name: getattr(self, name) for name in COUNTERS}
