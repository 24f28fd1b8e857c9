/* The allocator makes a new segment only if no free block fits. One that did fit is evidence. */
#pragma once

#include "replay/occupancy.h"
#include "replay/placement.h"

/** It borrows the state of a sweep through the log. */
struct fit_search {
    const struct replay *replay;
    const struct occupancy *occupancy;
    const struct range_set *ranges;
    uint64_t steps; /* Taken so far. */
};

/**
 * Looks for free blocks that would have served an allocation, which has the new segment `own`, and
 * adds them to `ret`. It skips some requests of a long log, so that the cost stays a small share.
 */
MUST_CHECK struct error *note_passed_over(struct fit_search *search, uint32_t allocation,
                                          const struct range *own, struct placements *ret);
