"""Segments, the blocks that tile them, and the free lists that index the cached blocks."""

from __future__ import annotations

from bisect import bisect_left, insort
from collections.abc import Iterator

from .recording import Frames, PoolId

ALLOCATED = "active_allocated"
PENDING = "active_pending_free"
INACTIVE = "inactive"
UNMAPPED = "unmapped"  # address space of an expandable segment; never appears in a snapshot


class Arena:
    """The free blocks of one pool, stream and size class. Requests never cross arenas."""

    def __init__(self, pool: PoolId, stream: int, small: bool) -> None:
        self.pool = pool
        self.stream = stream
        self.small = small
        self.expandable_segment: Segment | None = None
        # Addresses are unique, so comparing entries never reaches the block.
        self._free: list[tuple[int, int, Block]] = []

    def add(self, block: Block) -> None:
        insort(self._free, (block.size, block.address, block))

    def remove(self, block: Block) -> None:
        del self._free[bisect_left(self._free, (block.size, block.address))]

    def best_fit(self, size: int) -> Block | None:
        """The smallest free block that is large enough; the lowest one on a tie."""
        index = bisect_left(self._free, (size,))
        return self._free[index][2] if index < len(self._free) else None

    def free_blocks(self) -> list[Block]:
        """From smallest to largest."""
        return [block for _, _, block in self._free]


class Segment:
    """One address range from the driver. Its first block stays the same object for life."""

    def __init__(
        self, arena: Arena, address: int, size: int, state: str, frames: Frames | None
    ) -> None:
        self.arena = arena
        self.address = address
        self.size = size
        self.frames = frames
        self.first = Block(self, address, size, state)

    def blocks(self) -> Iterator[Block]:
        return self.first.onward()


class Block:
    """A node in its segment's list of blocks, which is in address order and has no gaps."""

    def __init__(self, segment: Segment, address: int, size: int, state: str) -> None:
        self.segment = segment
        self.address = address
        self.size = size
        self.state = state
        self.requested = 0
        self.frames: Frames | None = None
        self.born = 0  # the number of its `alloc` among all events of the run
        self.busy_until_us: int | None = None  # set while another stream uses the block
        self.previous: Block | None = None
        self.next: Block | None = None

    def onward(self) -> Iterator[Block]:
        block: Block | None = self
        while block is not None:
            yield block
            block = block.next

    def split(self, size: int) -> Block:
        """Keep the first `size` bytes and return the rest, which inherits the stale request."""
        rest = Block(self.segment, self.address + size, self.size - size, self.state)
        rest.requested = self.requested
        rest.previous, rest.next = self, self.next
        if self.next is not None:
            self.next.previous = rest
        self.size, self.next = size, rest
        return rest

    def absorb(self, following: Block) -> None:
        self.size += following.size
        self.next = following.next
        if following.next is not None:
            following.next.previous = self

    def become(self, state: str) -> Block:
        """Turn INACTIVE or UNMAPPED, merge with like neighbours, and return the merged block."""
        arena = self.segment.arena
        self.state = state
        merged, before, after = self, self.previous, self.next
        if after is not None and after.state == state:
            if state == INACTIVE:
                arena.remove(after)
            self.absorb(after)
        if before is not None and before.state == state:
            if state == INACTIVE:
                arena.remove(before)
            before.requested = self.requested
            before.absorb(self)
            merged = before
        if state == INACTIVE:
            arena.add(merged)
        return merged
