/* No file names its backend or version, so its blocks must show how it rounds requests. */
#include "replay/passes.h"

/** +1 if only padding explains a small block's size, -1 if only its absence does, else 0. */
static int padding_vote(const struct settings *settings, uint64_t request, uint64_t size)
{
    if (!is_small_request(size) || request > size)
        return 0;
    uint64_t plain = sizing_round(&(struct sizing){.settings = settings}, request);
    uint64_t padded = sizing_round(&(struct sizing){settings, .padding = NPU_PADDING}, request);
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

static bool has_one_division(const struct settings *settings)
{
    for (size_t slot = 0; slot < ROUNDUP_SLOTS; slot++) {
        if (settings->roundup_divisions[slot] == 1)
            return true;
    }
    return false;
}

static bool has_unrounded_block(const struct replay *replay)
{
    const struct heap *heap = &replay->snapshot->heap;
    for (size_t i = 0; i < heap->blocks.count; i++) {
        if (heap->blocks.items[i].size % MIN_BLOCK)
            return true;
    }
    for (int32_t i = 0; i < replay->event_count; i++) {
        if (replay->events[i].action == ACTION_ALLOC && replay->events[i].address % MIN_BLOCK)
            return true;
    }
    return false;
}

struct sizing find_sizing(const struct replay *replay)
{
    const struct settings *settings = &replay->snapshot->settings;
    struct sizing sizing = {
        .settings = settings,
        .is_verbatim = replay->device == HOST_DEVICE || replay->is_from_profile,
        .one_division_skips_rounding = has_one_division(settings) && has_unrounded_block(replay),
    };
    if (!replay->has_layout)
        return sizing;

    /* torch_npu logs no times. */
    int64_t votes = votes_of_final_blocks(replay->snapshot);
    if (votes == 0 && !replay->has_times)
        votes = votes_of_neighbours(replay);
    sizing.padding = votes > 0 ? NPU_PADDING : 0;
    return sizing;
}
