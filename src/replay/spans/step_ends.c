/*
 * A step ends with its optimizer step, however many backward passes it has. An optimizer can run
 * without a sign in the log. Then zero_grad() shows where it ran, or else each pass is a step.
 */
#include "replay/spans/step_ends.h"

enum {
    MOST_OPTIMIZERS = 4 /* That take turns within one step. */
};

/** The events between a backward pass and the next. */
static struct span gap_after(const struct span_finder *finder, size_t pass)
{
    const struct span_list *passes = &finder->spans->backward_passes;
    return (struct span){passes->list.items[pass].last + 1,
                         pass + 1 < passes->list.count ? passes->list.items[pass + 1].first - 1
                                                       : finder->replay->event_count - 1};
}

static bool zeroes_gradients(const struct span_finder *finder, struct span events)
{
    for (int32_t event = events.first; event <= events.last; event++) {
        if (has_cue(cues_at(finder, event), CUE_ZERO_GRAD))
            return true;
    }
    return false;
}

/** An optimizer that only makes its state shows in its first step, and never again. */
static bool optimizer_shows_in_every_step(const struct span_finder *finder)
{
    const struct span_list *updates = &finder->spans->optimizer_steps;
    if (updates->list.count != 1 || finder->has_annotated_optimizer)
        return updates->list.count;

    for (int32_t event = updates->list.items[0].first; event <= updates->list.items[0].last;
         event++) {
        if (released_at(finder, event))
            return true;
    }
    return false;
}

/** Without an optimizer step, a step takes in the code that stands below its backward pass. */
static int32_t end_of_loop_body(const struct span_finder *finder, struct span gap)
{
    for (size_t i = unit_from(finder, gap.first); i < finder->units.count; i++) {
        const struct unit *unit = &finder->units.items[i];
        if (unit->events.first > gap.last)
            break;
        if (unit->is_call || !follows_backward(finder, unit->stack, unit->events.first))
            return MAX(start_of_request(finder, unit->events.first), gap.first) - 1;
    }
    return gap.last;
}

/** The last optimizer step that ends in a gap, or just before it. NULL if there is none. */
static const struct span *optimizer_step_in(const struct span_finder *finder, struct span gap)
{
    const struct span_list *updates = &finder->spans->optimizer_steps;
    size_t end = span_from(updates, gap.last + 1);
    return end && updates->list.items[end - 1].last >= gap.first - 1 ? &updates->list.items[end - 1]
                                                                     : NULL;
}

static struct error *add_ends_of_passes(const struct span_finder *finder, struct step_ends *ends)
{
    const struct span_list *passes = &finder->spans->backward_passes;
    bool by_optimizer = optimizer_shows_in_every_step(finder);
    bool by_zero_grad =
        !by_optimizer && zeroes_gradients(finder, (struct span){passes->list.items[0].last,
                                                                finder->replay->event_count - 1});

    /* A log may begin within an optimizer step. */
    const struct span *update =
        optimizer_step_in(finder, (struct span){0, passes->list.items[0].first - 1});
    if (update)
        TRY(VEC_PUSH(&ends->list, (struct step_end){update->last, EMPTY_STACK, true}));

    size_t in_step = 0, in_last_step = 0; /* Counts of passes. */
    for (size_t pass = 0; pass < passes->list.count; pass++) {
        struct span gap = gap_after(finder, pass);
        struct step_end end = {.backward_call = backward_call_stack(finder, pass)};
        update = optimizer_step_in(finder, gap);

        /* No zero_grad() follows the last step. */
        bool is_whole_last = ++in_step == in_last_step && pass + 1 == passes->list.count;
        if (!update &&
            (by_optimizer || (by_zero_grad && !is_whole_last && !zeroes_gradients(finder, gap))))
            continue;

        in_last_step = in_step;
        in_step = 0;
        end.event = update ? update->last : end_of_loop_body(finder, gap);
        end.has_optimizer_step = update != NULL;
        TRY(VEC_PUSH(&ends->list, end));
    }
    return NULL;
}

/** Whether the backward call of one end comes back within a few ends after or before another. */
static bool comes_back(const struct step_ends *ends, size_t index, int direction)
{
    for (size_t distance = 2; distance <= MOST_OPTIMIZERS; distance++) {
        size_t other = direction > 0 ? index + distance : index - distance;
        if (other < ends->list.count &&
            ends->list.items[other].backward_call == ends->list.items[index].backward_call)
            return true;
    }
    return false;
}

/** Whether the end after `index` belongs to the step that began with the end `first`. */
static bool is_next_turn(const struct span_finder *finder, const struct step_ends *ends,
                         size_t first, size_t index)
{
    const struct step_end *next = &ends->list.items[index + 1];
    return index + 1 < ends->list.count && index + 1 - first < MOST_OPTIMIZERS &&
           compare_source_order(finder->cues, next->backward_call,
                                ends->list.items[index].backward_call) > 0 &&
           (comes_back(ends, index, 1) || comes_back(ends, index + 1, -1));
}

/** Optimizers that take turns, as those of a GAN do, make one step together. */
static struct error *join_turns(const struct span_finder *finder, const struct step_ends *all,
                                struct step_ends *ret)
{
    for (size_t first = 0, i = 0; i < all->list.count; i++) {
        if (is_next_turn(finder, all, first, i))
            continue;
        TRY(VEC_PUSH(&ret->list, all->list.items[i]));
        first = i + 1;
    }
    return NULL;
}

struct error *find_step_ends(const struct span_finder *finder, struct step_ends *ret)
{
    const struct spans *spans = finder->spans;
    if (spans->backward_passes.list.count) {
        AUTO_FREE struct step_ends all = {0};
        TRY(add_ends_of_passes(finder, &all));
        return join_turns(finder, &all, ret);
    }

    for (size_t i = 0; i < spans->optimizer_steps.list.count; i++)
        TRY(VEC_PUSH(&ret->list, (struct step_end){spans->optimizer_steps.list.items[i].last,
                                                   EMPTY_STACK, true}));
    return NULL;
}
