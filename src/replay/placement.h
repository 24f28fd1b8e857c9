/* What the addresses in a log show of each block, whatever the allocator's settings were. */
#pragma once

#include "replay/replay.h"

struct placement {
    /* Up to the next active block or the end of its range: at its birth, or at the log's start. */
    uint64_t room;
    uint32_t
        unknown_pool; /* That of its range, as are `release`, `is_expandable` and `is_small`. */
    enum release_kind release;
    bool is_placed : 1; /* In a real segment. Otherwise the rest means nothing. */
    bool is_expandable : 1;
    bool is_small : 1;
    bool is_inside : 1;       /* It begins where only a split can have made a block begin. */
    bool has_new_segment : 1; /* An ordinary one, made for its request. */
    bool is_measured : 1;     /* The final heap or a later neighbour gives its size. */
    bool was_split : 1;       /* A part of its room was put to another use while it lived. */
};

/** A request that got a new segment, though by the file's settings a free block would have done. */
struct passed_over {
    uint32_t allocation;
    uint32_t unknown_pool; /* That of the free block's range. */
    uint64_t size;         /* Of the free block. */
    bool is_remainder;     /* It is not the first in its segment. */
    bool is_pool_guessed;  /* Both segments are only likely to be the ordinary pool's. */
};

struct placements {
    struct placement *items;             /* By allocation. */
    VEC(struct passed_over) passed_over; /* In order of event. */
    uint32_t unknown_pool_count;
};

static inline void placements_deinit(struct placements *placements)
{
    free(placements->items);
    VEC_DEINIT(&placements->passed_over);
}
