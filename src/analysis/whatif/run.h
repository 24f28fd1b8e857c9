/* One run of a workload through the simulator. */
#pragma once

#include "analysis/whatif/capacity.h"

/** Both are 0 if the batch stays as it is. */
struct batch_change {
    uint64_t from, to;
};

enum logged_addresses {
    LOGGED_ADDRESSES_UNUSED,
    LOGGED_ADDRESSES_WHILE_ALIKE, /* Segments get them until the run departs from the log. */
    LOGGED_ADDRESSES_THROUGHOUT,
};

struct run_options {
    struct settings settings;
    struct capacity capacity;
    enum block_order order;
    enum logged_addresses addresses;
    struct batch_change batch;
    bool ignores;         /* The requests that are marked so. */
    uint64_t stops_above; /* If not 0, the run is cut short once more than this is reserved. */
};

struct run_result {
    int32_t oom_event; /* At which the run ended; NEVER if it fits. */
    uint64_t peak_allocated, peak_reserved, retries, stalls;
    uint64_t caught_ooms;   /* Requests that the job got over in the log, and that still fail. */
    uint64_t last_reserved; /* At its end, with the cache emptied. */
    uint64_t least_refused;

    uint64_t same_addresses;  /* As in the log. */
    int32_t first_difference; /* NEVER if there is none. */
};

static inline bool run_fits(const struct run_result *result)
{
    return result->oom_event == NEVER;
}

/** Then the result is only of the calls up to there. */
static inline bool is_cut_short(const struct run_options *options, uint64_t peak_reserved)
{
    return options->stops_above && peak_reserved > options->stops_above;
}

/** It only reads the workload, so several can run at once. */
MUST_CHECK struct error *run_workload(const struct workload *workload,
                                      const struct run_options *options, struct run_result *ret);

/** How well the simulator repeats the log, under the recorded settings. */
struct self_check {
    struct run_result result;
    enum block_order order; /* The one that does best. */
    bool repeats_end;       /* The run ends as the log does: in its OOM, or in none. */
};

MUST_CHECK struct error *check_against_log(const struct workload *workload, struct self_check *ret);

static inline bool repeats_log(const struct self_check *check)
{
    return check->repeats_end && check->result.first_difference == NEVER;
}
