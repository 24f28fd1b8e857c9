/* How one device's heap is used at a moment. */
#pragma once

#include "model/category.h"
#include "model/heap.h"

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

/** Call heap_usage_deinit() even if this fails. */
MUST_CHECK struct error *heap_usage_init(struct heap_usage *usage, const struct heap *heap,
                                         int32_t device);
void heap_usage_deinit(struct heap_usage *usage);

uint64_t trapped_in_segment(const struct heap *heap, const struct segment *segment);
/** The share of reserved memory that is trapped. */
double heap_fragmentation(const struct heap_usage *usage);
