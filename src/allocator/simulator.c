#include "allocator/simulator.h"

#include "allocator/simulator_parts.h"

enum {
    /* In an NPU's expandable segment, a request of this size or more is aligned, if it then fits.
     */
    NPU_ALIGNED_FROM = 2 << 20,
    NPU_ALIGNMENT = 16 << 10,
};

struct error *simulator_init(struct simulator *simulator, const struct simulator_options *options)
{
    *simulator = (struct simulator){.sizing = options->sizing,
                                    .limits = options->limits,
                                    .least_refused = NO_LIMIT,
                                    .counts_segments = options->order == ORDER_OLDEST};
    TRY(address_space_init(&simulator->addresses, options->order != ORDER_RISING,
                           options->first_address));
    TRY(ALLOCATE(&simulator->pools, options->pool_count));
    TRY(ALLOCATE(&simulator->caches, options->queue_count * 2));
    TRY(ALLOCATE(&simulator->blocks, options->allocation_count));

    for (size_t i = 0; i < options->pool_count; i++)
        simulator->pools[i].rules = options->pools[i];
    for (size_t i = 0; i < options->queue_count * 2; i++)
        simulator->caches[i] = (struct block_cache){
            .pool = &simulator->pools[options->pool_of_queue[i / 2]], .is_small = i % 2};
    return NULL;
}

void simulator_deinit(struct simulator *simulator)
{
    address_space_deinit(&simulator->addresses);
    free(simulator->pools);
    free(simulator->caches);
    free((void *)simulator->blocks);
    VEC_DEINIT(&simulator->deferred);
    VEC_DEINIT(&simulator->ended_pools);
    arena_deinit(&simulator->arena);
}

static uint64_t size_with_room_to_grow(const struct simulated_block *block)
{
    return block->size + (is_in_state(block->after, SIMULATED_UNMAPPED) ? block->after->size : 0);
}

/** A block at the growing end of a segment is saved for last. */
static struct simulated_block *prefer_enclosed(struct simulated_block *block)
{
    while (block->is_expandable && is_in_state(block->after, SIMULATED_UNMAPPED)) {
        struct simulated_block *next = block_bins_after(block->cache->free, block->key);
        if (!next || size_with_room_to_grow(next) >= size_with_room_to_grow(block))
            break;
        block = next;
    }
    return block;
}

/** The block is taken. NULL if the cache has none for the request. */
static struct simulated_block *search_cache(struct simulator *simulator,
                                            struct rounded_request request)
{
    const struct settings *settings = settings_of(simulator);
    struct simulated_block *block = block_bins_at_least(request.cache->free, request.size);
    simulator->clock += request.cache->pool == simulator->pools && !request.cache->is_small;

    if (block && settings->expandable_segments)
        block = prefer_enclosed(block);
    while (block && block->is_expandable && !settings->expandable_segments)
        block = block_bins_after(request.cache->free, block->key);
    if (!block || !may_serve(settings, block->size, request.size))
        return NULL;

    take_block(block);
    return block;
}

static struct error *reserve_with_retries(struct simulator *simulator,
                                          struct rounded_request request,
                                          struct simulated_block **ret)
{
    const struct settings *settings = settings_of(simulator);
    if (settings->garbage_collection_threshold > 0 && simulator->limits.cap < NO_LIMIT)
        TRY(collect_garbage(simulator));
    TRY(reserve_memory(simulator, request, ret));

    bool has_released = false;
    if (!*ret && settings->max_split_size)
        TRY(release_oversize_blocks(simulator, request, &has_released));
    simulator->stalls += has_released;
    if (has_released)
        TRY(reserve_memory(simulator, request, ret));
    if (*ret || !request.cache->pool->rules.may_retry)
        return NULL;

    simulator->retries++;
    simulator->stalls += !has_released;
    TRY(simulator_empty_cache(simulator));
    return reserve_memory(simulator, request, ret);
}

static struct error *align_for_npu(struct simulator *simulator, uint64_t size,
                                   struct simulated_block **block)
{
    struct simulated_block *front = *block;
    uint64_t skipped = (0 - front->key.address) % NPU_ALIGNMENT;
    if (size < NPU_ALIGNED_FROM || !skipped || skipped + size > front->size)
        return NULL;
    TRY(split_block(simulator, front, skipped, block));
    put_block(simulator, front, SIMULATED_FREE);
    return NULL;
}

struct error *simulator_allocate(struct simulator *simulator, struct simulated_request request,
                                 uint64_t *ret)
{
    bool is_expandable = settings_of(simulator)->expandable_segments;
    uint64_t size = sizing_round(&simulator->sizing, MIN(request.size, NO_LIMIT));
    struct rounded_request rounded = {NULL, size, request.segment_address};
    TRY(find_cache(simulator, request.queue, is_small_request(size), &rounded.cache));

    struct simulated_block *block = search_cache(simulator, rounded);
    if (!block)
        TRY(reserve_with_retries(simulator, rounded, &block));
    *ret = NO_ADDRESS;
    if (!block)
        return NULL;

    if (is_expandable && simulator->sizing.padding)
        TRY(align_for_npu(simulator, size, &block));
    if (!rounded.cache->pool->rules.never_splits &&
        should_split(settings_of(simulator), block->size, size))
        TRY(put_tail(simulator, block, size, SIMULATED_FREE));
    make_live(simulator, block, request.allocation);
    *ret = block->key.address;
    return NULL;
}

struct error *simulator_defer_free(struct simulator *simulator, uint32_t allocation)
{
    struct simulated_block *block = simulator->blocks[allocation];
    if (!block || block->is_deferred)
        return NULL;
    simulator->allocated -= block->size;
    block->is_deferred = true;
    return VEC_PUSH(&simulator->deferred, allocation);
}

void simulator_free(struct simulator *simulator, uint32_t allocation)
{
    struct simulated_block *block = simulator->blocks[allocation];
    if (!block)
        return;
    simulator->allocated -= block->is_deferred ? 0 : block->size;
    simulator->blocks[allocation] = NULL;
    put_block(simulator, block, SIMULATED_FREE);
}
