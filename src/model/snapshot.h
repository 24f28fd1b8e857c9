/*
 * The allocator's state at the moment of the dump, whatever the file's encoding or generation.
 * Everything is in file order. The sizes of all blocks together are below 2^63, and so are the
 * sizes of one block's history, so sums need no overflow checks.
 */
#pragma once

#include "model/stack_table.h"

enum {
    HOST_DEVICE = -1
};

enum block_state {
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
    uint64_t size;
    uint64_t requested_size; /* `size` if the file has none. Stale on an inactive block. */
    size_t first_entry;      /* A range of the snapshot's `history`. */
    uint32_t entry_count;
    uint32_t stack;      /* The present owner's; EMPTY_STACK if unknown. */
    uint32_t state_name; /* A string id: the state as the file spells it. */
    enum block_state state;
    bool has_requested_size;
    bool has_history;
};

struct segment {
    struct integer address;
    struct integer stream;
    uint64_t pool[2];   /* (0, 0) is the ordinary pool. */
    size_t first_block; /* A range of the snapshot's `blocks`. */
    size_t block_count;
    int32_t device;
};

struct snapshot {
    struct stack_table stacks;
    VEC(struct segment) segments;
    VEC(struct block) blocks;
    VEC(struct history_entry) history;
};

/** Sums of block sizes. allocated <= active <= reserved. */
struct totals {
    uint64_t allocated;
    uint64_t active;
    uint64_t reserved;
};

/** Call snapshot_deinit() even if this fails. */
MUST_CHECK struct error *snapshot_init(struct snapshot *snapshot);
void snapshot_deinit(struct snapshot *snapshot);

/** False if `number` is neither a device's nor HOST_DEVICE. */
bool device_from_integer(struct integer number, int32_t *ret);
enum block_state block_state_from_name(struct slice name);

/** Adds the blocks of `segment` to `totals`. */
void totals_add_segment(struct totals *totals, const struct snapshot *snapshot,
                        const struct segment *segment);
