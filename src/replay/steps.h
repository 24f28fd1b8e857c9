/* Finds the steps of a job in its log: from annotations, or else from what repeats. */
#pragma once

#include "replay/replay.h"
#include "stacks/phase.h"

enum {
    FEWEST_STEPS = 3
};

struct steps {
    /* One event of each step, always at the same point in it. Empty, or at least FEWEST_STEPS. */
    VEC(int32_t) marks;
    bool is_annotated;
};

/** The caller frees `marks`. */
MUST_CHECK struct error *find_steps(const struct replay *replay, const struct stack_phase *phases,
                                    struct steps *ret);

/** How many marks there are up to and including `event`. */
size_t step_of(const struct steps *steps, int32_t event);
