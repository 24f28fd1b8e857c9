/*
 * A free block is a gap between the active blocks of a segment. For each change, the free blocks
 * that touch its addresses are taken out of the figures before it, and put in again after it.
 */
#include "analysis/running_heap.h"

#include "analysis/heap_usage.h"
#include "replay/seek.h"

#define BEFORE_ANY_MOMENT (LOG_START - 1)

/** What a count is multiplied by. */
enum sign {
    TAKE_OUT = -1,
    PUT_IN = 1,
};

struct addresses {
    uint64_t start, end;
};

struct class_key {
    uint64_t stream, pool[2], flags;
};

struct running_heap running_heap_of(const struct replay *replay)
{
    return (struct running_heap){replay, .event = BEFORE_ANY_MOMENT};
}

void running_heap_deinit(struct running_heap *heap)
{
    for (size_t i = 0; i < heap->classes.count; i++)
        VEC_DEINIT(&heap->classes.items[i].free_sizes);
    VEC_DEINIT(&heap->classes);
    VEC_DEINIT(&heap->changed);
    range_set_deinit(&heap->segments);
    range_set_deinit(&heap->active);
    intern_deinit(&heap->class_keys);
}

static struct class_key class_key_of(const struct range *segment)
{
    return (struct class_key){segment->stream,
                              {segment->pool[0], segment->pool[1]},
                              (segment->is_small ? 1U : 0U) | (segment->is_expandable ? 2U : 0U) |
                                  (segment->unknown_pool ? 4U : 0U)};
}

static struct error *find_class(struct running_heap *heap, const struct range *segment,
                                struct segment_class **ret)
{
    struct class_key key = class_key_of(segment);
    uint32_t id;
    TRY(intern_repeated(&heap->class_keys, KEY_OF(key), &id));
    if (id == heap->classes.count)
        TRY(VEC_PUSH(&heap->classes, (struct segment_class){
                                         .stream = segment->stream,
                                         .pool = {segment->pool[0], segment->pool[1]},
                                         .is_small = segment->is_small,
                                         .is_expandable = segment->is_expandable,
                                         .is_pool_unknown = segment->unknown_pool != 0,
                                     }));
    *ret = &heap->classes.items[id];
    return NULL;
}

static struct error *count_size(struct segment_class *class, uint64_t size, enum sign sign)
{
    TRY(VEC_RESERVE(&class->free_sizes, 1));
    struct size_count *sizes = class->free_sizes.items;
    size_t at = 0;
    for (size_t high = class->free_sizes.count; at < high;) {
        size_t middle = at + (high - at) / 2;
        if (sizes[middle].size >= size)
            high = middle;
        else
            at = middle + 1;
    }

    if (at == class->free_sizes.count || sizes[at].size != size) {
        memmove(sizes + at + 1, sizes + at, (class->free_sizes.count++ - at) * sizeof(*sizes));
        sizes[at] = (struct size_count){size, 0};
    }
    sizes[at].count += (uint64_t)sign;
    if (!sizes[at].count)
        memmove(sizes + at, sizes + at + 1, (--class->free_sizes.count - at) * sizeof(*sizes));
    return NULL;
}

static uint64_t granule_of(const struct running_heap *heap, const struct range *segment)
{
    return granule_size_under(heap->replay->snapshot->heap.large_segment_size, segment->is_small);
}

static uint64_t idle_part(const struct running_heap *heap, const struct range *segment,
                          struct addresses block)
{
    uint64_t size = block.end - block.start;
    if (size == segment->end - segment->start)
        return size;
    return segment->is_expandable ? bytes_in_whole_granules(granule_of(heap, segment),
                                                            block.start - segment->start, size)
                                  : 0;
}

/** The addresses from the active block that begins below `address` to the next. */
static struct addresses gap_near(const struct running_heap *heap, const struct range *segment,
                                 uint64_t address)
{
    const struct range *below = range_set_below(&heap->active, address);
    uint64_t start = MAX(segment->start, below ? below->end : 0);
    const struct range *above = range_set_from(&heap->active, start);
    return (struct addresses){start, MIN(segment->end, above ? above->start : UINT64_MAX)};
}

