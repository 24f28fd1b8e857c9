/* The OOMs of a snapshot, for oom and for report. */
#pragma once

#include "commands/oom/savings_advice.h"

enum {
    DEFAULT_OOM_SITES = 8
};

/** The last `most` OOMs of one file of a job, each with up to `most_sites` sites. */
struct oom_listing {
    const struct job_advisor *advisor;
    const struct file_summary *summary;
    size_t most, most_sites;
    const struct explained_oom *advised; /* One whose advice stands elsewhere; or NULL. */
};

void report_ooms(struct report *report, const struct oom_listing *listing);
void say_no_oom(struct report *report, const struct file_summary *summary);
