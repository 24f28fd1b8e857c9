#include "replay/seek.h"

enum {
    FEWEST_EVENTS_BETWEEN_CHECKPOINTS = 4096
};

static void position_deinit(struct seek_position *position)
{
    range_set_deinit(&position->ranges);
    VEC_DEINIT(&position->active);
}

void seeker_deinit(struct seeker *seeker)
{
    for (size_t i = 0; i < seeker->checkpoints.count; i++)
        position_deinit(&seeker->checkpoints.items[i]);
    VEC_DEINIT(&seeker->checkpoints);
    position_deinit(&seeker->position);
    heap_deinit(&seeker->heap);
}

static struct error *copy_position(const struct seek_position *position, struct seek_position *ret)
{
    ret->event = position->event;
    ret->next_change = position->next_change;
    ret->next_allocation = position->next_allocation;
    ret->active.count = 0;
    TRY(VEC_APPEND(&ret->active, &position->active));
    return range_set_copy(&position->ranges, &ret->ranges);
}

static struct error *add_checkpoint(struct seeker *seeker)
{
    TRY(VEC_PUSH(&seeker->checkpoints, (struct seek_position){0}));
    return copy_position(&seeker->position, &VEC_LAST(&seeker->checkpoints));
}

static struct error *begin(struct seeker *seeker)
{
    const struct replay *replay = seeker->replay;
    seeker->position.event = LOG_START;
    for (size_t i = 0; i < replay->unlogged.count; i++)
        TRY(VEC_PUSH(&seeker->position.active,
                     &replay->allocations.items[replay->unlogged.items[i]]));
    TRY(range_set_copy(&replay->start_ranges, &seeker->position.ranges));
    return add_checkpoint(seeker);
}

static struct error *advance_ranges(const struct replay *replay, struct seek_position *position)
{
    for (; position->next_change < replay->changes.count; position->next_change++) {
        const struct range_change *change = &replay->changes.items[position->next_change];
        if (change->event > position->event)
            break;
        if (replay->has_layout)
            TRY(change->is_added
                    ? range_set_add(&position->ranges, change->range)
                    : range_set_remove(&position->ranges, change->range.start, change->range.end));
    }
    return NULL;
}

static struct error *advance(const struct replay *replay, struct seek_position *position,
                             int32_t event)
{
    size_t kept = 0;
    for (size_t i = 0; i < position->active.count; i++) {
        if (position->active.items[i]->done > event)
            position->active.items[kept++] = position->active.items[i];
    }
    position->active.count = kept;

    for (; position->next_allocation < replay->allocations.count; position->next_allocation++) {
        const struct allocation *allocation = &replay->allocations.items[position->next_allocation];
        if (allocation->is_logged && allocation->born > event)
            break;
        if (allocation->is_logged && allocation->done > event)
            TRY(VEC_PUSH(&position->active, allocation));
    }

    position->event = event;
    return advance_ranges(replay, position);
}

/** A larger state waits longer, so that all the checkpoints take at most four bytes an event. */
static int64_t next_checkpoint_event(const struct seeker *seeker)
{
    const struct seek_position *last = &VEC_LAST(&seeker->checkpoints);
    size_t bytes = last->active.count * sizeof(void *) + last->ranges.count * sizeof(struct range);
    return last->event + (int64_t)MAX(bytes / 4, (size_t)FEWEST_EVENTS_BETWEEN_CHECKPOINTS);
}

static struct error *move_to(struct seeker *seeker, int32_t event)
{
    if (!seeker->checkpoints.count)
        TRY(begin(seeker));

    const struct seek_position *nearest = &VEC_LAST(&seeker->checkpoints);
    while (nearest->event > event)
        nearest--;
    if (seeker->position.event > event || seeker->position.event < nearest->event)
        TRY(copy_position(nearest, &seeker->position));

    while (next_checkpoint_event(seeker) <= event) {
        TRY(advance(seeker->replay, &seeker->position, (int32_t)next_checkpoint_event(seeker)));
        TRY(add_checkpoint(seeker));
    }
    return advance(seeker->replay, &seeker->position, event);
}

int compare_allocation_addresses(const void *left, const void *right)
{
    const struct allocation *a = *(const struct allocation *const *)left,
                            *b = *(const struct allocation *const *)right;
    return a->address != b->address ? COMPARE(a->address, b->address) : COMPARE(a, b);
}

