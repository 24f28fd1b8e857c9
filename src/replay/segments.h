/* Finds the reserved ranges at the log's start, by undoing its segment events from the end. */
#pragma once

#include "replay/replay.h"

/** The range of each segment event, last event first, with all that can be known of it. */
struct segment_history {
    VEC(struct range) ranges;
};

/** Sets the replay's `start_ranges`. */
MUST_CHECK struct error *undo_segment_events(struct replay *replay, struct segment_history *ret);
