#include "replay/seek.h"

void seeker_deinit(struct seeker *seeker)
{
    range_set_deinit(&seeker->ranges);
    VEC_DEINIT(&seeker->active);
    heap_deinit(&seeker->heap);
}

static struct error *restart(struct seeker *seeker)
{
    const struct replay *replay = seeker->replay;
    seeker_deinit(seeker);
    *seeker = (struct seeker){.replay = replay, .has_begun = true};

    for (size_t i = 0; i < replay->allocations.count; i++) {
        if (!replay->allocations.items[i].is_logged)
            TRY(VEC_PUSH(&seeker->active, &replay->allocations.items[i]));
    }
    return range_set_copy(&replay->start_ranges, &seeker->ranges);
}

static struct error *advance_ranges(struct seeker *seeker)
{
    const struct replay *replay = seeker->replay;
    for (; seeker->next_change < replay->changes.count; seeker->next_change++) {
        const struct range_change *change = &replay->changes.items[seeker->next_change];
        if (change->event > seeker->event)
            break;
        if (replay->has_layout)
            TRY(change->is_added
                    ? range_set_add(&seeker->ranges, change->range)
                    : range_set_remove(&seeker->ranges, change->range.start, change->range.end));
    }
    return NULL;
}

static int compare_by_address(const void *left, const void *right)
{
    uint64_t a = (*(const struct allocation *const *)left)->address;
    uint64_t b = (*(const struct allocation *const *)right)->address;
    return COMPARE(a, b);
}

static struct error *advance_allocations(struct seeker *seeker)
{
    const struct replay *replay = seeker->replay;
    size_t kept = 0;
    for (size_t i = 0; i < seeker->active.count; i++) {
        if (seeker->active.items[i]->done > seeker->event)
            seeker->active.items[kept++] = seeker->active.items[i];
    }
    seeker->active.count = kept;

    for (; seeker->next_allocation < replay->allocations.count; seeker->next_allocation++) {
        const struct allocation *allocation = &replay->allocations.items[seeker->next_allocation];
        if (!allocation->is_logged)
            continue;
        if (allocation->born > seeker->event)
            break;
        if (allocation->done > seeker->event)
            TRY(VEC_PUSH(&seeker->active, allocation));
    }

    VEC_SORT(&seeker->active, compare_by_address);
    return NULL;
}

/** Adds a block from `*cursor` up to `end`, if that is any way, and moves the cursor there. */
static struct error *add_block(struct heap *heap, struct block block, uint64_t *cursor,
                               uint64_t end)
{
    if (end <= *cursor)
        return NULL;

    block.address = *cursor;
    block.size = end - *cursor;
    block.state_name = NO_STATE_NAME;
    block.has_requested_size = true;
    *cursor = end;
    VEC_LAST(&heap->segments).block_count++;
    return VEC_PUSH(&heap->blocks, block);
}

static struct block block_of(const struct allocation *allocation, int32_t event)
{
    return (struct block){
        .requested_size = allocation->requested,
        .stack = allocation->stack,
        .state = allocation->released > event ? BLOCK_ALLOCATED : BLOCK_PENDING_FREE,
        .category = allocation->category,
        .is_before_log = allocation->is_before_log,
    };
}

/** `*next` is the first active allocation that does not end below the range. */
static struct error *add_segment(struct seeker *seeker, const struct range *range, size_t *next)
{
    static const struct block FREE = {.state = BLOCK_INACTIVE};
    struct heap *heap = &seeker->heap;
    struct segment segment = {
        .address = {range->start, false},
        .stream = {range->stream, false},
        .pool = {range->pool[0], range->pool[1]},
        .first_block = heap->blocks.count,
        .device = seeker->replay->device,
        .is_expandable = range->is_expandable,
        .is_small = range->is_small,
    };
    TRY(VEC_PUSH(&heap->segments, segment));

    uint64_t cursor = range->start;
    for (; *next < seeker->active.count && seeker->active.items[*next]->address < range->end;
         ++*next) {
        const struct allocation *allocation = seeker->active.items[*next];
        uint64_t end =
            allocation->address + MIN(allocation->size, range->end - allocation->address);
        if (allocation->born > seeker->event)
            continue;
        TRY(add_block(heap, FREE, &cursor, allocation->address));
        TRY(add_block(heap, block_of(allocation, seeker->event), &cursor, end));
    }
    return add_block(heap, FREE, &cursor, range->end);
}

static struct error *add_stand_in(struct seeker *seeker)
{
    const struct replay *replay = seeker->replay;
    uint64_t free_bytes = replay->start_ranges.bytes;
    if (seeker->next_change)
        free_bytes = replay->changes.items[seeker->next_change - 1].reserved;

    TRY(heap_open_stand_in(&seeker->heap, replay->device));
    for (size_t i = 0; i < seeker->active.count; i++) {
        const struct allocation *allocation = seeker->active.items[i];
        struct block block = block_of(allocation, seeker->event);
        block.address = allocation->address;
        block.size = allocation->size;
        free_bytes -= MIN(free_bytes, block.size);
        TRY(heap_add_to_stand_in(&seeker->heap, block));
    }
    return heap_close_stand_in(&seeker->heap, free_bytes);
}

struct error *seek_heap(struct seeker *seeker, int32_t event, const struct heap **ret)
{
    *ret = &seeker->replay->snapshot->heap;
    if (event == seeker->replay->event_count)
        return NULL;

    if (!seeker->has_begun || event < seeker->event)
        TRY(restart(seeker));
    seeker->event = event;
    TRY(advance_ranges(seeker));
    TRY(advance_allocations(seeker));

    *ret = &seeker->heap;
    seeker->heap.segments.count = seeker->heap.blocks.count = 0;
    if (!seeker->replay->has_layout)
        return add_stand_in(seeker);

    size_t next = 0;
    for (size_t i = 0; i < seeker->ranges.ranges.count; i++)
        TRY(add_segment(seeker, &seeker->ranges.ranges.items[i], &next));
    return NULL;
}
