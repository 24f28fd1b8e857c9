#include "model/heap.h"

#include <inttypes.h>
#include <stdio.h>

void heap_deinit(struct heap *heap)
{
    VEC_DEINIT(&heap->segments);
    VEC_DEINIT(&heap->blocks);
    VEC_DEINIT(&heap->history);
    VEC_DEINIT(&heap->allocations);
}

struct error *heap_copy(const struct heap *heap, struct heap *ret)
{
    ret->large_segment_size = heap->large_segment_size;
    TRY(VEC_APPEND(&ret->segments, &heap->segments));
    TRY(VEC_APPEND(&ret->blocks, &heap->blocks));
    TRY(VEC_APPEND(&ret->allocations, &heap->allocations));
    return VEC_APPEND(&ret->history, &heap->history);
}

struct error *heap_open_stand_in(struct heap *heap, int32_t device)
{
    return VEC_PUSH(&heap->segments,
                    (struct segment){.first_block = heap->blocks.count, .device = device});
}

struct error *heap_add_to_stand_in(struct heap *heap, struct block block)
{
    block.requested_size = block.size;
    block.has_requested_size = true;
    block.state_name = NO_STATE_NAME;
    VEC_LAST(&heap->segments).block_count++;
    return VEC_PUSH(&heap->blocks, block);
}

struct error *heap_close_stand_in(struct heap *heap, uint64_t free_bytes)
{
    return free_bytes ? heap_add_to_stand_in(
                            heap, (struct block){.size = free_bytes, .state = BLOCK_INACTIVE})
                      : NULL;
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
    struct number_text name = {"the host"};
    if (device != HOST_DEVICE)
        snprintf(name.text, sizeof(name.text), "device %d", (int)device);
    return name;
}

struct number_text pool_name(const uint64_t pool[2])
{
    struct number_text name;
    char *joint = integer_write(name.text, (struct integer){.bits = pool[0]});
    *joint = '_';
    *integer_write(joint + 1, (struct integer){.bits = pool[1]}) = '\0';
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
