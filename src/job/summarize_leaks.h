/* The part of a summary that is about leaks within its log. */
#pragma once

#include "job/file_summary.h"

/** The summary must have a device for each of the analysis's. */
MUST_CHECK struct error *summarize_leaks(struct file_summary *summary, struct analysis *analysis,
                                         const struct summary_options *options);
