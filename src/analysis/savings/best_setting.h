/* The change of the allocator's settings that the simulator finds best, if any helps. */
#pragma once

#include "analysis/whatif/known_runs.h"

enum setting_outcome {
    SETTING_NOT_TRIED,    /* The log cannot drive the simulator, or there is little to gain. */
    SETTING_NOT_REPEATED, /* The simulator does not end as the log does, so it is no guide. */
    SETTING_NONE_HELPS,
    SETTING_HELPS,
};

struct best_setting {
    enum setting_outcome outcome;

    /* The rest is only for SETTING_HELPS. */
    struct slice text; /* A variant's. */
    bool turns_expandable_on;
    bool is_estimate; /* The log starts late, or the simulator departs from it. */
    uint64_t saving;  /* Of reserved memory: at the OOM, or else at the peak. */
    uint64_t spare;   /* After the request that had failed. */
    uint64_t more_stalls;
};

/**
 * If the workload ends in an OOM, a setting helps if it gets past that in every order of addresses.
 * Otherwise it must lower the peak of reserved memory. The arena gets the text. `runs` gets
 * what was simulated on the way.
 */
MUST_CHECK struct error *find_best_setting(const struct workload *workload, struct arena *arena,
                                           struct known_runs *runs, struct best_setting *ret);
