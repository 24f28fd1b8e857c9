/* Merges a profile's stacks into a flame tree. */
#pragma once

#include "model/flame_tree.h"

struct merge_options {
    bool reverse;     /* Turn each stack upside down first. */
    bool keeps_order; /* A flame chart: merge only neighbours. Otherwise the largest comes first. */
};

/** `ret` borrows `profile`. Call flame_tree_deinit() even if this fails. */
MUST_CHECK struct error *merge_stacks(const struct profile *profile,
                                      const struct merge_options *options, struct flame_tree *ret);
