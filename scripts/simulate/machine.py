"""What every workload runs on: the allocators of one process, and their recorder."""

from __future__ import annotations

from abc import ABC, abstractmethod

from .allocator import DeviceAllocator, HostAllocator
from .recording import Record, Recorder
from .sizes import Settings
from .snapshot import build_snapshot, build_truth


class Machine(ABC):
    def __init__(self, recorder: Recorder, settings: Settings, devices: int, host: bool) -> None:
        self.recorder = recorder
        self.host = HostAllocator(recorder) if host else None
        self.devices = [DeviceAllocator(recorder, device, settings) for device in range(devices)]
        self.allocators = [*self.devices, self.host] if self.host else self.devices

    @abstractmethod
    def run(self) -> None:
        """Work until the moment of the dump. Equal machines do exactly the same."""

    def snapshot(self) -> Record:
        return build_snapshot(self.devices, self.host)

    def truth(self) -> Record:
        return build_truth(self.allocators)
