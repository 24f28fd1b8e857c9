/* With context="alloc", PyTorch logs each free with the stack that made the block. */
#include "replay/passes.h"

enum {
    /* A few lines may truly free what they made, as `x = torch.randn(n)` does in a loop. */
    FEWEST_STACKS = 8
};

static struct error *are_copies(const struct replay *replay, bool *ret)
{
    CLEANUP(intern_deinit) struct intern_table stacks = {0};
    *ret = false;
    for (size_t i = 0; i < replay->allocations.count; i++) {
        const struct allocation *allocation = &replay->allocations.items[i];
        if (!allocation->is_logged || allocation->freed_stack == EMPTY_STACK)
            continue;
        if (allocation->freed_stack != allocation->stack)
            return NULL;

        uint32_t id;
        if (intern_count(&stacks) < FEWEST_STACKS)
            TRY(intern(&stacks, KEY_OF(allocation->stack), &id));
    }
    *ret = intern_count(&stacks) == FEWEST_STACKS;
    return NULL;
}

struct error *check_free_stacks(struct replay *replay)
{
    TRY(are_copies(replay, &replay->has_copied_free_stacks));
    for (size_t i = 0; i < replay->allocations.count; i++) {
        struct allocation *allocation = &replay->allocations.items[i];
        if (allocation->freed_stack == EMPTY_STACK)
            continue;
        if (!replay->has_copied_free_stacks) {
            replay->has_free_stacks = true;
            break;
        }
        allocation->stack = allocation->freed_stack;
        allocation->freed_stack = EMPTY_STACK;
        allocation->is_before_log = false;
    }
    return NULL;
}
