"""Turn allocators into the snapshot that PyTorch would dump, and into the true figures."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby

from .allocator import DeviceAllocator
from .blocks import ALLOCATED, INACTIVE, UNMAPPED, Block
from .recording import Frames, Record
from .sizes import MIB, Settings


def build_snapshot(devices: Sequence[DeviceAllocator], host: DeviceAllocator | None) -> Record:
    no_frames: Frames = []  # real files share one list among all that have no stack
    return {
        "segments": [s for device in devices for s in segment_records(device, no_frames)],
        "device_traces": [list(device.ledger.events) for device in devices],
        "allocator_settings": _settings_record(devices[0].settings),
        "external_annotations": [],
        "host_segments": segment_records(host, no_frames) if host else [],
        "host_traces": list(host.ledger.events) if host else [],
    }


def build_truth(allocators: Sequence[DeviceAllocator]) -> Record:
    return {
        "devices": {
            str(allocator.device): {
                "segments": len(mapped_runs(allocator)),
                **allocator.ledger.truth(),
            }
            for allocator in allocators
        }
    }


def segment_records(allocator: DeviceAllocator, no_frames: Frames) -> list[Record]:
    return [_segment_record(allocator, run, no_frames) for run in mapped_runs(allocator)]


def mapped_runs(allocator: DeviceAllocator) -> list[list[Block]]:
    """An ordinary segment is one run; an expandable one has a run between each pair of holes."""
    return [
        list(run)
        for _, segment in sorted(allocator.segments.items())
        for is_hole, run in groupby(segment.blocks(), lambda block: block.state == UNMAPPED)
        if not is_hole
    ]


def _segment_record(allocator: DeviceAllocator, blocks: list[Block], no_frames: Frames) -> Record:
    segment = blocks[0].segment
    arena = segment.arena
    active = [block for block in blocks if block.state != INACTIVE]
    return {
        "device": allocator.device,
        "address": blocks[0].address,
        "total_size": sum(block.size for block in blocks),
        "allocated_size": sum(block.size for block in active if block.state == ALLOCATED),
        "active_size": sum(block.size for block in active),
        "requested_size": sum(block.requested for block in active),
        "stream": arena.stream,
        "segment_type": "small" if arena.small else "large",
        "segment_pool_id": (arena.pool[0], arena.pool[1]),
        "is_expandable": allocator.settings.expandable,
        "frames": no_frames if segment.frames is None else segment.frames,
        "blocks": [_block_record(block, no_frames) for block in blocks],
    }


def _block_record(block: Block, no_frames: Frames) -> Record:
    return {
        "address": block.address,
        "size": block.size,
        "requested_size": block.requested,
        "state": block.state,
        "frames": no_frames if block.frames is None else block.frames,
    }


def _settings_record(settings: Settings) -> Record:
    return {
        "PYTORCH_CUDA_ALLOC_CONF": _settings_string(settings),
        "max_split_size": settings.max_split_size or -1,
        "garbage_collection_threshold": 0.0,
        "expandable_segments": settings.expandable,
        "pinned_num_register_threads": 1,
        "release_lock_on_cudamalloc": False,
        "pinned_use_cuda_host_register": False,
        "graph_capture_record_stream_reuse": False,
        "roundup_power2_divisions": {str(1 << i): settings.roundup_divisions for i in range(16)},
    }


def _settings_string(settings: Settings) -> str:
    options = []
    if settings.expandable:
        options.append("expandable_segments:True")
    if settings.max_split_size:
        options.append(f"max_split_size_mb:{settings.max_split_size // MIB}")
    if settings.roundup_divisions:
        options.append(f"roundup_power2_divisions:{settings.roundup_divisions}")
    return ",".join(options)
