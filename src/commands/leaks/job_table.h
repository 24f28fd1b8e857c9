/* leaks over many files: what grows from checkpoint to checkpoint, or within any log. */
#pragma once

#include "job/job_leaks.h"
#include "report/question.h"

enum series_rule series_rule_of(const struct question *question);
/** "FILE:LINE:NAME keeps growing, by 1 MiB a step", and where. */
struct sentence describe_growing_site(const struct job_summary *job,
                                      const struct growing_site *site);

/** People see at most `most_rows` of any table but the suspects', which -n bounds. */
void report_job_leaks(struct report *report, const struct job_summary *job,
                      const struct job_leaks *leaks, const struct question *question,
                      size_t most_rows);
