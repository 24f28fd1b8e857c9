/* Finds the word that a mistyped one was meant to be. Start with `{.typed = word}`. */
#pragma once

#include "base/slice.h"

struct suggestion {
    struct slice typed;
    const char *best; /* NULL until a candidate is close enough. */
    size_t distance;
};

void suggestion_consider(struct suggestion *suggestion, const char *candidate);
