/* The sites that keep growing within one log, or that hold old memory. */
#pragma once

#include "cli/options/options.h"
#include "write/table/job_files.h"

void report_log_leaks(struct report *report, const struct file_summary *summary,
                      const struct options *options);
/** Innermost first. */
void report_leak_stack(struct report *report, const struct leak *leak);

enum {
    DEFAULT_LEAK_ROWS = 20
};