static struct error *count_in_segment(struct running_heap *heap, const struct range *segment,
                                      struct addresses region, enum sign sign)
{
    struct segment_class *class;
    TRY(find_class(heap, segment, &class));
    uint64_t start = MAX(segment->start, region.start), end = MIN(segment->end, region.end);
    class->reserved += (uint64_t)sign * (end - start);

    for (struct addresses gap = gap_near(heap, segment, start); gap.start <= end;
         gap = gap_near(heap, segment, MAX(gap.start, gap.end) + 1)) {
        if (gap.start < gap.end) {
            class->free_bytes += (uint64_t)sign * (gap.end - gap.start);
            class->free_count += (uint64_t)sign;
            class->idle += (uint64_t)sign * idle_part(heap, segment, gap);
            TRY(count_size(class, gap.end - gap.start, sign));
        }
        if (gap.end == segment->end)
            break;
    }
    return NULL;
}

/** Counts what is reserved in `region`, and the free blocks that overlap or touch it. */
static struct error *count_region(struct running_heap *heap, struct addresses region,
                                  enum sign sign)
{
    for (const struct range *segment =
             range_set_from(&heap->segments, region.start - (region.start > 0));
         segment && segment->start <= region.end;
         segment = range_set_from(&heap->segments, segment->end))
        TRY(count_in_segment(heap, segment, region, sign));
    return NULL;
}

/** Whether a change beside an expandable segment can alter its class or shift its granules. */
static bool alters_whole(const struct running_heap *heap, const struct range *neighbour,
                         const struct range *changed)
{
    if (!neighbour || !neighbour->is_expandable)
        return false;

    uint64_t granule = granule_of(heap, neighbour), offset = neighbour->start % granule;
    return changed->start % granule != offset || changed->end % granule != offset ||
           !neighbour->unknown_pool != !changed->unknown_pool;
}

static struct addresses region_altered_by(const struct running_heap *heap,
                                          const struct range *changed)
{
    const struct range *below = range_set_find(&heap->segments, changed->start - 1);
    const struct range *above = range_set_find(&heap->segments, changed->end);
    if (!alters_whole(heap, below, changed) && !alters_whole(heap, above, changed))
        return (struct addresses){changed->start, changed->end};
    return (struct addresses){below ? below->start : changed->start,
                              above ? above->end : changed->end};
}

/** The first move counts all the free blocks once, at its end. */
static bool is_first_move(const struct running_heap *heap)
{
    return heap->previous_event == BEFORE_ANY_MOMENT;
}

static struct error *change_set(struct running_heap *heap, struct range_set *set,
                                struct range range, bool is_added, struct addresses altered)
{
    if (!is_first_move(heap))
        TRY(count_region(heap, altered, TAKE_OUT));
    TRY(is_added ? range_set_add(set, range) : range_set_remove(set, range.start, range.end));
    return is_first_move(heap) ? NULL : count_region(heap, altered, PUT_IN);
}

static struct error *change_segments(struct running_heap *heap)
{
    const struct replay *replay = heap->replay;
    for (; heap->next_change < replay->changes.count; heap->next_change++) {
        const struct range_change *change = &replay->changes.items[heap->next_change];
        if (change->event > heap->event)
            break;
        if (replay->has_layout)
            TRY(change_set(heap, &heap->segments, change->range, change->is_added,
                           region_altered_by(heap, &change->range)));
    }
    return NULL;
}

/** Adds the blocks that became active, or removes those that ended. */
static struct error *change_blocks(struct running_heap *heap, bool are_added)
{
    for (size_t i = 0; heap->replay->has_layout && i < heap->changed.count; i++) {
        const struct allocation *allocation = heap->changed.items[i];
        struct addresses block = {allocation->address, allocation->address + allocation->size};
        if (allocation_state(allocation, are_added ? heap->previous_event : heap->event) ==
            BLOCK_INACTIVE)
            TRY(change_set(heap, &heap->active, (struct range){block.start, .end = block.end},
                           are_added, block));
    }
    return NULL;
}

