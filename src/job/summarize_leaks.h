/* The part of a summary that is about leaks within its log. */
#pragma once

#include "analysis/owners.h"
#include "job/file_summary.h"

/** The summary must have a device for each of the study's replays. */
MUST_CHECK struct error *summarize_leaks(struct file_summary *summary, struct study *study,
                                         struct attribution *attribution,
                                         const struct summary_options *options);
