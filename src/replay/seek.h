/* Rebuilds the heap of a replay's device as it was at any moment. */
#pragma once

#include "replay/replay.h"

/** The state of a device just after an event. */
struct seek_position {
    int32_t event;
    struct range_set ranges;
    size_t next_change, next_allocation;
    VEC(const struct allocation *) active; /* And those still to come that have no alloc event. */
};

/**
 * Start with `{.replay = replay}`. It leaves checkpoints as it goes forward, so that a later seek,
 * in either direction, costs only the events after the nearest one.
 */
struct seeker {
    const struct replay *replay;
    VEC(struct seek_position) checkpoints; /* In order. The first is at LOG_START. */
    struct seek_position position;
    struct heap heap;
};

void seeker_deinit(struct seeker *seeker);

/** For qsort(), on pointers to the allocations of one replay. */
int compare_allocation_addresses(const void *left, const void *right);

/** `event` is LOG_START or in the log. `ret` is in address order, and valid until the next call. */
MUST_CHECK struct error *seek_heap(struct seeker *seeker, int32_t event, const struct heap **ret);
