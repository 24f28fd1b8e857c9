/* Figures of one device: how its heap is used at a moment, and what its log did. */
#pragma once

#include "analyze/replay/replay.h"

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

enum {
    HISTOGRAM_BINS = 14
};

/** Bin 0 is below `first_bound`, and each later bound is `factor` times the one before. */
struct histogram {
    uint64_t first_bound, factor;
    uint64_t counts[HISTOGRAM_BINS];
    uint64_t bytes[HISTOGRAM_BINS];
};

/** Where a bin begins. */
uint64_t histogram_bound(const struct histogram *histogram, size_t bin);

struct log_usage {
    uint64_t allocation_count, allocated_bytes, largest;
    uint64_t free_count, freed_bytes;
    uint64_t oom_count;
    struct histogram sizes; /* Of the logged allocations; with no log, of the final ones. */
    struct histogram
        lifetimes; /* Of those made and freed in the log: microseconds, or else events. */
};

struct log_usage log_usage_of(const struct replay *replay);
