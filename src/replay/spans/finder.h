/* The stages of spans_init(), in their order. It is private to this folder. */
#pragma once

#include "replay/spans/spans.h"

/** What a loop is made of: a whole call of a model, or one allocation outside any. */
struct unit {
    struct span events;
    uint32_t stack; /* Of its first allocation. */
    uint32_t key;   /* Equal for the same code. */
    uint32_t calls_before, frees_before;
    bool is_call;
};

/** One unbroken run of a loop that has no backward pass. */
struct run {
    uint32_t key;                  /* Of the unit that begins its steps. */
    size_t first_step, step_count; /* A range of the finder's `run_steps`. */
    bool has_calls;
};

struct span_finder {
    struct spans *spans;
    struct replay *replay;
    const struct cues *cues;

    bool has_annotated_optimizer;
    VEC(int32_t) optimizer_events; /* The allocs whose stacks are an optimizer's. */
    VEC(struct unit) units;
    size_t key_count;
    VEC(struct run) runs;
    VEC(struct span) run_steps;
    struct key_repeats *repeats; /* By key, for find_runs(). */
};

MUST_CHECK struct error *find_annotations(struct spans *spans);
MUST_CHECK struct error *find_labels(struct spans *spans);
/** Also gives allocations the phases that their stacks and these passes show. */
MUST_CHECK struct error *find_passes(struct span_finder *finder);
MUST_CHECK struct error *find_units(struct span_finder *finder);
MUST_CHECK struct error *find_steps(struct span_finder *finder);
/** Gives the other allocations their phases, by their places in the steps. */
MUST_CHECK struct error *place_phases(struct span_finder *finder);

/** Adds the runs of at least `fewest` steps that lie within `events`. */
MUST_CHECK struct error *find_runs(struct span_finder *finder, struct span events, size_t fewest);
/** The index of the first unit that does not end before `event`, or the number of units. */
size_t unit_from(const struct span_finder *finder, int32_t event);

/** NULL unless the event is an alloc. */
static inline struct allocation *made_at(const struct span_finder *finder, int32_t event)
{
    const struct replay *replay = finder->replay;
    return replay->events[event].action == ACTION_ALLOC && event >= replay->first_real_event
               ? &replay->allocations.items[replay->allocation_of_event[event]]
               : NULL;
}

/** NULL unless the program releases an allocation at the event. */
static inline const struct allocation *released_at(const struct span_finder *finder, int32_t event)
{
    const struct replay *replay = finder->replay;
    uint32_t index = replay->allocation_of_event[event];
    return index != NO_INDEX && replay->allocations.items[index].released == event
               ? &replay->allocations.items[index]
               : NULL;
}

static inline const struct stack_cues *cues_at(const struct span_finder *finder, int32_t event)
{
    return &finder->cues->of[finder->replay->events[event].stack];
}

/** The first event of the request that ends at `event`: it may reserve memory first. */
static inline int32_t start_of_request(const struct span_finder *finder, int32_t event)
{
    while (event > 0 && is_reserving(finder->replay->events[event - 1].action))
        event--;
    return event;
}

/** The stack of the call of `backward()`, if a pass shows it by making its first gradient there. */
static inline uint32_t backward_call_stack(const struct span_finder *finder, size_t pass)
{
    return finder->replay->events[finder->spans->backward_passes.list.items[pass].first].stack;
}

/** Whether the code of `stack` stands below the backward pass that came before `event`. */
static inline bool follows_backward(const struct span_finder *finder, uint32_t stack, int32_t event)
{
    size_t pass = span_from(&finder->spans->backward_passes, event);
    return pass &&
           compare_source_order(finder->cues, stack, backward_call_stack(finder, pass - 1)) > 0;
}
