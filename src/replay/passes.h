/* The passes of replay_init(), in order. */
#pragma once

#include "allocator/sizing.h"
#include "replay/replay.h"
#include "replay/slots.h"

MUST_CHECK static inline struct error *count_event(struct event_counts *counts,
                                                   const struct event *event, int32_t index)
{
    counts->of[event->action]++;
    counts->lacks_a_time |= event->time_us == NO_TIME;
    if (event->action == ACTION_OOM)
        counts->after_last_oom = index + 1;
    return is_segment_event(event->action) ? VEC_PUSH(&counts->segment_events, index) : NULL;
}

/** Fills `counts`, `has_times` and `last_oom`. */
MUST_CHECK struct error *count_events(struct replay *replay, struct early_pairing *early);
/** Pairs allocs with frees and with the final blocks. */
MUST_CHECK struct error *find_lifetimes(struct replay *replay, struct early_pairing *early,
                                        struct slots *ret);
/** Drops the stacks of frees if they are only copies of their allocations'. */
MUST_CHECK struct error *check_free_stacks(struct replay *replay);
struct sizing find_sizing(const struct replay *replay);
/** Works out the reserved ranges and the size of each block, and settles overlaps. */
MUST_CHECK struct error *find_extents(struct replay *replay, struct slots *slots);

void replay_contradict(struct replay *replay, int32_t event, const char *what);
