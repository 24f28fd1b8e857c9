/* A job's files side by side: the worst rank, and the spread. */
#pragma once

#include "job/spread.h"
#include "write/table/job_files.h"

/** A table with a row for each device of a file. */
void report_file_devices(struct report *report, const struct job_summary *job,
                         const struct file_device *devices, size_t count);
/** Names the worst rank, the spread, and what the highest holds beyond the median. */
void report_spread(struct report *report, const struct job_summary *job,
                   const struct spread *spread);
