"""The caching allocator's size rules."""

from __future__ import annotations

from dataclasses import dataclass

KIB = 1 << 10
MIB = 1 << 20
GIB = 1 << 30

MIN_BLOCK = 512
MAX_SMALL_BLOCK = MIB
SMALL_SEGMENT = 2 * MIB
LARGE_SEGMENT = 20 * MIB
MIN_OWN_SEGMENT = 10 * MIB
SEGMENT_ALIGNMENT = 2 * MIB
MAX_OVERSIZE_WASTE = 20 * MIB


def round_up(size: int, multiple: int) -> int:
    return -(-size // multiple) * multiple


def segment_size(rounded: int) -> int:
    if rounded <= MAX_SMALL_BLOCK:
        return SMALL_SEGMENT
    if rounded < MIN_OWN_SEGMENT:
        return LARGE_SEGMENT
    return round_up(rounded, SEGMENT_ALIGNMENT)


def granule_size(small: bool) -> int:
    """The unit in which an expandable segment is mapped and unmapped."""
    return SMALL_SEGMENT if small else LARGE_SEGMENT


@dataclass(frozen=True)
class Settings:
    """The device's capacity, and the PYTORCH_CUDA_ALLOC_CONF options that are modelled."""

    capacity: int = 80 * GIB
    expandable: bool = False
    max_split_size: int | None = None
    roundup_divisions: int = 0
    padding: int = 0  # an Ascend NPU adds 32 bytes to each request

    def rounded(self, request: int) -> int:
        request += self.padding
        divisions = self.roundup_divisions
        if divisions > 1 and request > MIN_BLOCK * divisions:
            power_of_two = 1 << (request.bit_length() - 1)
            return round_up(request, power_of_two // divisions)
        return round_up(request, MIN_BLOCK)

    def may_use(self, free_size: int, rounded: int) -> bool:
        """Whether `max_split_size` lets a request take a free block that is large enough."""
        if self.max_split_size is None:
            return True
        if rounded < self.max_split_size:
            return free_size < self.max_split_size
        return free_size < rounded + MAX_OVERSIZE_WASTE

    def should_split(self, free_size: int, rounded: int) -> bool:
        remainder = free_size - rounded
        if rounded <= MAX_SMALL_BLOCK or self.expandable:
            return remainder >= MIN_BLOCK
        splittable = self.max_split_size is None or rounded < self.max_split_size
        return splittable and remainder > MAX_SMALL_BLOCK
