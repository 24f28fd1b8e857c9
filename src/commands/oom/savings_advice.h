/* The advice that comes from a moment's savings, and from the job's other devices. */
#pragma once

#include "commands/oom/advice.h"
#include "job/imbalance.h"
#include "job/job_summary.h"

/** What the advice on any OOM of a job draws on. It borrows the job. */
struct job_advisor {
    const struct job_summary *job;
    struct imbalance imbalance;
};

MUST_CHECK struct error *job_advisor_init(struct job_advisor *advisor,
                                          const struct job_summary *job);

/** `oom` is one of the summary's. */
struct advice advice_for_oom(const struct job_advisor *job, const struct file_summary *summary,
                             const struct explained_oom *oom);
struct advice advice_for_peak(const struct savings *savings);

/** "Rank 0 peaks at …", for a job that has an imbalance. */
struct sentence describe_imbalance(const struct job_advisor *advisor);
