/* Where a job ran out of memory, and where its files cannot tell. */
#pragma once

#include "job/job_summary.h"

struct file_devices {
    VEC(struct file_device) list; /* In the order of the files. */
};

/** Zeroed, it is empty. */
struct coverage {
    struct file_devices with_oom;
    struct file_devices without_memory;  /* Whole files, so each device is NULL. */
    struct file_devices without_history; /* Whole files too. */
    size_t log_count;                    /* Of devices, as is the next. */
    size_t late_log_count;
    uint64_t earlier_oom_count; /* Recorded, but in no log. */
    bool lacks_files;           /* One is unreadable, or a rank is missing. */
};

/** `ret` borrows the job, whose summaries must have kept each device's last OOM. */
MUST_CHECK struct error *find_coverage(const struct job_summary *job, struct coverage *ret);
void coverage_deinit(struct coverage *coverage);

/** Whether every rank has a log from its start, and none has an OOM. */
bool coverage_rules_out_oom(const struct coverage *coverage);
