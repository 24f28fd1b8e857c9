#include "replay/segments.h"
#include "replay/passes.h"

static struct error *add_final_segments(struct replay *replay)
{
    const struct heap *heap = &replay->snapshot->heap;
    for (size_t i = 0; i < heap->segments.count; i++) {
        const struct segment *segment = &heap->segments.items[i];
        if (segment->device != replay->device)
            continue;

        struct totals totals = segment_totals(heap, segment);
        uint64_t start = segment->address.bits;
        struct range range = {start,
                              start + totals.reserved,
                              segment->stream.bits,
                              {segment->pool[0], segment->pool[1]},
                              segment->stack,
                              segment->is_expandable,
                              .is_small = segment->is_small};
        TRY(range_set_add(&replay->start_ranges, range));
    }
    return NULL;
}

/** What is reserved at the same place, or is another part of the same expandable segment. */
static const struct range *find_relative(const struct range_set *set, const struct range *range,
                                         bool is_there)
{
    if (is_there)
        return range_set_find(set, range->start);

    const struct range *neighbours[] = {range_set_find(set, range->start - 1),
                                        range_set_find(set, range->end)};
    for (size_t i = 0; range->is_expandable && i < COUNT_OF(neighbours); i++) {
        if (neighbours[i] && neighbours[i]->is_expandable && neighbours[i]->stream == range->stream)
            return neighbours[i];
    }
    return NULL;
}

/** An expandable segment's size class shows in the requests that it served. */
static bool served_small_requests(const struct replay *replay, int32_t index,
                                  const struct range *range)
{
    enum {
        SEARCHED_EVENTS = 1 << 16
    };

    if ((range->end - range->start) % large_segment_size(&replay->snapshot->settings))
        return true;
    for (int32_t i = index; i-- > MAX(index - SEARCHED_EVENTS, 0);) {
        const struct event *event = &replay->events[i];
        if (event->action <= ACTION_FREE_COMPLETED && event->address >= range->start &&
            event->address < range->end)
            return is_small_request(event->size);
    }
    return false;
}

static void name_unknown_pool(const struct replay *replay, int32_t index,
                              struct segment_history *history, struct range *range)
{
    if (index < history->release.first_event) {
        history->release = release_ending_at(replay, index);
        history->released_pool = 0;
    }
    if (!history->released_pool || history->release.kind != RELEASE_OF_POOL)
        history->released_pool = ++history->unknown_pool_count;
    range->release = history->release.kind;
    range->unknown_pool = history->released_pool;
}

/** An event lacks the size class, and often the pool. */
static struct range range_of(const struct replay *replay, int32_t index,
                             struct segment_history *history)
{
    const struct event *event = &replay->events[index];
    const struct event_context *context = event_context(&replay->snapshot->log, event);
    struct range range = {
        .start = event->address,
        .end = event->address + event->size,
        .stream = context->stream,
        .pool = {context->pool[0], context->pool[1]},
        .stack = is_reserving(event->action) ? event->stack : EMPTY_STACK,
        .is_expandable = event->action >= ACTION_SEGMENT_MAP,
    };

    const struct range *relative =
        find_relative(&replay->start_ranges, &range, is_reserving(event->action));
    if (relative)
        range.is_small = relative->is_small;
    else
        range.is_small = range.is_expandable ? served_small_requests(replay, index, &range)
                                             : event->size == SMALL_SEGMENT;
    if (context->has_pool)
        return range;

    if (relative) {
        memcpy(range.pool, relative->pool, sizeof(range.pool));
        range.release = relative->release;
        range.unknown_pool = relative->unknown_pool;
    } else if (!is_reserving(event->action)) {
        name_unknown_pool(replay, index, history, &range);
    }
    return range;
}

struct error *undo_segment_events(struct replay *replay, struct segment_history *ret)
{
    struct range_set *set = &replay->start_ranges;
    TRY(add_final_segments(replay));
    ret->release.first_event = replay->event_count;

    for (size_t left = replay->counts.segment_events.count; left-- > 0;) {
        int32_t i = replay->counts.segment_events.items[left];
        const struct event *event = &replay->events[i];
        struct range range = range_of(replay, i, ret);
        bool was_reserved = is_reserving(event->action);
        uint64_t expected = was_reserved ? set->bytes - event->size : set->bytes + event->size;
        TRY(VEC_PUSH(&ret->ranges, range));
        TRY(was_reserved ? range_set_remove(set, range.start, range.end)
                         : range_set_add(set, range));
        if (set->bytes != expected)
            replay_contradict(replay, i, "a segment event does not fit the final segments");
    }
    return NULL;
}
