/* Each OOM with its verdict and what filled the device, as text that outlives the snapshot. */
#pragma once

#include "analysis/analysis.h"
#include "analysis/oom.h"
#include "model/sites.h"

struct explained_oom {
    int32_t device, event;
    int64_t time_us; /* Never before that of the device's previous OOM. */
    bool has_time;
    double seconds;      /* From the first event. */
    struct slice moment; /* In words. */

    struct oom oom;
    bool has_stack;
    struct slice site, via; /* Of the request. `via` may be empty. */
    struct sites holders;
};

struct explained_ooms {
    VEC(struct explained_oom) list; /* Of all devices, in order of time. */
};

/** Explains each device's last `most` OOMs. The caller frees `ret->list`; the arena has the rest.
 */
MUST_CHECK struct error *explain_ooms(struct analysis *analysis, size_t most, size_t most_sites,
                                      struct arena *arena, struct explained_ooms *ret);
