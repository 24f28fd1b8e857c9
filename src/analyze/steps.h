/* Finds the steps of a job in its log: from annotations, or else from what repeats. */
#pragma once

#include "analyze/purpose.h"
#include "analyze/replay/replay.h"

enum {
    FEWEST_STEPS = 3
};

struct steps {
    /* One event of each step, always at the same point in it. Empty, or at least FEWEST_STEPS. */
    VEC(int32_t) marks;
    bool is_annotated;
};

/** Free `marks` even if this fails. */
MUST_CHECK struct error *find_steps(const struct replay *replay,
                                    const struct stack_purpose *purposes, struct steps *ret);

/** How many marks there are up to and including `event`. */
size_t step_of(const struct steps *steps, int32_t event);

/** The allocations that the log records, grouped by stack and in order of birth. */
struct stack_groups {
    uint32_t *first; /* By stack: an index of `allocations`. It has one more at its end. */
    uint32_t *allocations;
};

/** Call stack_groups_deinit() even if this fails. */
MUST_CHECK struct error *stack_groups_init(struct stack_groups *groups,
                                           const struct replay *replay);
void stack_groups_deinit(struct stack_groups *groups);

static inline struct id_list stack_group(const struct stack_groups *groups, uint32_t stack)
{
    return (struct id_list){groups->allocations + groups->first[stack],
                            groups->first[stack + 1] - groups->first[stack]};
}
