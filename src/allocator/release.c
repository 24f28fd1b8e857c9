/* How the simulator gives memory back to its driver. */
#include "allocator/simulator_parts.h"

static struct error *release_segment(struct simulator *simulator, struct simulated_block *block)
{
    take_block(block);
    simulator->reserved -= block->size;
    return give_back_addresses(simulator, block);
}

/** The ends of the block stay free and mapped. */
static struct error *unmap_granules(struct simulator *simulator, struct simulated_block *block)
{
    struct address_gap granules = whole_granules(simulator, block);
    take_block(block);
    TRY(put_tail(simulator, block, granules.end - block->key.address, SIMULATED_FREE));
    if (granules.start > block->key.address) {
        struct simulated_block *front = block;
        TRY(split_block(simulator, front, granules.start - front->key.address, &block));
        put_block(simulator, front, SIMULATED_FREE);
    }

    simulator->reserved -= block->size;
    put_block(simulator, block, SIMULATED_UNMAPPED);
    if (!is_whole_segment(block))
        return NULL;
    take_block(block);
    return give_back_addresses(simulator, block);
}

static struct error *release_pool(struct simulator *simulator, const struct simulated_pool *pool)
{
    while (pool->idle)
        TRY(pool->idle->is_expandable ? unmap_granules(simulator, pool->idle)
                                      : release_segment(simulator, pool->idle));
    return NULL;
}

struct error *simulator_end_pool(struct simulator *simulator, uint32_t pool)
{
    if (!simulator->pools[pool].has_ended)
        TRY(VEC_PUSH(&simulator->ended_pools, pool));
    simulator->pools[pool].has_ended = true;
    return NULL;
}

struct error *simulator_empty_ended_pools(struct simulator *simulator)
{
    for (size_t i = 0; i < simulator->ended_pools.count; i++)
        TRY(release_pool(simulator, &simulator->pools[simulator->ended_pools.items[i]]));
    return NULL;
}

struct error *simulator_empty_cache(struct simulator *simulator)
{
    for (; simulator->deferred.count; simulator->deferred.count--)
        simulator_free(simulator, VEC_LAST(&simulator->deferred));
    TRY(simulator_empty_ended_pools(simulator));
    return release_pool(simulator, simulator->pools);
}

static bool is_garbage(const struct simulated_block *block)
{
    return !block->cache->is_small && !block->is_expandable;
}

static double mean_age_of_garbage(const struct simulator *simulator)
{
    uint64_t sum = 0, count = 0;
    for (const struct simulated_block *block = simulator->pools->idle; block;
         block = block->next_idle) {
        sum += is_garbage(block) ? simulator->clock - block->freed_at : 0;
        count += is_garbage(block);
    }
    return share_of(sum, count);
}

struct error *collect_garbage(struct simulator *simulator)
{
    uint64_t goal = (uint64_t)(settings_of(simulator)->garbage_collection_threshold *
                               (double)simulator->limits.cap);
    for (uint64_t before = NO_LIMIT; simulator->reserved > goal && simulator->reserved < before;) {
        double mean_age = mean_age_of_garbage(simulator);
        before = simulator->reserved;
        for (struct simulated_block *block = simulator->pools->idle, *next; block; block = next) {
            next = block->next_idle;
            if (is_garbage(block) && (double)(simulator->clock - block->freed_at) >= mean_age)
                TRY(release_segment(simulator, block));
        }
    }
    return NULL;
}

/** A late log can begin with a large segment that was split, which PyTorch does not expect. */
static bool is_releasable(const struct simulated_block *block)
{
    return !block->is_expandable && is_whole_segment(block);
}

struct error *release_oversize_blocks(struct simulator *simulator, struct rounded_request request,
                                      bool *ret)
{
    const struct block_bins *bins = request.cache->free;
    uint64_t goal = MAX(request.size, settings_of(simulator)->max_split_size), released = 0;
    struct simulated_block *block = block_bins_at_least(bins, goal);
    *ret = block && is_releasable(block);
    if (*ret)
        return release_segment(simulator, block);

    block = block_bins_before(bins, (struct block_key){.size = goal});
    while (block && released < goal && is_oversize(settings_of(simulator), block->size)) {
        struct simulated_block *smaller = block_bins_before(bins, block->key);
        if (is_releasable(block)) {
            released += block->size;
            TRY(release_segment(simulator, block));
        }
        block = smaller;
    }
    *ret = released >= goal;
    return NULL;
}
