/* leaks over many files: what grows from checkpoint to checkpoint, or within any log. */
#pragma once

#include "cli/options/options.h"
#include "job/job_leaks.h"
#include "write/table/job_files.h"

enum series_rule series_rule_of(const struct options *options);
/** "FILE:LINE:NAME keeps growing, by 1 MiB a step", and where. */
struct sentence describe_growing_site(const struct job_summary *job,
                                      const struct growing_site *site);

/** People see at most `most_rows` of any table but the suspects', which -n bounds. */
void report_job_leaks(struct report *report, const struct job_summary *job,
                      const struct job_leaks *leaks, const struct options *options,
                      size_t most_rows);
/** The JSON of every series. */
void write_series_fields(struct report *report, const struct job_summary *job,
                         const struct all_series *all, const struct options *options);
/** Bytes for each step or second. */
struct cell rate_cell(double bytes, bool is_known);
