"""A model of the CUDA caching allocator, and of the pinned host allocator."""

from __future__ import annotations

from . import sizes
from .blocks import ALLOCATED, INACTIVE, PENDING, UNMAPPED, Arena, Block, Segment
from .recording import DEFAULT_POOL, HOST, Frames, Ledger, PoolId, Recorder
from .sizes import Settings

FIRST_ADDRESS = 0x7A00_0000_0000
ADDRESSES_PER_DEVICE = 1 << 42


class OutOfMemoryError(Exception):
    """A request failed even after the cache was emptied."""


class DeviceAllocator:
    """One device. `frames` is always the calling stack, or None while nothing is recorded."""

    def __init__(self, recorder: Recorder, device: int, settings: Settings) -> None:
        self.device = device
        self.settings = settings
        self.ledger = Ledger(recorder, device)
        self.segments: dict[int, Segment] = {}
        self.foreign = 0  # bytes of the device that another process holds
        self.limit: int | None = None  # as set by `set_per_process_memory_fraction`
        self._recorder = recorder
        self._arenas: dict[tuple[PoolId, int, bool], Arena] = {}
        self._pending: list[Block] = []
        self._next_address = FIRST_ADDRESS + device * ADDRESSES_PER_DEVICE
        self._returned_addresses: dict[int, list[int]] = {}

    def malloc(
        self,
        request: int,
        frames: Frames | None,
        stream: int = 0,
        pool: PoolId = DEFAULT_POOL,
    ) -> Block:
        self._recorder.tick()
        self._finish_pending(frames, self._recorder.time_us)
        rounded = self.settings.rounded(request)
        arena = self._arena(pool, stream, rounded)
        block = self._find_cached(arena, rounded) or self._grow(arena, rounded, frames)
        if block is None:
            self.empty_cache(frames)
            block = self._find_cached(arena, rounded) or self._grow(arena, rounded, frames)
        if block is None:
            self._log_oom(arena, rounded, frames)
            raise OutOfMemoryError(f"device {self.device} has no room for {rounded} bytes")
        self._hand_out(block, request, rounded, frames)
        return block

    def record_stream(self, block: Block, busy_us: int) -> None:
        """Another stream uses the block for `busy_us`, so that freeing it has to wait."""
        block.busy_until_us = self._recorder.time_us + busy_us

    def free(self, block: Block, frames: Frames | None) -> None:
        if block.state != ALLOCATED:
            raise ValueError(f"block {block.address:#x} is not allocated")
        self._recorder.tick()
        block.state = PENDING
        self.ledger.allocated -= block.size
        self._log("free_requested", block, block.requested, frames)
        if block.busy_until_us is None:
            self._complete_free(block, frames)
        else:
            self._pending.append(block)

    def empty_cache(self, frames: Frames | None) -> None:
        """Finish pending frees and give back what is unused. Private pools keep their memory."""
        self._finish_pending(frames, float("inf"))
        for arena in self._arenas.values():
            if arena.pool != DEFAULT_POOL:
                continue
            for block in arena.free_blocks():
                if self.settings.expandable:
                    self._unmap(block, frames)
                elif block.size == block.segment.size:
                    self._release_segment(block.segment, frames)

    def log_snapshot(self) -> None:
        """Leave the mark of a dump that is not the last one."""
        self.ledger.log("snapshot", 0, self.ledger.active, 0, DEFAULT_POOL, None)

    # Serving and freeing blocks.

    def _arena(self, pool: PoolId, stream: int, rounded: int) -> Arena:
        key = (pool, stream, rounded <= sizes.MAX_SMALL_BLOCK)
        if key not in self._arenas:
            self._arenas[key] = Arena(*key)
        return self._arenas[key]

    def _find_cached(self, arena: Arena, rounded: int) -> Block | None:
        block = arena.best_fit(rounded)
        return block if block and self.settings.may_use(block.size, rounded) else None

    def _hand_out(self, block: Block, request: int, rounded: int, frames: Frames | None) -> None:
        arena = block.segment.arena
        arena.remove(block)
        if self.settings.should_split(block.size, rounded):
            arena.add(block.split(rounded))
        block.state, block.requested, block.frames = ALLOCATED, request, frames
        block.born = self.ledger.event_total()
        self.ledger.allocated += block.size
        self.ledger.active += block.size
        self.ledger.requested += request
        self._log("alloc", block, request, frames)

    def _complete_free(self, block: Block, frames: Frames | None) -> None:
        self.ledger.active -= block.size
        self.ledger.requested -= block.requested
        block.frames = block.busy_until_us = None  # `requested` stays, stale, as in PyTorch
        block.become(INACTIVE)
        self._log("free_completed", block, block.requested, frames)

    def _finish_pending(self, frames: Frames | None, now_us: float) -> None:
        for block in [b for b in self._pending if (b.busy_until_us or 0) <= now_us]:
            self._pending.remove(block)
            self._complete_free(block, frames)

    # Ordinary segments.

    def _grow(self, arena: Arena, rounded: int, frames: Frames | None) -> Block | None:
        """Get a free block of at least `rounded` bytes from the driver, if there is room."""
        if self.settings.expandable:
            return self._expand(arena, rounded, frames)
        return self._new_segment(arena, sizes.segment_size(rounded), frames)

    def _new_segment(self, arena: Arena, size: int, frames: Frames | None) -> Block | None:
        if not self._may_reserve(size):
            return None
        block = self._reserve_addresses(arena, size, INACTIVE, frames).first
        arena.add(block)
        self.ledger.reserved += size
        self._log("segment_alloc", block, size, frames)
        return block

    def _release_segment(self, segment: Segment, frames: Frames | None) -> None:
        segment.arena.remove(segment.first)
        del self.segments[segment.address]
        self._returned_addresses.setdefault(segment.size, []).append(segment.address)
        self.ledger.reserved -= segment.size
        self._log("segment_free", segment.first, segment.size, frames)

    def _reserve_addresses(
        self, arena: Arena, size: int, state: str, frames: Frames | None
    ) -> Segment:
        """Like the driver, reuse addresses and let segments touch: readers must cope with both."""
        returned = self._returned_addresses.get(size)
        if returned:
            address = returned.pop()
        else:
            address = self._next_address
            self._next_address += size
        self.segments[address] = Segment(arena, address, size, state, frames)
        return self.segments[address]

    # Expandable segments.

    def _expand(self, arena: Arena, rounded: int, frames: Frames | None) -> Block | None:
        granule = sizes.granule_size(arena.small)
        if arena.expandable_segment is None:
            span = sizes.round_up(self.settings.capacity * 9 // 8, granule)
            arena.expandable_segment = self._reserve_addresses(arena, span, UNMAPPED, frames)
        holes = _holes_to_map(arena.expandable_segment, rounded, granule)
        if not holes or not self._may_reserve(sum(size for _, size in holes)):
            return None
        return [self._map(hole, size, frames) for hole, size in holes][-1]

    def _map(self, hole: Block, size: int, frames: Frames | None) -> Block:
        if size < hole.size:
            hole.split(size)
        self.ledger.reserved += size
        merged = hole.become(INACTIVE)
        self._log("segment_map", hole, size, frames)
        return merged

    def _unmap(self, block: Block, frames: Frames | None) -> None:
        """Unmap the whole granules inside a free block; its ragged ends stay cached."""
        arena = block.segment.arena
        granule = sizes.granule_size(arena.small)
        head = (block.segment.address - block.address) % granule
        size = (block.size - head) // granule * granule
        if size <= 0:
            return
        arena.remove(block)
        if head:
            kept, block = block, block.split(head)
            arena.add(kept)
        if size < block.size:
            arena.add(block.split(size))
        self.ledger.reserved -= size
        block.become(UNMAPPED)
        self._log("segment_unmap", block, size, frames)

    # Bookkeeping.

    def _device_free(self) -> int:
        return self.settings.capacity - self.foreign - self.ledger.reserved

    def _may_reserve(self, size: int) -> bool:
        within_limit = self.limit is None or self.ledger.reserved + size <= self.limit
        return within_limit and size <= self._device_free()

    def _log(self, action: str, block: Block, size: int, frames: Frames | None) -> None:
        arena = block.segment.arena
        self.ledger.log(action, block.address, size, arena.stream, arena.pool, frames)

    def _log_oom(self, arena: Arena, rounded: int, frames: Frames | None) -> None:
        free_sizes = [block.size for block in arena.free_blocks()]
        usable = [size for size in free_sizes if self.settings.may_use(size, rounded)]
        self.ledger.log("oom", self._device_free(), rounded, arena.stream, arena.pool, frames)
        self.ledger.note_oom(rounded, self._device_free(), max(usable, default=0))


def _holes_to_map(segment: Segment, rounded: int, granule: int) -> list[tuple[Block, int]]:
    """What to map, and how much of it, to get the lowest free run of `rounded` bytes."""
    holes: list[tuple[Block, int]] = []
    lacking = rounded
    for block in segment.blocks():
        if block.state == UNMAPPED:
            holes.append((block, min(block.size, sizes.round_up(lacking, granule))))
        elif block.state != INACTIVE:
            holes, lacking = [], rounded
            continue
        lacking -= block.size
        if lacking <= 0:
            return holes
    return []


class HostAllocator(DeviceAllocator):
    """Pinned memory: powers of two, one block per segment, reused only at the same size."""

    def __init__(self, recorder: Recorder) -> None:
        super().__init__(recorder, HOST, Settings(capacity=ADDRESSES_PER_DEVICE))

    def malloc(
        self,
        request: int,
        frames: Frames | None,
        stream: int = 0,
        pool: PoolId = DEFAULT_POOL,
    ) -> Block:
        # The host allocator forgets the request, so its events and blocks show the rounded size.
        rounded = 1 << (request - 1).bit_length()
        return super().malloc(max(rounded, sizes.MIN_BLOCK), frames, stream, pool)

    def _arena(self, pool: PoolId, stream: int, rounded: int) -> Arena:
        return super()._arena(pool, stream, sizes.MIN_BLOCK)  # every host segment is "small"

    def _find_cached(self, arena: Arena, rounded: int) -> Block | None:
        block = arena.best_fit(rounded)
        return block if block and block.size == rounded else None

    def _grow(self, arena: Arena, rounded: int, frames: Frames | None) -> Block | None:
        return self._new_segment(arena, rounded, frames)