/** Lists it only at its last change, and so only once. */
static struct error *list_if_changed(struct running_heap *heap, uint32_t index, int32_t event)
{
    const struct allocation *allocation = &heap->replay->allocations.items[index];
    int32_t last = allocation->done <= heap->event       ? allocation->done
                   : allocation->released <= heap->event ? allocation->released
                                                         : allocation->born;
    if (event != last || allocation_state(allocation, heap->previous_event) ==
                             allocation_state(allocation, heap->event))
        return NULL;
    return VEC_PUSH(&heap->changed, allocation);
}

static struct error *list_changes(struct running_heap *heap)
{
    const struct replay *replay = heap->replay;
    heap->changed.count = 0;
    for (size_t i = 0; is_first_move(heap) && i < replay->unlogged.count; i++)
        TRY(list_if_changed(heap, replay->unlogged.items[i], LOG_START));

    for (int32_t event = MAX(heap->previous_event + 1, 0); event <= heap->event; event++) {
        if (replay->allocation_of_event[event] != NO_INDEX)
            TRY(list_if_changed(heap, replay->allocation_of_event[event], event));
    }
    for (; heap->next_correction < replay->corrections.count; heap->next_correction++) {
        struct correction correction = replay->corrections.items[heap->next_correction];
        if (correction.event > heap->event)
            break;
        TRY(list_if_changed(heap, correction.allocation, correction.event));
    }
    VEC_SORT(&heap->changed, compare_allocation_addresses);
    return NULL;
}

static void count_allocation(struct totals *totals, const struct allocation *allocation,
                             int32_t event, enum sign sign)
{
    enum block_state state = allocation_state(allocation, event);
    if (state == BLOCK_ALLOCATED)
        totals->allocated += (uint64_t)sign * allocation->size;
    if (state != BLOCK_INACTIVE) {
        totals->active += (uint64_t)sign * allocation->size;
        totals->requested += (uint64_t)sign * MIN(allocation->requested, allocation->size);
    }
}

static void update_totals(struct running_heap *heap)
{
    const struct replay *replay = heap->replay;
    for (size_t i = 0; i < heap->changed.count; i++) {
        count_allocation(&heap->totals, heap->changed.items[i], heap->previous_event, TAKE_OUT);
        count_allocation(&heap->totals, heap->changed.items[i], heap->event, PUT_IN);
    }

    uint64_t reserved = heap->next_change ? replay->changes.items[heap->next_change - 1].reserved
                                          : replay->start_ranges.bytes;
    heap->totals.reserved = MAX(reserved, heap->totals.active);
}

struct error *running_heap_move(struct running_heap *heap, int32_t event)
{
    heap->previous_event = heap->event;
    heap->event = event;
    if (is_first_move(heap))
        TRY(range_set_copy(&heap->replay->start_ranges, &heap->segments));

    /* In this order, no two active blocks overlap at any time. */
    TRY(list_changes(heap));
    TRY(change_blocks(heap, false));
    TRY(change_segments(heap));
    TRY(change_blocks(heap, true));
    update_totals(heap);
    return is_first_move(heap) ? count_region(heap, (struct addresses){0, UINT64_MAX}, PUT_IN)
                               : NULL;
}

const struct segment_class *find_free_block(const struct running_heap *heap, uint64_t address,
                                            uint64_t *size)
{
    const struct range *segment = range_set_find(&heap->segments, address);
    if (!segment || range_set_find(&heap->active, address))
        return NULL;

    struct addresses block = gap_near(heap, segment, address);
    struct class_key key = class_key_of(segment);
    uint32_t id;
    *size = block.end - block.start;
    return intern_find(&heap->class_keys, KEY_OF(key), &id) ? &heap->classes.items[id] : NULL;
}
