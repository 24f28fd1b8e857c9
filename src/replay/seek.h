/* Rebuilds the heap of a replay's device as it was at any moment. */
#pragma once

#include "replay/replay.h"

/** Start with `{.replay = replay}`. Moments in ascending order cost only the events between. */
struct seeker {
    const struct replay *replay;
    bool has_begun;
    int32_t event;
    struct range_set ranges;
    size_t next_change, next_allocation;
    VEC(const struct allocation *) active; /* And those still to come that have no alloc event. */
    struct heap heap;
};

void seeker_deinit(struct seeker *seeker);

/**
 * `ret` is valid until the next call, and is in address order. For the dump itself it is the
 * snapshot's own heap, which has the other devices too.
 */
MUST_CHECK struct error *seek_heap(struct seeker *seeker, int32_t event, const struct heap **ret);
