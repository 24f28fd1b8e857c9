#include "replay/releases.h"

bool stack_has_function(const struct stack_table *table, uint32_t stack, const char *name)
{
    struct id_list frames = stack_table_stack(table, stack);
    for (size_t i = 0; i < frames.count; i++) {
        if (slice_is(stack_table_frame(table, frames.ids[i]).name, name))
            return true;
    }
    return false;
}

static enum release_kind kind_of(const struct replay *replay, int32_t last)
{
    const struct event *event = &replay->events[last], *next = event + 1;
    bool is_retry = last + 1 < replay->event_count && next->stack == event->stack &&
                    (is_reserving(next->action) || next->action == ACTION_OOM);
    if (is_retry || stack_has_function(&replay->snapshot->stacks, event->stack, "empty_cache"))
        return RELEASE_OF_CACHE;
    return event->stack == EMPTY_STACK ? RELEASE_UNKNOWN : RELEASE_OF_POOL;
}

struct release release_ending_at(const struct replay *replay, int32_t last)
{
    int32_t first = last;
    for (; first > 0; first--) {
        const struct event *event = &replay->events[first - 1];
        if (!is_segment_event(event->action) || is_reserving(event->action) ||
            event->stack != replay->events[last].stack)
            break;
    }
    return (struct release){first, kind_of(replay, last)};
}
