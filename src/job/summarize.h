/* Boils a snapshot down to its summary. */
#pragma once

#include "job/file_summary.h"

/** Fills all but `file`. Call file_summary_deinit() even if this fails. */
MUST_CHECK struct error *summarize_file(struct file_summary *summary, struct study *study,
                                        const struct summary_options *options,
                                        struct warnings *warnings);
