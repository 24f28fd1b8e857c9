/* Makes the summary of a snapshot. */
#pragma once

#include "job/file_summary.h"

/** Fills all but `file`. The summary has a device for each of the analysis's, in the same order. */
MUST_CHECK struct error *summarize_file(struct file_summary *summary, struct analysis *analysis,
                                        const struct summary_options *options);
