/* Merges a profile's stacks into a flame tree. */
#pragma once

#include "model/flame_tree.h"

#define NO_END UINT32_MAX

struct merge_options {
    bool reverse;     /* Turn each stack upside down first. */
    bool keeps_order; /* A flame chart: merge only neighbours. Otherwise the largest comes first. */
    bool shows_losses; /* See struct flame_tree. */
};

struct merge_job {
    const struct profile *profile;
    struct merge_options options;
    enum frame_choice frames; /* One that the profile has. */
    size_t most_nodes;        /* Thin frames are left out to stay near this, unless it is 0. */

    /* NULL, or is filled for each sample: twice its last node, plus 1 if frames after that were
     * left out; NO_END if it is not drawn. */
    uint32_t *ends;
};

/** `ret` borrows the profile. */
MUST_CHECK struct error *merge_stacks(const struct merge_job *job, struct flame_tree *ret);
