"""A job: a workload, the device and settings that it runs under, and what is known of it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

MIB = 1 << 20
CONTEXT_MIB = 416  # of each device, in use from the start

Record = dict[str, Any]


@dataclass(frozen=True)
class Job:
    name: str
    workload: Callable[..., None]  # takes a Recorder and `arguments`
    arguments: Record = field(default_factory=dict)  # with `window_step`, the log is wrapped
    config: str = ""  # PYTORCH_CUDA_ALLOC_CONF
    mib: int = 81920
    devices: int = 1
    addresses: str = "down"
    history: Record = field(default_factory=dict)  # for _record_memory_history()
    dump_in_observer: bool = False

    since: tuple[int, int] = (0, 0)  # the first release of PyTorch to run it on
    is_usual: bool = True  # if not, it is left out unless a pattern picks it
    seconds: int = 200  # ends a hang

    # What the workload was written to show. None claims nothing.
    leak: bool | None = None
    verdict: str | None = None
    twin: str | None = None  # the same job under expandable segments
    family: str | None = None  # the same workload under other settings

    def environment(self) -> dict[str, str]:
        return {
            "MOCK_CUDA_MIB": str(self.mib),
            "MOCK_CUDA_CONTEXT_MIB": str(CONTEXT_MIB),
            "MOCK_CUDA_DEVICES": str(self.devices),
            "MOCK_CUDA_ADDRESSES": self.addresses,
            **({"PYTORCH_CUDA_ALLOC_CONF": self.config} if self.config else {}),
        }

    def truth(self) -> Record:
        """The part of the truth file that is known before the run."""
        claims = {key: getattr(self, key) for key in ("leak", "verdict", "twin", "family")}
        return {
            "name": self.name,
            "workload": self.workload.__name__,
            "arguments": {
                key: getattr(value, "__name__", value) for key, value in self.arguments.items()
            },
            "config": self.config,
            "capacity": self.mib * MIB,
            "context": CONTEXT_MIB * MIB,
            "devices": self.devices,
            "addresses": self.addresses,
            **{key: claim for key, claim in claims.items() if claim is not None},
        }
