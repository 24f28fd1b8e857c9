/* One device or rank that holds several times what the others do. */
#pragma once

#include "job/file_summary.h"

/** It borrows from the summaries, and is zeroed if the job is balanced. */
struct imbalance {
    struct file_device highest;
    uint64_t others; /* The median of their peaks. */
    size_t other_count;
    uint64_t saving;   /* If all had the same. */
    struct slice site; /* Where it holds the most beyond the median; may be empty. */
    uint64_t site_excess;
};

/** The summaries need their `peak_sites`. */
MUST_CHECK struct error *find_imbalance(const struct file_summaries *summaries,
                                        struct imbalance *ret);
