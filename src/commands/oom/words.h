/* An OOM's verdict and advice, in words. */
#pragma once

#include "analysis/oom.h"

enum {
    MAX_ADVICE = 5
};

struct oom_words {
    const char *verdict; /* Completes "memory was ...". */
    char reason[640];
    char advice[MAX_ADVICE][320]; /* The likeliest cure first. */
    size_t advice_count;
};

struct oom_words oom_words_of(const struct oom *oom);
