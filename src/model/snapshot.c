#include "model/snapshot.h"

struct error *snapshot_init(struct snapshot *snapshot)
{
    *snapshot = (struct snapshot){0};
    return stack_table_init(&snapshot->stacks);
}

void snapshot_deinit(struct snapshot *snapshot)
{
    stack_table_deinit(&snapshot->stacks);
    VEC_DEINIT(&snapshot->segments);
    VEC_DEINIT(&snapshot->blocks);
    VEC_DEINIT(&snapshot->history);
}

bool device_from_integer(struct integer number, int32_t *ret)
{
    if (number.negative ? number.bits != UINT64_MAX : number.bits > INT32_MAX)
        return false;
    *ret = number.negative ? HOST_DEVICE : (int32_t)number.bits;
    return true;
}

enum block_state block_state_from_name(struct slice name)
{
    if (slice_is(name, "active_allocated"))
        return BLOCK_ALLOCATED;
    if (slice_is(name, "inactive"))
        return BLOCK_INACTIVE;
    if (slice_is(name, "active_pending_free") || slice_is(name, "active_awaiting_free"))
        return BLOCK_PENDING_FREE;
    return BLOCK_OTHER;
}

void totals_add_segment(struct totals *totals, const struct snapshot *snapshot,
                        const struct segment *segment)
{
    for (size_t i = 0; i < segment->block_count; i++) {
        const struct block *block = &snapshot->blocks.items[segment->first_block + i];
        totals->reserved += block->size;
        if (block->state != BLOCK_INACTIVE)
            totals->active += block->size;
        if (block->state == BLOCK_ALLOCATED)
            totals->allocated += block->size;
    }
}
