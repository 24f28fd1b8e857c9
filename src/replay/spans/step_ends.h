/* Where the training steps of a log end. */
#pragma once

#include "replay/spans/finder.h"

struct step_end {
    int32_t event;
    uint32_t backward_call; /* The stack that ran its last backward pass, or EMPTY_STACK. */
    bool has_optimizer_step;
};

struct step_ends {
    VEC(struct step_end) list;
};

/** The caller frees `ret->list`. */
MUST_CHECK struct error *find_step_ends(const struct span_finder *finder, struct step_ends *ret);
