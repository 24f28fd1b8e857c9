/*
 * An ordered set of free blocks, divided by size into bins, so that each search is a short one.
 * Zeroed bins are empty.
 */
#pragma once

#include "allocator/block_set.h"

enum {
    BIN_COUNT = UINT8_MAX + 1
};

struct block_bins {
    uint64_t used[BIN_COUNT / 64]; /* A bit for each set that has a block. */
    struct block_set sets[BIN_COUNT];
};

void block_bins_add(struct block_bins *bins, struct simulated_block *block);
/** `block` must be in the bins. */
void block_bins_remove(struct block_bins *bins, const struct simulated_block *block);

/* Each of these gives NULL if there is none. */
struct simulated_block *block_bins_at_least(const struct block_bins *bins, uint64_t size);
struct simulated_block *block_bins_after(const struct block_bins *bins, struct block_key key);
struct simulated_block *block_bins_before(const struct block_bins *bins, struct block_key key);
