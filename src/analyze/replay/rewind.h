/* Rebuilds the heap of a replay's device as it was at any moment. */
#pragma once

#include "analyze/replay/replay.h"

/** Start with `{.replay = replay}`. Moments in ascending order cost only the events between. */
struct rewinder {
    const struct replay *replay;
    bool has_begun;
    int32_t event;
    struct range_set ranges;
    size_t next_change, next_allocation;
    VEC(const struct allocation *) active; /* And those still to come that have no alloc event. */
    struct heap heap;
};

void rewinder_deinit(struct rewinder *rewinder);

/**
 * `ret` is valid until the next call, and is in address order. For the dump itself it is the
 * snapshot's own heap, which has the other devices too.
 */
MUST_CHECK struct error *rewind_to(struct rewinder *rewinder, int32_t event,
                                   const struct heap **ret);
