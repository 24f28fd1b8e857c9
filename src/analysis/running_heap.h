/*
 * The figures of a device's heap, kept up to date from one event to a later one. A move costs what
 * changed on the way, where a seek costs all the blocks, so this is for visiting many moments.
 */
#pragma once

#include "replay/replay.h"

struct size_count {
    uint64_t size, count;
};

/** The segments that can serve the same requests, and their free blocks. */
struct segment_class {
    uint64_t stream;
    uint64_t pool[2];
    bool is_small, is_expandable, is_pool_unknown;

    uint64_t reserved; /* 0 if there are no such segments now. */
    uint64_t free_bytes, free_count;
    uint64_t idle; /* In segments or granules with no live block. */
    /* Ascending. They are few, as it takes over 20 GiB to have 10,000 different ones. */
    VEC(struct size_count) free_sizes;
};

struct running_heap {
    const struct replay *replay;
    int32_t event, previous_event;
    struct totals totals;
    VEC(struct segment_class) classes; /* Empty without a layout. */
    /* Those whose state is not as at the previous event, in address order. */
    VEC(const struct allocation *) changed;

    /* The rest is private. */
    struct range_set segments, active;
    struct intern_table class_keys;
    size_t next_correction, next_change;
};

/** It has nothing until it is moved. */
struct running_heap running_heap_of(const struct replay *replay);
void running_heap_deinit(struct running_heap *heap);

/** `event` is in the log, and later than the heap's. */
MUST_CHECK struct error *running_heap_move(struct running_heap *heap, int32_t event);

/** The class of the free block that holds `address`, or NULL if there is none. */
const struct segment_class *find_free_block(const struct running_heap *heap, uint64_t address,
                                            uint64_t *size);

/** BLOCK_INACTIVE before its birth and after its end. */
static inline enum block_state allocation_state(const struct allocation *allocation, int32_t event)
{
    if (event < allocation->born || event >= allocation->done)
        return BLOCK_INACTIVE;
    return event < allocation->released ? BLOCK_ALLOCATED : BLOCK_PENDING_FREE;
}
