#include "replay/pool_splitting.h"

/** What a pool's blocks show. */
struct signs {
    bool has_split;
    bool was_deleted;     /* See RELEASE_OF_POOL. */
    bool has_whole_block; /* One that the file's settings would have split. */
    bool has_proof;       /* One that any usual settings would have split. */
};

void pool_splitting_deinit(struct pool_splitting *pools)
{
    free(pools->of_pool);
}

static bool shows_split(const struct sizing *sizing, const struct allocation *allocation,
                        const struct placement *placement)
{
    if (placement->is_inside || !placement->is_measured)
        return placement->is_inside;
    if (!placement->is_expandable)
        return allocation->size < placement->room;
    return allocation->size %
           granule_size_under(sizing->settings->large_segment_size, placement->is_small);
}

static void add_signs(const struct sizing *sizing, const struct allocation *allocation,
                      const struct placement *placement, struct signs *signs)
{
    signs->was_deleted |= placement->release == RELEASE_OF_POOL;
    signs->has_split = signs->has_split || shows_split(sizing, allocation, placement);
    uint64_t rounded = sizing_round(sizing, allocation->requested);
    if (signs->has_split || !placement->is_measured ||
        allocation->size <= rounded + sizing_slack(sizing, placement->is_expandable, rounded))
        return;

    /* An earlier max_split_size_mb, or earlier divisions, could explain the block instead. */
    uint64_t large = large_segment_size(sizing->settings);
    bool fits_limit =
        !placement->is_expandable && rounded >= large && allocation->size - rounded < large;
    signs->has_whole_block = true;
    signs->has_proof |=
        !fits_limit && !sizing_may_round_to(sizing, allocation->requested, allocation->size);
}

/** Whether segments of unknown pools acted like a pool that never splits, and was then deleted. */
static bool suggests_deleted_pool(const struct pool_splitting *pools, const struct signs *signs)
{
    size_t known = intern_count(&pools->replay->pools);
    for (size_t i = 0; i < pools->placements->passed_over.count; i++) {
        const struct passed_over *block = &pools->placements->passed_over.items[i];
        if (block->unknown_pool && pools->placements->items[block->allocation].unknown_pool &&
            block->is_remainder && !signs[known + block->unknown_pool - 1].has_split &&
            !signs[pool_index(pools, block->allocation)].has_split)
            return true;
    }
    return false;
}

static enum splitting judge_known_pool(const struct replay *replay, uint32_t id, struct signs signs)
{
    /* A pool whose first number is not 0 was made by a graph for itself. */
    const uint64_t *pool = (const void *)intern_key(&replay->pools, id).data;
    if (pool[0] || !pool[1] || signs.has_split)
        return SPLITS;
    if (signs.has_proof)
        return NEVER_SPLITS;
    return signs.has_whole_block || replay->sizing.settings->may_have_no_split_pools ? MAY_NOT_SPLIT
                                                                                     : SPLITS;
}

struct error *pool_splitting_init(struct pool_splitting *pools, const struct replay *replay,
                                  const struct placements *placements)
{
    *pools = (struct pool_splitting){replay, placements, NULL};
    size_t known = intern_count(&replay->pools);
    size_t count = known + placements->unknown_pool_count;
    AUTO_FREE struct signs *signs = NULL;
    TRY(ALLOCATE(&signs, count));
    TRY(ALLOCATE(&pools->of_pool, count));

    for (uint32_t i = 0; count > 1 && i < replay->allocations.count; i++) {
        size_t pool = pool_index(pools, i);
        if (pool && placements->items[i].is_placed)
            add_signs(&replay->sizing, &replay->allocations.items[i], &placements->items[i],
                      &signs[pool]);
    }

    for (uint32_t id = 0; id < known; id++)
        pools->of_pool[id] = (uint8_t)judge_known_pool(replay, id, signs[id]);
    if (!replay->sizing.settings->may_have_no_split_pools)
        return NULL;

    bool are_all_suspect = suggests_deleted_pool(pools, signs);
    for (size_t i = known; i < count; i++) {
        if (!signs[i].has_split && (signs[i].was_deleted || are_all_suspect))
            pools->of_pool[i] = MAY_NOT_SPLIT;
    }
    return NULL;
}
