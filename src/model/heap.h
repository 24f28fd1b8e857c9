/*
 * The allocator's segments and blocks at one moment. No block's size reaches 2^63, nor does the sum
 * of its history, and the sum of all blocks fits in 64 bits. A zeroed heap is empty.
 */
#pragma once

#include "model/allocation.h"
#include "model/category.h"
#include "model/stack_table.h"

enum {
    HOST_DEVICE = -1
};

#define NO_STATE_NAME UINT32_MAX

enum __attribute__((packed)) block_state {
    BLOCK_ALLOCATED,
    BLOCK_PENDING_FREE, /* Released by the program, but another stream may still use it. */
    BLOCK_INACTIVE,
    BLOCK_OTHER, /* A state that memviz does not know. It counts as active. */
};

/** An allocation that uses, or last used, a block. Only PyTorch 1.13 and 2.0 write these. */
struct history_entry {
    uint64_t real_size;
    uint32_t stack;
    bool has_stack; /* False if the entry has no `frames` key. */
};

struct block {
    uint64_t address;
    uint64_t size;
    uint64_t requested_size; /* `size` if the file has none. Stale on an inactive block. */
    size_t first_entry;      /* A range of the heap's `history`. */
    uint32_t entry_count;
    uint32_t stack;      /* The present owner's; EMPTY_STACK if unknown. */
    uint32_t state_name; /* A string id: the state as the file spells it; or NO_STATE_NAME. */
    enum block_state state;
    bool has_requested_size;
    bool has_history;
    bool is_before_log; /* Its origin is lost, and `stack` is where it was freed, if anything. */
};

struct segment {
    struct integer address;
    struct integer stream;
    uint64_t pool[2];   /* (0, 0) is the ordinary pool. */
    size_t first_block; /* A range of the heap's `blocks`. */
    size_t block_count;
    int32_t device;
    uint32_t stack; /* Of the request that made it; EMPTY_STACK if unknown. */
    bool is_expandable;
    bool is_small;        /* It serves requests of up to 1 MiB. */
    bool is_bare;         /* It has no type and no counters, like those that a profiler invents. */
    bool is_pool_unknown; /* It was gone by the dump, and its events name no pool. */
};

struct heap {
    VEC(struct segment) segments;
    VEC(struct block) blocks;
    VEC(struct history_entry) history;
    VEC(const struct allocation *) allocations; /* By block, or empty if there was no replay. */
    uint64_t large_segment_size;                /* As in the snapshot's settings. */
};

/** allocated <= active <= reserved, and requested <= active. */
struct totals {
    uint64_t allocated;
    uint64_t active;
    uint64_t requested;
    uint64_t reserved;
};

void heap_deinit(struct heap *heap);
/** `ret` must be empty. */
MUST_CHECK struct error *heap_copy(const struct heap *heap, struct heap *ret);

/* These three make a stand-in segment: open it, add its live blocks, and close it. */
MUST_CHECK struct error *heap_open_stand_in(struct heap *heap, int32_t device);
/** `block` needs only its address, size, stack and what a replay knows. */
MUST_CHECK struct error *heap_add_to_stand_in(struct heap *heap, struct block block);
MUST_CHECK struct error *heap_close_stand_in(struct heap *heap, uint64_t free_bytes);

static inline const struct block *heap_block(const struct heap *heap, const struct segment *segment,
                                             size_t index)
{
    return &heap->blocks.items[segment->first_block + index];
}

/** The row of a live block in the table of allocations. NULL unless its device was replayed. */
static inline const struct allocation *block_allocation(const struct heap *heap,
                                                        const struct block *block)
{
    return heap->allocations.count ? heap->allocations.items[block - heap->blocks.items] : NULL;
}

static inline enum category block_category(const struct heap *heap, const struct block *block)
{
    const struct allocation *allocation = block_allocation(heap, block);
    return allocation ? allocation->category : CATEGORY_UNKNOWN;
}

/** It must have blocks, and real addresses. */
static inline uint64_t segment_size(const struct heap *heap, const struct segment *segment)
{
    const struct block *last = heap_block(heap, segment, segment->block_count - 1);
    return last->address + last->size - segment->address.bits;
}

/** What the owner of a live block asked for, in any generation. */
uint64_t heap_requested_size(const struct heap *heap, const struct block *block);

/** "device 1" or "the host". */
struct number_text device_name(int32_t device);
/** "0_1" */
struct number_text pool_name(const uint64_t pool[2]);
/** False if `number` is neither a device's nor HOST_DEVICE. */
bool device_from_integer(struct integer number, int32_t *ret);
enum block_state block_state_from_name(struct slice name);
/** For any state but BLOCK_OTHER. */
const char *block_state_name(enum block_state state);

/** Adds the blocks of `segment` to `totals`. */
void totals_add_segment(struct totals *totals, const struct heap *heap,
                        const struct segment *segment);

static inline struct totals segment_totals(const struct heap *heap, const struct segment *segment)
{
    struct totals totals = {0};
    totals_add_segment(&totals, heap, segment);
    return totals;
}
