/*
 * A label has only the base name of its file, unless that would confuse two files. Then it has as
 * much of the end of the path as tells them apart: "encoder/model.py" and "decoder/model.py".
 */
#pragma once

#include "stacks/user_code.h"

#define PATH_SEPARATORS "/\\"

/** How much of a frame its label has. */
enum granularity {
    GRANULARITY_LINE,
    GRANULARITY_FUNCTION,
    GRANULARITY_FILE,
};

/**
 * Adds to `short_paths` the ends of those paths that need more than their base name: the user's
 * files that share one, and other files whose labels would be equal.
 */
MUST_CHECK struct error *find_short_paths(const struct stack_table *table,
                                          const struct user_code *user_code,
                                          enum granularity granularity,
                                          struct intern_table *short_paths);

/** The longest end of `path` that is among `short_paths`. False if there is none. */
bool find_path_end(const struct intern_table *short_paths, struct slice path, struct slice *ret);