static struct block block_of(const struct allocation *allocation, int32_t event)
{
    return (struct block){
        .requested_size = allocation->requested,
        .stack = allocation_known_stack(allocation),
        .state = allocation->released > event ? BLOCK_ALLOCATED : BLOCK_PENDING_FREE,
        .is_before_log = allocation->is_before_log,
    };
}

/** Adds a block from `*cursor` up to `end`, and moves the cursor there. It is free if `allocation`
 * is NULL. */
static struct error *add_block(struct seeker *seeker, const struct allocation *allocation,
                               uint64_t *cursor, uint64_t end)
{
    if (end <= *cursor)
        return NULL;

    struct heap *heap = &seeker->heap;
    struct block block = allocation ? block_of(allocation, seeker->position.event)
                                    : (struct block){.state = BLOCK_INACTIVE};
    block.address = *cursor;
    block.size = end - *cursor;
    block.state_name = NO_STATE_NAME;
    block.has_requested_size = true;
    *cursor = end;
    VEC_LAST(&heap->segments).block_count++;
    TRY(VEC_PUSH(&heap->allocations, allocation));
    return VEC_PUSH(&heap->blocks, block);
}

/** `*next` is the first active allocation that does not end below the range. */
static struct error *add_segment(struct seeker *seeker, const struct range *range, size_t *next)
{
    const struct seek_position *position = &seeker->position;
    struct heap *heap = &seeker->heap;
    struct segment segment = {
        .address = {range->start, false},
        .stream = {range->stream, false},
        .pool = {range->pool[0], range->pool[1]},
        .first_block = heap->blocks.count,
        .device = seeker->replay->device,
        .stack = range->stack,
        .is_expandable = range->is_expandable,
        .is_small = range->is_small,
        .is_pool_unknown = range->unknown_pool != 0,
    };
    TRY(VEC_PUSH(&heap->segments, segment));

    uint64_t cursor = range->start;
    for (; *next < position->active.count && position->active.items[*next]->address < range->end;
         ++*next) {
        const struct allocation *allocation = position->active.items[*next];
        uint64_t end =
            allocation->address + MIN(allocation->size, range->end - allocation->address);
        if (allocation->born > position->event)
            continue;
        TRY(add_block(seeker, NULL, &cursor, allocation->address));
        TRY(add_block(seeker, allocation, &cursor, end));
    }
    return add_block(seeker, NULL, &cursor, range->end);
}

static struct error *add_stand_in(struct seeker *seeker)
{
    const struct replay *replay = seeker->replay;
    const struct seek_position *position = &seeker->position;
    uint64_t free_bytes = replay->start_ranges.bytes;
    if (position->next_change)
        free_bytes = replay->changes.items[position->next_change - 1].reserved;

    TRY(heap_open_stand_in(&seeker->heap, replay->device));
    for (size_t i = 0; i < position->active.count; i++) {
        const struct allocation *allocation = position->active.items[i];
        struct block block = block_of(allocation, position->event);
        block.address = allocation->address;
        block.size = allocation->size;
        free_bytes -= MIN(free_bytes, block.size);
        TRY(heap_add_to_stand_in(&seeker->heap, block));
        TRY(VEC_PUSH(&seeker->heap.allocations, allocation));
    }
    if (free_bytes)
        TRY(VEC_PUSH(&seeker->heap.allocations, NULL));
    return heap_close_stand_in(&seeker->heap, free_bytes);
}

struct error *seek_heap(struct seeker *seeker, int32_t event, const struct heap **ret)
{
    TRY(move_to(seeker, event));
    VEC_SORT(&seeker->position.active, compare_allocation_addresses);

    *ret = &seeker->heap;
    seeker->heap.segments.count = seeker->heap.blocks.count = seeker->heap.allocations.count = 0;
    seeker->heap.large_segment_size = seeker->replay->snapshot->heap.large_segment_size;
    if (!seeker->replay->has_layout)
        return add_stand_in(seeker);

    size_t next = 0;
    FOR_EACH_RANGE (range, &seeker->position.ranges)
        TRY(add_segment(seeker, range, &next));
    return NULL;
}
