/* A set of POSIX extended regular expressions, with `\d` added. A zeroed set is empty. */
#pragma once

#include "base/buffer.h"

#include <stdbool.h>

struct patterns {
    struct pattern *first;
};

/** Borrows `expression`. */
MUST_CHECK struct error *patterns_add(struct patterns *patterns, const char *expression);
void patterns_deinit(struct patterns *patterns);

static inline bool patterns_are_empty(const struct patterns *patterns)
{
    return !patterns->first;
}

/** Appends " OPTION 'EXPRESSION'" for each, in the order in which they were added. */
void patterns_describe(const struct patterns *patterns, const char *option, struct buffer *out);

/** Whether any expression matches anywhere in `text`. */
MUST_CHECK struct error *patterns_match(const struct patterns *patterns, const char *text,
                                        bool *ret);
