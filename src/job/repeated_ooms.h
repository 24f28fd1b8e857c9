/* The dumps of one recorded process share a log, so a later one repeats the OOMs of an earlier. */
#pragma once

#include "job/file_summary.h"

/**
 * Sets each file's `repeated_oom_count`, and marks an OOM as caught if a later dump shows that the
 * process went on. The dumps of a process must be in order.
 */
MUST_CHECK struct error *match_ooms_of_dumps(struct file_summaries *summaries);

/** The requests that failed since the process's previous dump, whether its log has them or not. */
uint64_t count_new_ooms(const struct file_summary *summary);
