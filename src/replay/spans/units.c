/*
 * Turns the log into units, so that a loop inside one call of a model cannot pass for steps. A call
 * is over when its thread allocates or frees outside it.
 */
#include "replay/spans/finder.h"

struct unit_builder {
    struct span_finder *finder;
    bool has_submodules; /* Anywhere in the log. */
    uint32_t free_count;
    size_t open;         /* The index of the call that is running, plus one. */
    uint32_t last_stack; /* Of that call. */
};

static bool log_has_submodules(const struct cues *cues)
{
    for (size_t stack = 0; stack < intern_count(&cues->table->stacks); stack++) {
        if (cues->of[stack].is_in_submodule)
            return true;
    }
    return false;
}

/** A model without layers that goes back to its first line has been called again. */
static bool starts_over(const struct unit_builder *builder, const struct unit *call, uint32_t stack)
{
    const struct stack_cues *cues = builder->finder->cues->of;
    return !builder->has_submodules && stack == call->stack &&
           cues[builder->last_stack].call_line != cues[stack].call_line;
}

/** Returns the running call if `stack` is in it. Otherwise the call is over, on that thread. */
static struct unit *follow_call(struct unit_builder *builder, uint32_t stack)
{
    if (!builder->open || stack == EMPTY_STACK)
        return NULL;

    const struct stack_cues *cues = builder->finder->cues->of;
    struct unit *call = &builder->finder->units.items[builder->open - 1];
    if (cues[stack].call == cues[call->stack].call)
        return call;
    if (cues[stack].root == cues[call->stack].root)
        builder->open = 0;
    return NULL;
}

/** Without Python stacks, a profiler's trace has only operators, which repeat in every layer. */
static bool can_show_loop(const struct stack_cues *cues, enum phase phase)
{
    return (cues->root || cues->has_native_frames) && phase != PHASE_SETUP &&
           phase != PHASE_BACKWARD && phase != PHASE_OPTIMIZER;
}

static struct error *add_allocation(struct unit_builder *builder, int32_t event, enum phase phase)
{
    struct span_finder *finder = builder->finder;
    struct span_list *calls = &finder->spans->calls;
    uint32_t stack = finder->replay->events[event].stack;
    const struct stack_cues *cues = &finder->cues->of[stack];
    if (phase == PHASE_BACKWARD)
        builder->open = 0;

    struct unit *call = follow_call(builder, stack);
    if (call && !starts_over(builder, call, stack)) {
        call->events.last = VEC_LAST(&calls->list).last = event;
        builder->last_stack = stack;
        return NULL;
    }
    if (!can_show_loop(cues, phase) || (builder->open && !call))
        return NULL;

    struct unit unit = {{event, event},
                        stack,
                        cues->call ? cues->call : finder->cues->call_count + stack,
                        (uint32_t)calls->list.count,
                        builder->free_count,
                        cues->call != 0};
    TRY(VEC_PUSH(&finder->units, unit));
    builder->open = unit.is_call ? finder->units.count : 0;
    builder->last_stack = stack;
    return unit.is_call ? VEC_PUSH(&calls->list, unit.events) : NULL;
}

struct error *find_units(struct span_finder *finder)
{
    struct unit_builder builder = {finder, .has_submodules = log_has_submodules(finder->cues)};
    finder->key_count = finder->cues->call_count + intern_count(&finder->cues->table->stacks);

    const struct replay *replay = finder->replay;
    for (int32_t event = replay->first_real_event; event < replay->event_count; event++) {
        const struct allocation *released = released_at(finder, event);
        if (replay->events[event].action == ACTION_ALLOC) {
            TRY(add_allocation(&builder, event, made_at(finder, event)->phase));
        } else if (released) {
            builder.free_count++;
            follow_call(&builder, released->freed_stack);
        }
    }
    return NULL;
}

size_t unit_from(const struct span_finder *finder, int32_t event)
{
    size_t low = 0, high = finder->units.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (finder->units.items[middle].events.last >= event)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}
