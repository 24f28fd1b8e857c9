/*
 * Finds loops that have no backward pass, from the units that repeat. Units whose repeats overlap
 * are one loop, and the number of rounds that most of them make is its number of steps. A round
 * must call a model; in a loop that has none, it must free something, or the loop is only building.
 */
#include "replay/spans/finder.h"

struct key_repeats {
    uint32_t count, rounds;
    size_t first, last;     /* Units. */
    uint32_t last_progress; /* At its last unit so far. */
};

/** The units of one loop. */
struct stretch {
    struct span_finder *finder;
    size_t first, end;
    size_t fewest; /* Steps. */
    bool has_calls;
};

static const struct unit *unit_at(const struct stretch *stretch, size_t index)
{
    return &stretch->finder->units.items[index];
}

static struct key_repeats *repeats_of(const struct stretch *stretch, size_t index)
{
    return &stretch->finder->repeats[unit_at(stretch, index)->key];
}

/** Whether a unit begins another round of its key. It must be asked of them in order. */
static bool begins_round(const struct stretch *stretch, size_t index)
{
    const struct unit *unit = unit_at(stretch, index);
    struct key_repeats *repeats = repeats_of(stretch, index);
    uint32_t progress = stretch->has_calls ? unit->calls_before : unit->frees_before;
    bool is_new = index == repeats->first || progress > repeats->last_progress;
    repeats->last_progress = progress;
    return is_new;
}

static bool can_begin_steps(const struct stretch *stretch, size_t index)
{
    const struct key_repeats *repeats = repeats_of(stretch, index);
    return repeats->first == index && repeats->rounds >= stretch->fewest;
}

/** Units with one round fewer agree too, as a log can begin or end within a step. */
static struct error *vote_on_rounds(const struct stretch *stretch, uint32_t *ret)
{
    size_t most = stretch->end - stretch->first;
    AUTO_FREE uint32_t *votes = NULL;
    TRY(ALLOCATE(&votes, most + 1));
    for (size_t i = stretch->first; i < stretch->end; i++) {
        if (can_begin_steps(stretch, i))
            votes[repeats_of(stretch, i)->rounds]++;
    }

    uint32_t best = 0;
    for (uint32_t rounds = 1; rounds <= most; rounds++) {
        if (votes[rounds] && votes[rounds] + votes[rounds - 1] > best) {
            best = votes[rounds] + votes[rounds - 1];
            *ret = rounds;
        }
    }
    return NULL;
}

/** Of the units with so many rounds, the one that stands first in the source. `end` if none. */
static size_t find_top_of_loop(const struct stretch *stretch, uint32_t rounds)
{
    size_t top = stretch->end;
    for (size_t i = stretch->first; i < stretch->end; i++) {
        if (can_begin_steps(stretch, i) && rounds - repeats_of(stretch, i)->rounds <= 1 &&
            (top == stretch->end ||
             compare_source_order(stretch->finder->cues, unit_at(stretch, i)->stack,
                                  unit_at(stretch, top)->stack) < 0))
            top = i;
    }
    return top;
}

/** Adds the units from `first` up to `end` as a step, unless they lack the call that makes one. */
static struct error *add_run_step(const struct stretch *stretch, size_t first, size_t end,
                                  int32_t last_event)
{
    if (first == end)
        return NULL;

    struct span_finder *finder = stretch->finder;
    const struct unit *last = unit_at(stretch, end - 1);
    if (stretch->has_calls && !last->is_call &&
        last->calls_before == unit_at(stretch, first)->calls_before)
        return NULL;

    if (end < finder->units.count)
        last_event =
            MIN(last_event, start_of_request(finder, unit_at(stretch, end)->events.first) - 1);
    struct span step = {start_of_request(finder, unit_at(stretch, first)->events.first),
                        last_event};
    return VEC_PUSH(&finder->run_steps, step);
}

static struct error *add_run(struct stretch *stretch, int32_t last_event)
{
    struct span_finder *finder = stretch->finder;
    for (size_t i = stretch->first; i < stretch->end; i++)
        stretch->has_calls |=
            unit_at(stretch, i)->is_call && repeats_of(stretch, i)->count >= stretch->fewest;
    for (size_t i = stretch->first; i < stretch->end; i++)
        repeats_of(stretch, i)->rounds += begins_round(stretch, i);

    uint32_t rounds = 0;
    TRY(vote_on_rounds(stretch, &rounds));
    size_t top = find_top_of_loop(stretch, rounds), start = stretch->first;
    if (top == stretch->end)
        return NULL;

    struct run run = {unit_at(stretch, top)->key, finder->run_steps.count, 0, stretch->has_calls};
    for (size_t i = top; i < stretch->end; i++) {
        if (unit_at(stretch, i)->key == run.key && begins_round(stretch, i)) {
            TRY(add_run_step(stretch, start, i, last_event));
            start = i;
        }
    }
    TRY(add_run_step(stretch, start, stretch->end, last_event));
    run.step_count = finder->run_steps.count - run.first_step;
    return run.step_count >= stretch->fewest ? VEC_PUSH(&finder->runs, run) : NULL;
}

static void count_repeats(const struct stretch *all)
{
    for (size_t i = all->end; i-- > all->first;)
        *repeats_of(all, i) = (struct key_repeats){.first = i};
    for (size_t i = all->first; i < all->end; i++) {
        repeats_of(all, i)->count++;
        repeats_of(all, i)->last = i;
    }
}

struct error *find_runs(struct span_finder *finder, struct span events, size_t fewest)
{
    if (!finder->repeats)
        TRY(ALLOCATE(&finder->repeats, finder->key_count));
    struct stretch all = {finder, unit_from(finder, events.first),
                          unit_from(finder, events.last + 1), fewest, false};
    count_repeats(&all);

    for (size_t first = all.first; first < all.end; first++) {
        if (repeats_of(&all, first)->count < fewest)
            continue;

        struct stretch stretch = {finder, first, first + 1, fewest, false};
        for (size_t i = first; i < stretch.end; i++) {
            if (repeats_of(&all, i)->count >= fewest)
                stretch.end = MAX(stretch.end, repeats_of(&all, i)->last + 1);
        }
        TRY(add_run(&stretch, events.last));
        first = stretch.end - 1;
    }
    return NULL;
}
