/* The OOMs of a snapshot, for oom and for report. */
#pragma once

#include "job/file_summary.h"
#include "write/table/report.h"

enum {
    DEFAULT_OOM_SITES = 8
};

/** The last `most` OOMs of one file of a job, each with up to `most_sites` sites. */
void report_ooms(struct report *report, const struct file_summary *summary, size_t most,
                 size_t most_sites);
void say_no_oom(struct report *report, const struct file_summary *summary);
