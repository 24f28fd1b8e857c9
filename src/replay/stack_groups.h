/* The allocations that the log records, grouped by stack and in order of birth. */
#pragma once

#include "replay/replay.h"

struct stack_groups {
    uint32_t *first; /* By stack: an index of `allocations`. It has one more at its end. */
    uint32_t *allocations;
};

MUST_CHECK struct error *stack_groups_init(struct stack_groups *groups,
                                           const struct replay *replay);
void stack_groups_deinit(struct stack_groups *groups);

static inline struct id_list stack_group(const struct stack_groups *groups, uint32_t stack)
{
    return (struct id_list){groups->allocations + groups->first[stack],
                            groups->first[stack + 1] - groups->first[stack]};
}
