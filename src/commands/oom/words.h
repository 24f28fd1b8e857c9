/* An OOM's cause in words. */
#pragma once

#include "analysis/oom.h"
#include "write/table/report.h"

#define JOB_WENT_ON " The job caught the error, and went on."

struct oom_words {
    const char *verdict; /* Completes "memory was ...". */
    char clause[80];     /* That, or better words, as a whole clause. */
    char reason[1024];   /* Prose. */
};

struct oom_words oom_words_of(const struct oom *oom);
/** How much must be saved, as a sentence after a space. Empty if the figures do not tell. */
struct sentence describe_least_saving(const struct oom *oom);
