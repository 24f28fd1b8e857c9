/* How the simulator gets memory from its driver: as a segment, or by growing an expandable one. */
#include "allocator/simulator_parts.h"

static bool driver_grants(struct simulator *simulator, uint64_t size)
{
    uint64_t total = simulator->reserved + size;
    if (total > simulator->limits.capacity) {
        simulator->least_refused = MIN(simulator->least_refused, total);
        return false;
    }
    simulator->reserved = total;
    simulator->peak_reserved = MAX(simulator->peak_reserved, total);
    return true;
}

static bool reaches(const struct simulated_block *start, uint64_t size)
{
    uint64_t sum = 0;
    for (; start && start->state != SIMULATED_LIVE && sum < size; start = start->after)
        sum += start->size;
    return sum >= size;
}

static uint64_t range_size_for(const struct simulator *simulator, const struct block_cache *cache)
{
    return round_up(simulator->limits.range_size, granule_of(simulator, cache));
}

/** The first run of free and unmapped blocks that is long enough; or a new range; or NULL. */
static struct error *find_room_to_map(struct simulator *simulator, struct rounded_request request,
                                      struct simulated_block **ret)
{
    const struct block_set *unmapped = &request.cache->unmapped;
    for (struct simulated_block *block = block_set_first(unmapped); block;
         block = block_set_after(unmapped, block->key)) {
        *ret = is_in_state(block->before, SIMULATED_FREE) ? block->before : block;
        if (reaches(*ret, request.size))
            return NULL;
    }

    *ret = NULL;
    if (request.size <= range_size_for(simulator, request.cache))
        TRY(take_addresses(simulator, request, range_size_for(simulator, request.cache), ret));
    if (*ret) {
        (*ret)->is_expandable = true;
        put_block(simulator, *ret, SIMULATED_UNMAPPED);
    }
    return NULL;
}

/** What is mapped before a refusal stays, as free memory. */
static struct error *map_memory(struct simulator *simulator, struct rounded_request request,
                                struct simulated_block **ret)
{
    struct simulated_block *block;
    TRY(find_room_to_map(simulator, request, &block));
    if (!block)
        return NULL;

    while (block->state == SIMULATED_UNMAPPED || block->size < request.size) {
        uint64_t missing = request.size - (block->state == SIMULATED_FREE ? block->size : 0);
        block = block->state == SIMULATED_FREE ? block->after : block;
        uint64_t size = MIN(round_up(missing, granule_of(simulator, request.cache)), block->size);
        if (!driver_grants(simulator, size))
            return NULL;

        take_block(block);
        TRY(put_tail(simulator, block, size, SIMULATED_UNMAPPED));
        put_block(simulator, block, SIMULATED_FREE);
    }
    take_block(block);
    *ret = block;
    return NULL;
}

struct error *reserve_memory(struct simulator *simulator, struct rounded_request request,
                             struct simulated_block **ret)
{
    /* The cap goes by an ordinary segment's size, even for an expandable one. */
    uint64_t size = segment_size_for(settings_of(simulator), request.size, false);
    *ret = NULL;
    if (simulator->reserved + size > simulator->limits.cap)
        return NULL;

    if (settings_of(simulator)->expandable_segments && !request.cache->pool->rules.never_expands)
        return map_memory(simulator, request, ret);
    return driver_grants(simulator, size) ? take_addresses(simulator, request, size, ret) : NULL;
}

/** Cuts the front off `*rest`, which is taken. `*rest` becomes NULL when nothing is left. */
static struct error *restore_block(struct simulator *simulator, struct simulated_block **rest,
                                   uint64_t size, enum simulated_state state, uint32_t allocation)
{
    struct simulated_block *block = *rest;
    *rest = NULL;
    if (size < block->size)
        TRY(split_block(simulator, block, size, rest));

    simulator->reserved += state == SIMULATED_UNMAPPED ? 0 : block->size;
    simulator->peak_reserved = MAX(simulator->peak_reserved, simulator->reserved);
    if (state == SIMULATED_LIVE)
        make_live(simulator, block, allocation);
    else
        put_block(simulator, block, state);
    return NULL;
}

struct error *simulator_restore(struct simulator *simulator, const struct restored_segment *segment)
{
    const struct restored_block *last = &segment->blocks[segment->block_count - 1];
    struct rounded_request request = {.segment_address = segment->address};
    TRY(find_cache(simulator, segment->queue, segment->is_small, &request.cache));

    uint64_t size = last->address + last->size - segment->address;
    struct simulated_block *rest;
    TRY(take_addresses(simulator, request,
                       segment->is_expandable ? MAX(size, range_size_for(simulator, request.cache))
                                              : size,
                       &rest));
    if (rest)
        rest->is_expandable = segment->is_expandable;

    uint64_t address = segment->address;
    for (const struct restored_block *block = segment->blocks; rest && block <= last; block++) {
        if (block->address > address)
            TRY(restore_block(simulator, &rest, block->address - address, SIMULATED_UNMAPPED, 0));
        if (rest)
            TRY(restore_block(simulator, &rest, block->size,
                              block->allocation == NO_INDEX ? SIMULATED_FREE : SIMULATED_LIVE,
                              block->allocation));
        address = block->address + block->size;
    }
    if (rest)
        put_block(simulator, rest, SIMULATED_UNMAPPED);
    return NULL;
}
