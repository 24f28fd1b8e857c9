#include "analysis/oom.h"

#include "allocator/sizing.h"

const char *verdict_name(enum verdict verdict)
{
    static const char *const NAMES[] = {"full",         "fragmented",     "stranded",
                                        "private_pool", "external_limit", "unknown"};
    return NAMES[verdict];
}

bool oom_is_nearly_full(const struct oom *oom)
{
    return oom->totals.reserved - oom->totals.active < oom->totals.reserved / 100 * 3;
}

static void add_free_block(struct oom *oom, const struct settings *settings,
                           const struct segment *segment, uint64_t size)
{
    bool is_same_pool =
        segment->pool[0] == oom->context.pool[0] && segment->pool[1] == oom->context.pool[1];
    struct free_blocks *blocks = !is_same_pool                                 ? &oom->other_pools
                                 : segment->stream.bits != oom->context.stream ? &oom->other_streams
                                                                               : &oom->own;
    blocks->bytes += size;
    blocks->count++;
    blocks->largest = MAX(blocks->largest, size);

    if (blocks != &oom->own || segment->is_small != is_small_request(oom->request))
        return;
    if (may_serve(settings, size, oom->request))
        oom->largest_usable_free = MAX(oom->largest_usable_free, size);
    else if (size >= oom->request)
        oom->is_barred_by_split_limit = true;
}

static enum verdict whichever_holds_more(uint64_t other_streams, uint64_t other_pools)
{
    return other_pools > other_streams ? VERDICT_PRIVATE_POOL : VERDICT_STRANDED;
}

/** With hardly any free memory, a request larger than all of it did not fail by fragmentation. */
static bool is_full(const struct oom *oom, uint64_t shortfall)
{
    uint64_t free_bytes = oom->totals.reserved - oom->totals.active;
    return free_bytes < shortfall || (free_bytes < oom->request && oom_is_nearly_full(oom));
}

static enum verdict find_verdict(const struct oom *oom)
{
    /* The driver had the memory, or the allocator a block, and still the request failed. */
    if (oom->device_free >= oom->needed || oom->largest_usable_free >= oom->request)
        return VERDICT_EXTERNAL_LIMIT;

    uint64_t shortfall = oom->request - MIN(oom->request, oom->device_free);
    if (shortfall == 0 && oom->own.bytes < oom->request)
        shortfall = oom->needed - oom->device_free;
    if (is_full(oom, shortfall))
        return VERDICT_FULL;

    /* One block elsewhere that would have done is the plainest cause. */
    if (MAX(oom->other_streams.largest, oom->other_pools.largest) >= oom->request &&
        !oom->is_barred_by_split_limit)
        return whichever_holds_more(oom->other_streams.largest, oom->other_pools.largest);
    if (oom->own.bytes >= shortfall ||
        oom->own.bytes >= MAX(oom->other_streams.bytes, oom->other_pools.bytes))
        return VERDICT_FRAGMENTED;
    return whichever_holds_more(oom->other_streams.bytes, oom->other_pools.bytes);
}

struct oom oom_explain(const struct replay *replay, int32_t event, const struct heap *heap)
{
    const struct snapshot *snapshot = replay->snapshot;
    const struct event *failure = &replay->events[event];
    struct oom oom = {
        .request = failure->size,
        .device_free = failure->address,
        .context = *event_context(&snapshot->log, failure),
        .is_expandable = snapshot->settings.expandable_segments,
    };

    for (size_t i = 0; i < heap->segments.count; i++) {
        const struct segment *segment = &heap->segments.items[i];
        totals_add_segment(&oom.totals, heap, segment);
        oom.is_expandable = oom.is_expandable || segment->is_expandable;
        for (size_t j = 0; j < segment->block_count; j++) {
            const struct block *block = heap_block(heap, segment, j);
            if (block->state == BLOCK_INACTIVE)
                add_free_block(&oom, &snapshot->settings, segment, block->size);
        }
    }

    oom.needed = segment_size_for(oom.request, oom.is_expandable);
    oom.verdict = replay->has_layout ? find_verdict(&oom) : VERDICT_UNKNOWN;
    return oom;
}
