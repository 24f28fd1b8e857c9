#include "allocator/sizing.h"

enum {
    NPU_PADDING = 32,
    OWN_SEGMENT_FROM = 10 << 20
};

static uint64_t round_up(uint64_t size, uint64_t step)
{
    return (size + step - 1) / step * step;
}

uint64_t sizing_round(const struct sizing *sizing, uint64_t request)
{
    if (sizing->is_verbatim)
        return request;
    request += sizing->padding;
    if (request <= MIN_BLOCK)
        return MIN_BLOCK;

    int exponent = 63 - __builtin_clzll(request);
    uint64_t divisions =
        sizing->settings->roundup_divisions[MIN(MAX(exponent - 20, 0), ROUNDUP_SLOTS - 1)];
    if (divisions > 1 && request > MIN_BLOCK * divisions)
        return round_up(request, ((uint64_t)1 << exponent) / divisions);
    return round_up(request, MIN_BLOCK);
}

static bool is_oversize(const struct settings *settings, uint64_t size)
{
    return settings->max_split_size && size >= settings->max_split_size;
}

uint64_t sizing_slack(const struct sizing *sizing, const struct range *range, uint64_t rounded)
{
    if (sizing->is_verbatim || range->is_expandable || rounded <= SMALL_LIMIT)
        return 0;
    return is_oversize(sizing->settings, rounded) ? LARGE_SEGMENT : SMALL_LIMIT;
}

uint64_t segment_size_for(uint64_t rounded, bool is_expandable)
{
    if (rounded <= SMALL_LIMIT)
        return SMALL_SEGMENT;
    return round_up(rounded,
                    is_expandable || rounded < OWN_SEGMENT_FROM ? LARGE_SEGMENT : SMALL_SEGMENT);
}

bool may_serve(const struct settings *settings, uint64_t block, uint64_t rounded)
{
    return is_oversize(settings, rounded) ? block < rounded + LARGE_SEGMENT
                                          : !is_oversize(settings, block);
}

/** +1 if only padding explains a small block's size, -1 if only its absence does, else 0. */
static int padding_vote(const struct settings *settings, uint64_t request, uint64_t size)
{
    if (size > SMALL_LIMIT || request > size)
        return 0;
    uint64_t plain = sizing_round(&(struct sizing){settings, false, 0}, request);
    uint64_t padded = sizing_round(&(struct sizing){settings, false, NPU_PADDING}, request);
    return (size == padded) - (size == plain);
}

static int64_t votes_of_final_blocks(const struct snapshot *snapshot)
{
    int64_t votes = 0;
    for (size_t i = 0; i < snapshot->heap.blocks.count; i++) {
        const struct block *block = &snapshot->heap.blocks.items[i];
        if (block->state != BLOCK_INACTIVE && block->has_requested_size)
            votes += padding_vote(&snapshot->settings, block->requested_size, block->size);
    }
    return votes;
}

/** An allocation often lands right after the one before, and so shows that one's size. */
static int64_t votes_of_neighbours(const struct replay *replay)
{
    int64_t votes = 0;
    for (int32_t i = 1; i < replay->event_count; i++) {
        const struct event *first = &replay->events[i - 1], *second = first + 1;
        if (first->action == ACTION_ALLOC && second->action == ACTION_ALLOC)
            votes += padding_vote(&replay->snapshot->settings, first->size,
                                  second->address - first->address);
    }
    return votes;
}

struct sizing sizing_of(const struct replay *replay)
{
    struct sizing sizing = {&replay->snapshot->settings,
                            replay->device == HOST_DEVICE || replay->is_from_profile, 0};

    /* torch_npu logs no times. */
    int64_t votes = votes_of_final_blocks(replay->snapshot);
    if (votes == 0 && !replay->has_times)
        votes = votes_of_neighbours(replay);
    sizing.padding = votes > 0 ? NPU_PADDING : 0;
    return sizing;
}
