#include "analysis/oom_events.h"

enum {
    SEARCHED_EVENTS = 4096,
    LONGEST_PROMPT_FREE_US = 20,
};

static const struct allocation *allocation_of(const struct replay *replay, int32_t event)
{
    uint32_t index = replay->allocation_of_event[event];
    return index == NO_INDEX ? NULL : &replay->allocations.items[index];
}

static const struct allocation *nearest_on_stream(const struct replay *replay, int32_t oom,
                                                  int32_t step)
{
    uint64_t stream = event_context(&replay->snapshot->log, &replay->events[oom])->stream;
    for (int32_t event = oom + step, left = SEARCHED_EVENTS;
         left && event >= 0 && event < replay->event_count; event += step, left--) {
        const struct allocation *allocation = allocation_of(replay, event);
        if (allocation && allocation->born == event && allocation->stream == stream)
            return allocation;
    }
    return NULL;
}

struct neighbours find_neighbours(const struct replay *replay, int32_t oom)
{
    return (struct neighbours){nearest_on_stream(replay, oom, -1),
                               nearest_on_stream(replay, oom, 1)};
}

/* A free that waits for no stream is completed at once, by the call that requested it. */
const struct allocation *late_free_at(const struct replay *replay, int32_t event)
{
    const struct allocation *allocation = allocation_of(replay, event);
    if (!allocation || allocation->done != event || allocation->released == event)
        return NULL;
    if (allocation->released != event - 1 || event == 0)
        return allocation;

    const struct event *request = &replay->events[event - 1], *completion = request + 1;
    bool is_late =
        request->stack != completion->stack ||
        (replay->has_times && (request->stack == EMPTY_STACK || !replay->has_free_stacks) &&
         completion->time_us - request->time_us > LONGEST_PROMPT_FREE_US);
    return is_late ? allocation : NULL;
}

struct late_frees find_late_frees(const struct replay *replay, int32_t oom)
{
    struct late_frees frees = {0, oom};
    for (int32_t event = oom - 1; event >= MAX(oom - SEARCHED_EVENTS, 0); event--) {
        const struct allocation *allocation = late_free_at(replay, event);
        if (!allocation && !is_segment_event(replay->events[event].action))
            break;
        frees.bytes += allocation ? allocation->size : 0;
        frees.first_event = event;
    }
    return frees;
}

static bool has_expandable_segment(const struct running_heap *heap)
{
    for (size_t i = 0; i < heap->classes.count; i++) {
        if (heap->classes.items[i].is_expandable && heap->classes.items[i].reserved)
            return true;
    }
    return false;
}

/** The first event from `oom` in one direction that takes memory from the driver, or NULL. */
static const struct event *nearest_reserving(const struct replay *replay, int32_t oom, int32_t step)
{
    for (int32_t event = oom, left = SEARCHED_EVENTS;
         left && event >= 0 && event < replay->event_count; event += step, left--) {
        if (is_reserving(replay->events[event].action))
            return &replay->events[event];
    }
    return NULL;
}

bool was_expandable(const struct replay *replay, int32_t oom, const struct running_heap *heap)
{
    const struct settings *settings = &replay->snapshot->settings;
    if (!settings->is_recorded)
        return has_expandable_segment(heap);

    /* If nothing is reserved after the OOM, the job probably ended there, with these settings. */
    if (oom >= replay->doubts.expandable_until || !nearest_reserving(replay, oom, 1))
        return settings->expandable_segments;
    const struct event *before = nearest_reserving(replay, oom, -1);
    return before ? before->action == ACTION_SEGMENT_MAP : has_expandable_segment(heap);
}

uint64_t released_before(const struct replay *replay, int32_t oom)
{
    uint64_t bytes = 0;
    for (int32_t event = oom - 1; event >= MAX(oom - SEARCHED_EVENTS, 0) &&
                                  replay->events[event].action == ACTION_SEGMENT_FREE;
         event--)
        bytes = MIN(bytes + replay->events[event].size, MAX_EVENT_SIZE);
    return bytes;
}
