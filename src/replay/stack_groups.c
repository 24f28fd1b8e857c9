#include "replay/stack_groups.h"

void stack_groups_deinit(struct stack_groups *groups)
{
    free(groups->first);
    free(groups->allocations);
}

struct error *stack_groups_init(struct stack_groups *groups, const struct replay *replay)
{
    size_t stack_count = intern_count(&replay->snapshot->stacks.stacks);
    TRY(ALLOCATE(&groups->first, stack_count + 2));
    TRY(ALLOCATE(&groups->allocations, replay->allocations.count));

    /* A counting sort. `first` is shifted by one while it serves as the cursors. */
    for (size_t i = 0; i < replay->allocations.count; i++) {
        if (replay->allocations.items[i].is_logged)
            groups->first[replay->allocations.items[i].stack + 2]++;
    }
    for (size_t stack = 2; stack < stack_count + 2; stack++)
        groups->first[stack] += groups->first[stack - 1];
    for (uint32_t i = 0; i < replay->allocations.count; i++) {
        if (replay->allocations.items[i].is_logged)
            groups->allocations[groups->first[replay->allocations.items[i].stack + 1]++] = i;
    }
    return NULL;
}
