/* Where a simulated driver puts segments: in the first gap that fits, from the top or the bottom.
 */
#pragma once

#include "base/arena.h"

#include <stdbool.h>

#define NO_ADDRESS UINT64_MAX

struct address_gap {
    uint64_t start, end;
};

struct address_space {
    struct gap_node *gaps;  /* A treap by address. No two touch. */
    struct gap_node *spare; /* A list of those that can be used again. */
    struct arena arena;
    uint32_t random;
    bool falls;
    uint64_t origin; /* Where the search begins. */
};

MUST_CHECK struct error *address_space_init(struct address_space *space, bool falls,
                                            uint64_t origin);
void address_space_deinit(struct address_space *space);

/** Takes `wanted` if that is free; it may be NO_ADDRESS. So is `ret`, if there is no room. */
MUST_CHECK struct error *address_space_take(struct address_space *space, uint64_t size,
                                            uint64_t wanted, uint64_t *ret);
MUST_CHECK struct error *address_space_give_back(struct address_space *space, uint64_t address,
                                                 uint64_t size);
