"""The figures of each device that a snapshot lacks."""

from __future__ import annotations

import contextlib
from collections import Counter, defaultdict
from typing import Any

from .guard import call_before

PEAKS = ("allocated", "active", "requested", "reserved")
COUNTS = {"ooms": "num_ooms", "retries": "num_alloc_retries"}


class Counters:
    """Keeps what the job resets, and what older releases of PyTorch cannot be asked for."""

    def __init__(self, torch: Any) -> None:
        self._torch = torch
        self._earlier: defaultdict[int, Counter[str]] = defaultdict(Counter)
        self._fractions: dict[int, float] = {}

        # Every public way to each of these leads through torch._C.
        for name, action in (
            ("_cuda_resetPeakMemoryStats", self._keep_peaks),
            ("_accelerator_resetPeakStats", self._keep_peaks),
            ("_cuda_resetAccumulatedMemoryStats", self._keep_counts),
            ("_accelerator_resetAccumulatedStats", self._keep_counts),
        ):
            call_before(torch._C, name, "keep the allocator's counters", action)
        call_before(torch._C, "_cuda_setMemoryFraction", "keep the fraction", self._keep_fraction)

    def count_requests(self) -> int:
        """It stays the same for as long as the job asks for no memory."""
        return sum(
            stats["allocation.all.allocated"] + stats["num_ooms"]
            for stats in map(self._stats, self._devices())
        )

    def count_ooms(self) -> int:
        return sum(self._lifetime(each, self._stats(each))["ooms"] for each in self._devices())

    def has_used_a_device(self) -> bool:
        """A launcher may start CUDA only to ask about the devices."""
        return any(map(self._is_used, self._devices()))

    def describe_devices(self) -> list[dict[str, Any]]:
        """Only those in use: to ask the driver about another would create a context on it."""
        return [self._describe(device) for device in filter(self._is_used, self._devices())]

    def _is_used(self, device: int) -> bool:
        lifetime = self._lifetime(device, self._stats(device))
        return bool(lifetime["reserved"] or lifetime["ooms"])

    def _describe(self, device: int) -> dict[str, Any]:
        stats = self._stats(device)
        figures = {"memory_stats": stats, "lifetime": self._lifetime(device, stats)}
        return {"device": device, **self._ask_driver(device), **figures}

    def _devices(self) -> range:
        return range(self._torch.cuda.device_count())

    def _stats(self, device: int) -> dict[str, int]:
        return dict(self._torch.cuda.memory_stats(device))

    def _lifetime(self, device: int, stats: dict[str, int]) -> dict[str, int]:
        earlier = self._earlier[device]
        peaks = {key: max(earlier[key], stats[f"{key}_bytes.all.peak"]) for key in PEAKS}
        return {**peaks, **{key: earlier[key] + stats[name] for key, name in COUNTS.items()}}

    def _ask_driver(self, device: int) -> dict[str, Any]:
        cuda = self._torch.cuda
        answers: dict[str, Any] = {}
        fraction = self._fractions.get(device, 1.0)

        # After a kernel's fault, the driver answers nothing. The snapshot is still good.
        with contextlib.suppress(RuntimeError):
            properties = cuda.get_device_properties(device)
            answers.update(name=str(properties.name), total_memory=properties.total_memory)
            answers["driver_free"] = cuda.mem_get_info(device)[0]
            if device not in self._fractions and hasattr(cuda, "get_per_process_memory_fraction"):
                fraction = cuda.get_per_process_memory_fraction(device)
        if fraction < 1:
            answers["memory_fraction"] = fraction
        return answers

    def _keep_peaks(self, device: int) -> None:
        # Jobs reset at every step, and the flat form takes several times as long to make.
        stats = self._nested_stats(device)
        earlier = self._earlier[device]
        for key in PEAKS if stats else ():
            earlier[key] = max(earlier[key], stats[f"{key}_bytes"]["all"]["peak"])

    def _keep_counts(self, device: int) -> None:
        stats = self._nested_stats(device)
        for key, name in COUNTS.items():
            self._earlier[device][key] += stats.get(name, 0)

    def _nested_stats(self, device: int) -> Any:
        """Empty for a device that does not exist, which is for the job's own call to report."""
        is_known = device in self._devices()
        return self._torch.cuda.memory_stats_as_nested_dict(device) if is_known else {}

    def _keep_fraction(self, fraction: float, device: int) -> None:
        self._fractions[device] = float(fraction)
