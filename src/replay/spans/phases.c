/* Gives a phase to each allocation whose stack names none, by its place in its step. */
#include "replay/spans/finder.h"

struct placer {
    struct span_finder *finder;
    uint8_t *last_phase; /* By stack: what it was last given before a backward pass. */
};

/** What a constructor makes for just one step is no setup. */
static bool needs_place(const struct span_finder *finder, const struct allocation *made)
{
    const struct span_list *steps = &finder->spans->step_spans;
    if (!made || made->phase != PHASE_SETUP)
        return made && made->phase == PHASE_UNKNOWN;
    return made->released != NEVER &&
           span_from(steps, made->released) <= span_from(steps, made->born) + 1;
}

/** The first of the allocations that one line of code makes, up to the one at `event`. */
static int32_t start_of_line(const struct span_finder *finder, int32_t event, int32_t earliest)
{
    for (int32_t before = event - 1; before >= earliest; before--) {
        if (!made_at(finder, before))
            continue;
        if (cues_at(finder, before)->line != cues_at(finder, event)->line)
            break;
        event = before;
    }
    return event;
}

/** The events of the forward pass among `events`, in which no backward pass runs. */
static struct span find_forward_pass(const struct placer *placer, struct span events,
                                     bool leads_to_backward)
{
    const struct span_finder *finder = placer->finder;
    struct span pass = {NEVER, leads_to_backward ? events.last : LOG_START};
    for (int32_t event = events.first; event <= events.last; event++) {
        const struct allocation *made = made_at(finder, event);
        bool is_forward =
            made &&
            (made->phase == PHASE_FORWARD ||
             (needs_place(finder, made) &&
              (leads_to_backward ? pass.first == NEVER && is_saved_for_backward(finder->spans, made)
                                 : placer->last_phase[made->stack] == PHASE_FORWARD)));
        if (is_forward && pass.first == NEVER && !follows_backward(finder, made->stack, event))
            pass.first = start_of_line(finder, event, events.first);
        if (is_forward && pass.first != NEVER)
            pass.last = MAX(pass.last, event);
    }
    return pass;
}

static enum phase phase_by_place(const struct placer *placer, int32_t event, struct span forward)
{
    const struct span_finder *finder = placer->finder;
    uint32_t stack = finder->replay->events[event].stack;
    if (event >= forward.first && event <= forward.last)
        return PHASE_FORWARD;
    if (span_at(&finder->spans->optimizer_steps, event) != NO_INDEX)
        return PHASE_OPTIMIZER;
    if (stack == EMPTY_STACK)
        return PHASE_UNKNOWN;
    if (forward.first == NEVER)
        return placer->last_phase[stack] == PHASE_DATA ? PHASE_DATA : PHASE_OTHER;
    return event < forward.first && !follows_backward(finder, stack, event) ? PHASE_DATA
                                                                            : PHASE_OTHER;
}

static void place_in_part(struct placer *placer, struct span events, bool leads_to_backward)
{
    struct span forward = find_forward_pass(placer, events, leads_to_backward);
    for (int32_t event = events.first; event <= events.last; event++) {
        struct allocation *made = made_at(placer->finder, event);
        if (!needs_place(placer->finder, made))
            continue;
        made->phase = (uint8_t)phase_by_place(placer, event, forward);
        if (leads_to_backward && made->stack != EMPTY_STACK)
            placer->last_phase[made->stack] = made->phase;
    }
}

static void place_in_step(struct placer *placer, struct span step)
{
    const struct span_list *passes = &placer->finder->spans->backward_passes;
    for (size_t i = span_from(passes, step.first);
         i < passes->list.count && passes->list.items[i].first <= step.last; i++) {
        place_in_part(placer, (struct span){step.first, passes->list.items[i].first - 1}, true);
        step.first = passes->list.items[i].last + 1;
    }
    place_in_part(placer, step, false);
}

/** Outside the steps, all is setup up to the first step or the first call of a model. */
static void place_outside_steps(const struct span_finder *finder)
{
    const struct spans *spans = finder->spans;
    int32_t setup_end = NEVER;
    if (spans->steps.count)
        setup_end = spans->step_spans.list.items[0].first;
    if (spans->calls.list.count)
        setup_end = MIN(setup_end, spans->calls.list.items[0].first);

    for (size_t i = 0; i < finder->replay->allocations.count; i++) {
        struct allocation *made = &finder->replay->allocations.items[i];
        if (made->phase == PHASE_UNKNOWN && made->is_logged &&
            finder->replay->events[made->born].stack != EMPTY_STACK)
            made->phase = setup_end != NEVER && made->born < setup_end ? PHASE_SETUP : PHASE_OTHER;
    }
}

struct error *place_phases(struct span_finder *finder)
{
    AUTO_FREE uint8_t *last_phase = NULL;
    TRY(ALLOCATE(&last_phase, intern_count(&finder->cues->table->stacks)));

    struct placer placer = {finder, last_phase};
    for (size_t i = 0; i < finder->spans->steps.count; i++)
        place_in_step(&placer, finder->spans->step_spans.list.items[i]);
    place_outside_steps(finder);
    return NULL;
}
