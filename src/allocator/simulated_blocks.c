/* Cuts and joins the simulator's blocks, and keeps each in the right set. */
#include "allocator/simulator_parts.h"

struct error *find_cache(struct simulator *simulator, uint32_t queue, bool is_small,
                         struct block_cache **ret)
{
    struct block_cache *cache = *ret = &simulator->caches[(size_t)queue * 2 + is_small];
    if (cache->free)
        return NULL;

    cache->free = arena_allocate(&simulator->arena, sizeof(*cache->free));
    if (!cache->free)
        return error_no_memory();
    *cache->free = (struct block_bins){0};
    return NULL;
}

static struct error *new_block(struct simulator *simulator, struct simulated_block model,
                               struct simulated_block **ret)
{
    struct simulated_block *block = simulator->spare;
    if (block)
        simulator->spare = block->after;
    else if (!(block = arena_allocate(&simulator->arena, sizeof(*block))))
        return error_no_memory();

    *block = model;
    *ret = block;
    return NULL;
}

static void delete_block(struct simulator *simulator, struct simulated_block *block)
{
    block->after = simulator->spare;
    simulator->spare = block;
}

struct error *take_addresses(struct simulator *simulator, struct rounded_request request,
                             uint64_t size, struct simulated_block **ret)
{
    uint64_t address;
    *ret = NULL;
    TRY(address_space_take(&simulator->addresses, size, request.segment_address, &address));
    if (address == NO_ADDRESS)
        return NULL;

    simulator->segment_count += simulator->counts_segments;
    return new_block(simulator,
                     (struct simulated_block){{0, simulator->segment_count, address},
                                              .size = size,
                                              .cache = request.cache,
                                              .segment_address = address},
                     ret);
}

struct error *give_back_addresses(struct simulator *simulator, struct simulated_block *block)
{
    TRY(address_space_give_back(&simulator->addresses, block->key.address, block->size));
    delete_block(simulator, block);
    return NULL;
}

void take_block(struct simulated_block *block)
{
    if (block->state == SIMULATED_FREE)
        block_bins_remove(block->cache->free, block);
    else
        block_set_remove(block);
    block->state = SIMULATED_LIVE;
    if (!block->idle_link)
        return;

    *block->idle_link = block->next_idle;
    if (block->next_idle)
        block->next_idle->idle_link = block->idle_link;
    block->idle_link = NULL;
}

struct error *split_block(struct simulator *simulator, struct simulated_block *block, uint64_t size,
                          struct simulated_block **ret)
{
    TRY(new_block(simulator, *block, ret));
    struct simulated_block *rest = *ret;
    rest->key.address += size;
    rest->size -= size;
    rest->before = block;
    if (rest->after)
        rest->after->before = rest;

    block->size = size;
    block->after = rest;
    return NULL;
}

static void absorb(struct simulator *simulator, struct simulated_block *block,
                   struct simulated_block *neighbour)
{
    take_block(neighbour);
    block->size += neighbour->size;
    if (neighbour == block->before) {
        block->key.address = neighbour->key.address;
        block->before = neighbour->before;
        if (block->before)
            block->before->after = block;
    } else {
        block->after = neighbour->after;
        if (block->after)
            block->after->before = block;
    }
    delete_block(simulator, neighbour);
}

struct address_gap whole_granules(const struct simulator *simulator,
                                  const struct simulated_block *block)
{
    uint64_t granule = granule_of(simulator, block->cache);
    uint64_t start = block->key.address - block->segment_address;
    uint64_t first = round_up(start, granule), end = (start + block->size) / granule * granule;
    if (first >= end)
        return (struct address_gap){0, 0};
    return (struct address_gap){block->segment_address + first, block->segment_address + end};
}

static bool is_idle(const struct simulator *simulator, const struct simulated_block *block)
{
    if (!block->is_expandable)
        return is_whole_segment(block);
    return block->size >= granule_of(simulator, block->cache) &&
           whole_granules(simulator, block).end;
}

void put_block(struct simulator *simulator, struct simulated_block *block,
               enum simulated_state state)
{
    if (is_in_state(block->before, state))
        absorb(simulator, block, block->before);
    if (is_in_state(block->after, state))
        absorb(simulator, block, block->after);

    bool is_free = state == SIMULATED_FREE;
    block->state = state;
    block->key.size = is_free ? block->size : 0;
    block->freed_at = simulator->clock;
    if (is_free)
        block_bins_add(block->cache->free, block);
    else
        block_set_add(&block->cache->unmapped, block);
    if (!is_free || !is_idle(simulator, block))
        return;

    block->idle_link = &block->cache->pool->idle;
    block->next_idle = *block->idle_link;
    if (block->next_idle)
        block->next_idle->idle_link = &block->next_idle;
    *block->idle_link = block;
}

struct error *put_tail(struct simulator *simulator, struct simulated_block *block, uint64_t size,
                       enum simulated_state state)
{
    struct simulated_block *tail;
    if (size >= block->size)
        return NULL;
    TRY(split_block(simulator, block, size, &tail));
    put_block(simulator, tail, state);
    return NULL;
}

void make_live(struct simulator *simulator, struct simulated_block *block, uint32_t allocation)
{
    simulator->blocks[allocation] = block;
    block->is_deferred = false;
    simulator->allocated += block->size;
    simulator->peak_allocated = MAX(simulator->peak_allocated, simulator->allocated);
}
