#include "model/heap.h"

#include <stdio.h>

void heap_deinit(struct heap *heap)
{
    VEC_DEINIT(&heap->segments);
    VEC_DEINIT(&heap->blocks);
    VEC_DEINIT(&heap->history);
}

uint64_t heap_requested_size(const struct heap *heap, const struct block *block)
{
    bool is_in_history = !block->has_requested_size && block->entry_count;
    uint64_t size =
        is_in_history ? heap->history.items[block->first_entry].real_size : block->requested_size;
    return MIN(size, block->size);
}

struct number_text device_name(int32_t device)
{
    struct number_text name = {"pinned host memory"};
    if (device != HOST_DEVICE)
        snprintf(name.text, sizeof(name.text), "device %d", (int)device);
    return name;
}

bool device_from_integer(struct integer number, int32_t *ret)
{
    if (number.negative ? number.bits != UINT64_MAX : number.bits > INT32_MAX)
        return false;
    *ret = number.negative ? HOST_DEVICE : (int32_t)number.bits;
    return true;
}

const char *block_state_name(enum block_state state)
{
    static const char *const NAMES[] = {"active_allocated", "active_pending_free", "inactive"};
    return NAMES[state];
}

enum block_state block_state_from_name(struct slice name)
{
    enum block_state state = BLOCK_ALLOCATED;
    while (state < BLOCK_OTHER && !slice_is(name, block_state_name(state)))
        state++;

    /* PyTorch's documentation has this spelling. */
    return slice_is(name, "active_awaiting_free") ? BLOCK_PENDING_FREE : state;
}

void totals_add_segment(struct totals *totals, const struct heap *heap,
                        const struct segment *segment)
{
    for (size_t i = 0; i < segment->block_count; i++) {
        const struct block *block = heap_block(heap, segment, i);
        totals->reserved += block->size;
        if (block->state != BLOCK_INACTIVE) {
            totals->active += block->size;
            totals->requested += heap_requested_size(heap, block);
        }
        if (block->state == BLOCK_ALLOCATED)
            totals->allocated += block->size;
    }
}
