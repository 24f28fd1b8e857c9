/* Adds profiles into one, which has a single sample for each distinct line. */
#pragma once

#include "model/profile.h"
#include "stacks/line_mapping.h"

/** Start with `{.profile = empty}`. */
struct profile_sum {
    struct profile *profile;
    struct intern_table lines; /* (prefix, stack, variants), whose id is an index of the samples. */
    VEC(uint32_t) path;
    struct buffer scratch;
};

/** How a profile is added. */
struct addend {
    const char *root;                   /* A level to put before each of its lines, or NULL. */
    const struct line_mapping *mapping; /* New names for its labels, or NULL. */
    unsigned dropped_levels;            /* A bit for each level of a prefix to leave out. */
    bool is_before; /* Its weights are the first counts of a differential profile. */
};

/** Leaves the profile. */
void profile_sum_deinit(struct profile_sum *sum);
MUST_CHECK struct error *profile_sum_add(struct profile_sum *sum, const struct profile *other,
                                         const struct addend *addend);
