/*
 * Which allocation is active at each address, with its neighbours a few steps away. Every address
 * that will ever be used is known beforehand, so this is a tree of bits over their ranks.
 */
#pragma once

#include "replay/slots.h"

enum {
    OCCUPANCY_LEVELS = 6
};

struct occupancy {
    size_t count;
    uint64_t *addresses; /* By rank, so ascending. */
    uint32_t *ranks;     /* By allocation. */
    uint32_t *occupants; /* By rank. Meaningful only where a bit is set. */
    /* Level 0 has a bit for each rank, and each other level one for each nonzero word below. */
    uint64_t *levels[OCCUPANCY_LEVELS];
};

/** Takes the slots' `of_allocation` over. */
MUST_CHECK struct error *occupancy_init(struct occupancy *occupancy, struct slots *slots);
void occupancy_deinit(struct occupancy *occupancy);

void occupancy_set(struct occupancy *occupancy, size_t rank, uint32_t allocation);
/** Does nothing unless `allocation` is the occupant. */
void occupancy_clear(struct occupancy *occupancy, size_t rank, uint32_t allocation);

/** The lowest rank whose address is at least `address`; `count` if there is none. */
size_t occupancy_rank_of(const struct occupancy *occupancy, uint64_t address);
/** The nearest allocation at or above a rank, and the nearest below it; or NO_INDEX. */
uint32_t occupancy_from(const struct occupancy *occupancy, size_t rank);
uint32_t occupancy_below(const struct occupancy *occupancy, size_t rank);
