/* Merges a profile's stacks into a flame tree. */
#pragma once

#include "model/flame_tree.h"

struct merge_options {
    bool reverse;     /* Turn each stack upside down first. */
    bool keeps_order; /* A flame chart: merge only neighbours. Otherwise the largest comes first. */
    bool shows_losses; /* See struct flame_tree. The profile must have one sample for each stack. */
};

/** `ret` borrows `profile`. Call flame_tree_deinit() even if this fails. */
MUST_CHECK struct error *merge_stacks(const struct profile *profile,
                                      const struct merge_options *options, struct flame_tree *ret);
