/* Each OOM with its verdict and what filled the device, as text that outlives the snapshot. */
#pragma once

#include "analysis/analysis.h"
#include "analysis/oom.h"
#include "analysis/savings/savings.h"
#include "model/sites.h"

struct explained_oom {
    int32_t device, event;
    int64_t time_us; /* Never before that of the device's previous OOM. */
    bool has_time;
    double seconds;      /* From the first event. */
    struct slice moment; /* In words. */

    struct oom oom;
    bool was_caught; /* The job went on after it. */
    bool has_stack;
    struct slice site, via; /* Of the request. `via` may be empty. */
    struct sites holders;

    /* A group has one device, site and verdict. Only its last OOM has these. */
    uint64_t group_count;
    uint64_t smallest_request, largest_request;
    const struct savings *savings; /* Only for a device's last few groups; else NULL. */
};

struct explained_ooms {
    VEC(struct explained_oom) list; /* Of all devices, in order of time. */
};

enum {
    GROUPS_WITH_SAVINGS = 3
};

/* The caller frees `ret->list`; the arena has the rest. */

/** Explains each device's last `most` OOMs. */
MUST_CHECK struct error *explain_ooms(struct analysis *analysis, size_t most, size_t most_sites,
                                      struct arena *arena, struct explained_ooms *ret);
/** Then fills `savings`. */
MUST_CHECK struct error *add_oom_savings(struct analysis *analysis, struct arena *arena,
                                         struct explained_ooms *ret);

/** Whether a leak held a quarter of all that was wanted, and more than the request lacked. */
bool leak_filled_device(const struct explained_oom *oom);
