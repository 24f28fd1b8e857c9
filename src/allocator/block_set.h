/* The blocks of a simulated allocator, and an ordered set of them. A zeroed set is empty. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/** What a set is ordered by, the first field first. No two blocks of a set have the same. */
struct block_key {
    uint64_t size;   /* 0 for an unmapped block, as those are ordered by address. */
    uint64_t serial; /* Of its segment; 0 in the versions that ignore it. */
    uint64_t address;
};

enum __attribute__((packed)) simulated_state {
    SIMULATED_LIVE,
    SIMULATED_FREE,
    SIMULATED_UNMAPPED,
};

struct simulated_block {
    struct block_key key;

    /* In its set, which is a treap. */
    struct simulated_block *children[2]; /* Those before it, and those after. */
    struct simulated_block **link;       /* The pointer to it. */
    uint32_t priority;                   /* A hash of its address. */
    uint8_t bin;                         /* Only while it is free. */

    enum simulated_state state;
    bool is_expandable;
    bool is_deferred; /* Only while it is live. */

    uint64_t size;
    struct simulated_block *before, *after; /* Its neighbours in its segment. */
    struct block_cache *cache;
    uint64_t segment_address;

    /* Only while it is free. */
    uint64_t freed_at; /* On the clock of garbage collection. */
    struct simulated_block *next_idle, **idle_link;
};

struct block_set {
    struct simulated_block *root;
};

void block_set_add(struct block_set *set, struct simulated_block *block);
/** From the set that it is in. */
void block_set_remove(const struct simulated_block *block);

/* Each of these gives NULL if there is none. */
struct simulated_block *block_set_first(const struct block_set *set);
struct simulated_block *block_set_at_least(const struct block_set *set, uint64_t size);
struct simulated_block *block_set_after(const struct block_set *set, struct block_key key);
struct simulated_block *block_set_before(const struct block_set *set, struct block_key key);
