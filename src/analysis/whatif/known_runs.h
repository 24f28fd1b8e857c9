/* The runs that the search for advice has made, so that a table need not make them again. */
#pragma once

#include "analysis/whatif/run.h"
#include "analysis/whatif/variants.h"

/** They are of the job as it is, with capacity_from_log(). Zeroed, it has none. */
struct known_runs {
    bool has_check;
    int32_t final_oom; /* Of their workload. */
    struct self_check check;

    unsigned variants; /* A bit for each that has a result, in the order of add_usual_variants(). */
    struct run_result results[MOST_USUAL_VARIANTS];
};
