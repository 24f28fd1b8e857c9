/* How a heap is used: what is free, and what keeps that from the driver. */
#pragma once

#include "analysis/heap_view.h"

/** The free blocks of one stream in one pool. */
struct free_space {
    uint64_t stream;
    uint64_t pool[2];
    uint64_t bytes, block_count, largest;
};

struct heap_usage {
    struct totals totals;
    uint64_t segment_count;
    uint64_t largest_free;
    uint64_t trapped; /* Free, but beside live blocks, so it cannot go back to the driver. */
    uint64_t categories[CATEGORY_COUNT]; /* Of the allocated bytes. */
    VEC(struct free_space) free;         /* Largest first. */
};

MUST_CHECK struct error *heap_usage_init(struct heap_usage *usage, const struct heap_view *view);
void heap_usage_deinit(struct heap_usage *usage);

/** The share of reserved memory that is trapped. */
double heap_fragmentation(const struct heap_usage *usage);

/** The part of a free block, at `offset` in an expandable segment, that can go back to the driver.
 */
uint64_t bytes_in_whole_granules(uint64_t granule, uint64_t offset, uint64_t size);
uint64_t trapped_in_segment(const struct heap *heap, const struct segment *segment);

/** A live block, and its share of the trapped bytes of its segment. */
struct pin {
    const struct segment *segment;
    const struct block *block;
    uint64_t bytes;
};

struct pins {
    VEC(struct pin) list;
};

/**
 * The blocks that keep free memory from the driver. In an ordinary segment they all do, and share
 * it equally. In an expandable one, it is those next to the free blocks. The caller frees
 * `ret->list`.
 */
MUST_CHECK struct error *find_pins(const struct heap_view *view, struct pins *ret);
