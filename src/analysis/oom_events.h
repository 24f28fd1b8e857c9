/* What the events around an OOM say of it. Each search goes a bounded way from the OOM's event. */
#pragma once

#include "analysis/running_heap.h"

/** The allocations nearest to the OOM on its stream. Each is NULL if there is none. */
struct neighbours {
    const struct allocation *before, *after;
};

struct neighbours find_neighbours(const struct replay *replay, int32_t oom);

/** The allocation whose free, held back by another stream, is completed at `event`; or NULL. */
const struct allocation *late_free_at(const struct replay *replay, int32_t event);

/** Frees that another stream had held back, and that the failing call then completed. */
struct late_frees {
    uint64_t bytes;
    int32_t first_event; /* Of the failing call; the OOM's own if it logged no other. */
};

struct late_frees find_late_frees(const struct replay *replay, int32_t oom);

/** Whether the setting was on, where the file's own may not have held yet. */
bool was_expandable(const struct replay *replay, int32_t oom, const struct running_heap *heap);

/** The bytes of the segments that went back to the driver just before it. */
uint64_t released_before(const struct replay *replay, int32_t oom);
