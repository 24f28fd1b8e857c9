/* One row of the table of options. */
#pragma once

#include "base/error.h"

struct option {
    const char *name;
    const char *alias;      /* Another spelling, or NULL. */
    const char *value_name; /* NULL for a flag. Choices are joined by '|'. */
    const char *help;
    const char *section;   /* The heading in --help. */
    unsigned commands;     /* A bit for each enum command_id. */
    unsigned formats;      /* Those that it has an effect on; 0 for all. */
    unsigned diff_formats; /* The same for diff, whose pictures and tables differ; 0 if not. */
    bool alters_stacks;    /* So --compat refuses it. */
    const char *excludes;  /* The options that it cannot go with, joined by spaces; or NULL. */

    /** Stores `value`, which is NULL for a flag, in `field`. */
    struct error *(*store)(const struct option *option, const char *value, void *field);
    size_t offset; /* Of the field, in struct options. */
    double lowest, highest;
};
