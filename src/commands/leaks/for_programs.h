/* leaks as JSON and CSV, which have the same keys however many files there are. */
#pragma once

#include "commands/leaks/job_table.h"

void write_leaks_for_programs(struct report *report, const struct job_summary *job,
                              const struct job_leaks *leaks, const struct options *options);
