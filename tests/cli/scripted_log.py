"""Writes a snapshot event by event, with each address and block size given by the test."""

from __future__ import annotations

import json
from typing import Any

from support import Record, frame

MIB = 1 << 20
ORDINARY = (0, 0)


def mib(size: float) -> int:
    return int(size * MIB)


class Log:
    """Sizes are in MiB. Like PyTorch 2.10, it names no pool in events unless it is asked to."""

    def __init__(self, conf: str = "", *, names_pools: bool = False, **settings: Any) -> None:
        self.settings = {
            "PYTORCH_CUDA_ALLOC_CONF": conf,
            "graph_capture_record_stream_reuse": False,
            **settings,
        }
        self.names_pools = names_pools
        self.events: list[Record] = []
        self.segments: dict[int, Record] = {}
        self.live: dict[int, Record] = {}
        self.next_address = 1 << 40

    def add(self, action: str, place: Record, function: str, **fields: Any) -> None:
        pool = {"pool_id": place["segment_pool_id"]} if self.names_pools else {}
        frames = [frame("job.py", 1, function)]
        self.events.append(
            {"action": action, "stream": place["stream"], "frames": frames, **pool, **fields}
        )

    def segment(
        self, size: float, stream: int = 0, pool: tuple = ORDINARY, expandable: bool = False
    ) -> int:
        address = self.next_address
        self.next_address += 1 << 36
        self.segments[address] = place = {
            "device": 0,
            "address": address,
            "total_size": mib(size),
            "stream": stream,
            "segment_pool_id": pool,
            "segment_type": "small" if size == 2 else "large",
            "is_expandable": expandable,
        }
        action = "segment_map" if expandable else "segment_alloc"
        self.add(action, place, "make", addr=address, size=mib(size))
        return address

    def segment_of(self, address: int) -> Record:
        return self.segments[address >> 36 << 36]

    def alloc(
        self, address: int, request: float, block: float | None = None, function: str = "make"
    ) -> int:
        self.live[address] = {
            "size": mib(block or request),
            "requested_size": mib(request),
            "state": "active_allocated",
        }
        self.add("alloc", self.segment_of(address), function, addr=address, size=mib(request))
        return address

    def filled(self, size: float, **where: Any) -> int:
        return self.alloc(self.segment(size, **where), size)

    def free(self, address: int, completed_by: str = "drop") -> int:
        fields = {"addr": address, "size": self.live.pop(address)["requested_size"]}
        self.add("free_requested", self.segment_of(address), "drop", **fields)
        self.add("free_completed", self.segment_of(address), completed_by, **fields)
        return address

    def release(self, address: int, function: str) -> None:
        place = self.segments.pop(address)
        self.add("segment_free", place, function, addr=address, size=place["total_size"])

    def oom(self, size: float, device_free: float, stream: int = 0, pool: tuple = ORDINARY) -> None:
        place = {"stream": stream, "segment_pool_id": pool}
        self.add("oom", place, "fail", size=mib(size), device_free=mib(device_free))

    def blocks_of(self, segment: Record) -> list[Record]:
        blocks, cursor = [], segment["address"]
        end = cursor + segment["total_size"]
        for address in [*sorted(a for a in self.live if cursor <= a < end), end]:
            if address > cursor:
                blocks.append({"size": address - cursor, "state": "inactive"})
            if address < end:
                blocks.append(self.live[address])
                cursor = address + self.live[address]["size"]
        return blocks

    def json(self) -> str:
        segments = [{**each, "blocks": self.blocks_of(each)} for each in self.segments.values()]
        return json.dumps(
            {
                "segments": segments,
                "device_traces": [self.events],
                "allocator_settings": self.settings,
            }
        )


def with_holes(conf: str = "", **settings: object) -> Log:
    """What the allocator does for it: 1,000 MiB are free in two pieces, and 800 are wanted."""
    log = Log(conf, **settings)
    start = log.free(log.filled(2000))
    pieces = [log.alloc(start + index * 500 * MIB, 500) for index in range(4)]
    log.free(pieces[0])
    log.free(pieces[2])
    log.oom(800, 100)
    return log
