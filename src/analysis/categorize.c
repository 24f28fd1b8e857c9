#include "analysis/categorize.h"

/* What is freed within this many events was made for one computation: some 16 allocations. */
enum {
    SHORT_LIFE = 48
};

/** The part of a training step that a stack belongs to, or PHASE_COMMUNICATION for any. */
static enum phase step_part_of(const struct stack_phase *stack)
{
    if (stack->phase == PHASE_COMMUNICATION || stack->phase == PHASE_CACHE)
        return PHASE_COMMUNICATION;

    /* With only Python stacks on, the backward pass has none. */
    if (stack->is_in_backward || stack->phase == PHASE_NO_STACK || stack->phase == PHASE_GRADIENT)
        return PHASE_BACKWARD;
    return stack->phase == PHASE_OPTIMIZER_MATH ? PHASE_OPTIMIZER : stack->phase;
}

/** `phase_end` is the next event at which another phase allocates, or NEVER. */
static enum category infer(const struct allocation *allocation, enum phase phase, int32_t phase_end)
{
    bool is_kept = allocation->released == NEVER || allocation->born == LOG_START;
    bool is_short = !is_kept && allocation->released - allocation->born < SHORT_LIFE;
    bool outlives_phase = is_kept || allocation->released > phase_end;

    switch (phase) {
    case PHASE_NO_STACK:
        return CATEGORY_UNKNOWN;
    case PHASE_INPUT:
        return CATEGORY_INPUTS;
    case PHASE_COMMUNICATION:
        return CATEGORY_COMMUNICATION;
    case PHASE_GRADIENT:
        return CATEGORY_GRADIENTS;
    case PHASE_OPTIMIZER_MATH:
        return CATEGORY_TEMPORARIES;
    case PHASE_OPTIMIZER:
        return outlives_phase && !is_short ? CATEGORY_OPTIMIZER_STATE : CATEGORY_TEMPORARIES;
    case PHASE_BACKWARD:
        return outlives_phase && !is_short ? CATEGORY_GRADIENTS : CATEGORY_TEMPORARIES;
    case PHASE_FORWARD:
        return outlives_phase || !is_short ? CATEGORY_ACTIVATIONS : CATEGORY_TEMPORARIES;
    case PHASE_SETUP:
        return is_short ? CATEGORY_TEMPORARIES : CATEGORY_PARAMETERS;
    default:
        return is_short ? CATEGORY_TEMPORARIES : CATEGORY_OTHER;
    }
}

void categorize(struct replay *replay, const struct stack_phase *phases)
{
    /* Going backward: the phase of the allocation that comes next, its birth, and its end. */
    enum phase next_phase = PHASE_NO_STACK;
    int32_t next_born = NEVER, phase_end = NEVER;

    for (size_t i = replay->allocations.count; i-- > 0;) {
        struct allocation *allocation = &replay->allocations.items[i];
        const struct stack_phase *stack = &phases[allocation->stack];

        if (allocation->is_logged && step_part_of(stack) != PHASE_COMMUNICATION) {
            phase_end = step_part_of(stack) == next_phase ? phase_end : next_born;
            next_phase = step_part_of(stack);
            next_born = allocation->born;
        }

        if (stack->ruled)
            allocation->category = (uint8_t)stack->ruled;
        else if (!allocation->has_own_category)
            allocation->category = (uint8_t)infer(allocation, stack->phase, phase_end);
    }
}

bool categories_are_inferred(const struct replay *replay)
{
    for (size_t i = 0; i < replay->allocations.count; i++) {
        const struct allocation *allocation = &replay->allocations.items[i];
        if (!allocation->has_own_category && allocation->category != CATEGORY_UNKNOWN)
            return true;
    }
    return false;
}
