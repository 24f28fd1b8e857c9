/* What a device's log would have done under other settings, another capacity or another batch. */
#pragma once

#include "analysis/whatif/known_runs.h"

enum {
    MAX_BATCH = 1 << 29
};

struct whatif_options {
    VEC(const char *) settings; /* If there are none, the recorded and the usual ones are run. */
    bool has_capacity;
    uint64_t capacity;
    struct batch_change batch;
};

struct whatif_run {
    struct variant variant;
    bool has_result;
    struct run_result result; /* In the order of blocks that the log shows. */

    /* Over all the orders. */
    uint64_t lowest_reserved, highest_reserved;
    bool order_decides_fit;

    uint64_t smallest_capacity; /* NO_LIMIT if there is none. */
    uint64_t largest_batch;     /* 0 if not even 1 fits; NO_LIMIT if unknown. */
};

struct whatif {
    struct workload workload;
    struct self_check check;
    struct capacity capacity;
    struct batch_change batch;
    uint64_t scaling_count; /* Of the requests, if the batch changes. */
    bool has_usual_runs;
    bool runs_once; /* Then no run has another order, a smallest capacity or a largest batch. */
    VEC(struct whatif_run) runs; /* As they were given, or else the best first. */
    struct arena arena;
};

/** It is of the analysis's worst device, and borrows from it. `workers` is 0 for the default. */
MUST_CHECK struct error *whatif_init(struct whatif *whatif, struct analysis *analysis,
                                     const struct whatif_options *options, size_t workers);

struct usual_whatif_options {
    bool runs_once;
    const struct known_runs *known; /* Of the same device; or NULL. */
    size_t workers;
};

/** The same for any device, with the usual settings and the job as it is. */
MUST_CHECK struct error *whatif_init_usual(struct whatif *whatif, struct analysed_device *device,
                                           const struct usual_whatif_options *options);
void whatif_deinit(struct whatif *whatif);

/** Whether the log is whole, the simulator repeats it, and the job itself is not changed. */
bool whatif_is_exact(const struct whatif *whatif);
/** NULL if the recorded settings are not among those given. */
const struct whatif_run *recorded_run(const struct whatif *whatif);
