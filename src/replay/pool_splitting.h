/* A MemPool can be made never to split a block. No file says so, but its blocks often show it. */
#pragma once

#include "replay/placement.h"

enum splitting {
    SPLITS,
    MAY_NOT_SPLIT,
    NEVER_SPLITS,
};

/** A segment whose pool is unknown counts as a pool of its own. */
struct pool_splitting {
    const struct replay *replay;
    const struct placements *placements;
    uint8_t *of_pool; /* An enum splitting for each of the replay's pools, then each unknown one. */
};

MUST_CHECK struct error *pool_splitting_init(struct pool_splitting *pools,
                                             const struct replay *replay,
                                             const struct placements *placements);
void pool_splitting_deinit(struct pool_splitting *pools);

static inline size_t pool_index(const struct pool_splitting *pools, uint32_t allocation)
{
    uint32_t unknown_pool = pools->placements->items[allocation].unknown_pool;
    return unknown_pool ? intern_count(&pools->replay->pools) + unknown_pool - 1
                        : pools->replay->allocations.items[allocation].pool;
}

static inline enum splitting splitting_of(const struct pool_splitting *pools, uint32_t allocation)
{
    return pools->of_pool[pool_index(pools, allocation)];
}
