/* Finds the reserved ranges at the log's start, by undoing its segment events from the end. */
#pragma once

#include "replay/releases.h"

/** The range of each segment event, last event first, with all that can be known of it. */
struct segment_history {
    VEC(struct range) ranges;
    uint32_t unknown_pool_count; /* The highest `unknown_pool` of any range. */
    struct release release;      /* The one being undone. */
    uint32_t released_pool;      /* Its `unknown_pool`, if it is of one pool and has one yet. */
};

/** Sets the replay's `start_ranges`. */
MUST_CHECK struct error *undo_segment_events(struct replay *replay, struct segment_history *ret);
