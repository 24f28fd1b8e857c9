/*
 * Memory that piles up for several steps and is then freed all at once, as tensors in a reference
 * cycle are when Python's collector runs. It is no leak, but it raises the peak.
 */
#pragma once

#include "analysis/analysis.h"
#include "model/sites.h"

/** The largest pile of one site. */
struct garbage {
    int32_t device;
    struct site site;
    struct slice freed_site; /* Empty if unknown. */
    int32_t freed_event;
    uint32_t steps;
    bool is_by_collector; /* C++ frames show it. Otherwise the job may clear a list there. */
};

struct garbage_list {
    VEC(struct garbage) list;
};

/** Adds a device's, largest first. It needs its categories. The arena gets the texts. */
MUST_CHECK struct error *find_garbage(struct analysis *analysis, const struct spans *spans,
                                      struct arena *arena, struct garbage_list *ret);
