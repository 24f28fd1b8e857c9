#include "analyze/replay/rewind.h"

void rewinder_deinit(struct rewinder *rewinder)
{
    range_set_deinit(&rewinder->ranges);
    VEC_DEINIT(&rewinder->active);
    heap_deinit(&rewinder->heap);
}

static struct error *restart(struct rewinder *rewinder)
{
    const struct replay *replay = rewinder->replay;
    rewinder_deinit(rewinder);
    *rewinder = (struct rewinder){.replay = replay, .has_begun = true};

    for (size_t i = 0; i < replay->allocations.count; i++) {
        if (!replay->allocations.items[i].is_logged)
            TRY(VEC_PUSH(&rewinder->active, &replay->allocations.items[i]));
    }
    return range_set_copy(&replay->start_ranges, &rewinder->ranges);
}

static struct error *advance_ranges(struct rewinder *rewinder)
{
    const struct replay *replay = rewinder->replay;
    for (; rewinder->next_change < replay->changes.count; rewinder->next_change++) {
        const struct range_change *change = &replay->changes.items[rewinder->next_change];
        if (change->event > rewinder->event)
            break;
        if (replay->has_layout)
            TRY(change->is_added
                    ? range_set_add(&rewinder->ranges, change->range)
                    : range_set_remove(&rewinder->ranges, change->range.start, change->range.end));
    }
    return NULL;
}

static int compare_by_address(const void *left, const void *right)
{
    uint64_t a = (*(const struct allocation *const *)left)->address;
    uint64_t b = (*(const struct allocation *const *)right)->address;
    return COMPARE(a, b);
}

static struct error *advance_allocations(struct rewinder *rewinder)
{
    const struct replay *replay = rewinder->replay;
    size_t kept = 0;
    for (size_t i = 0; i < rewinder->active.count; i++) {
        if (rewinder->active.items[i]->done > rewinder->event)
            rewinder->active.items[kept++] = rewinder->active.items[i];
    }
    rewinder->active.count = kept;

    for (; rewinder->next_allocation < replay->allocations.count; rewinder->next_allocation++) {
        const struct allocation *allocation = &replay->allocations.items[rewinder->next_allocation];
        if (!allocation->is_logged)
            continue;
        if (allocation->born > rewinder->event)
            break;
        if (allocation->done > rewinder->event)
            TRY(VEC_PUSH(&rewinder->active, allocation));
    }

    VEC_SORT(&rewinder->active, compare_by_address);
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
static struct error *add_segment(struct rewinder *rewinder, const struct range *range, size_t *next)
{
    static const struct block FREE = {.state = BLOCK_INACTIVE};
    struct heap *heap = &rewinder->heap;
    struct segment segment = {
        .address = {range->start, false},
        .stream = {range->stream, false},
        .pool = {range->pool[0], range->pool[1]},
        .first_block = heap->blocks.count,
        .device = rewinder->replay->device,
        .is_expandable = range->is_expandable,
        .is_small = range->is_small,
    };
    TRY(VEC_PUSH(&heap->segments, segment));

    uint64_t cursor = range->start;
    for (; *next < rewinder->active.count && rewinder->active.items[*next]->address < range->end;
         ++*next) {
        const struct allocation *allocation = rewinder->active.items[*next];
        uint64_t end =
            allocation->address + MIN(allocation->size, range->end - allocation->address);
        if (allocation->born > rewinder->event)
            continue;
        TRY(add_block(heap, FREE, &cursor, allocation->address));
        TRY(add_block(heap, block_of(allocation, rewinder->event), &cursor, end));
    }
    return add_block(heap, FREE, &cursor, range->end);
}

static struct error *add_stand_in(struct rewinder *rewinder)
{
    const struct replay *replay = rewinder->replay;
    uint64_t free_bytes = replay->start_ranges.bytes;
    if (rewinder->next_change)
        free_bytes = replay->changes.items[rewinder->next_change - 1].reserved;

    TRY(heap_open_stand_in(&rewinder->heap, replay->device));
    for (size_t i = 0; i < rewinder->active.count; i++) {
        const struct allocation *allocation = rewinder->active.items[i];
        struct block block = block_of(allocation, rewinder->event);
        block.address = allocation->address;
        block.size = allocation->size;
        free_bytes -= MIN(free_bytes, block.size);
        TRY(heap_add_to_stand_in(&rewinder->heap, block));
    }
    return heap_close_stand_in(&rewinder->heap, free_bytes);
}

struct error *rewind_to(struct rewinder *rewinder, int32_t event, const struct heap **ret)
{
    *ret = &rewinder->replay->snapshot->heap;
    if (event == rewinder->replay->event_count)
        return NULL;

    if (!rewinder->has_begun || event < rewinder->event)
        TRY(restart(rewinder));
    rewinder->event = event;
    TRY(advance_ranges(rewinder));
    TRY(advance_allocations(rewinder));

    *ret = &rewinder->heap;
    rewinder->heap.segments.count = rewinder->heap.blocks.count = 0;
    if (!rewinder->replay->has_layout)
        return add_stand_in(rewinder);

    size_t next = 0;
    for (size_t i = 0; i < rewinder->ranges.ranges.count; i++)
        TRY(add_segment(rewinder, &rewinder->ranges.ranges.items[i], &next));
    return NULL;
}
