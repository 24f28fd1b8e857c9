/*
 * Puts the steps together. A profiler's own steps come first. Otherwise training steps reach from
 * one end to the next, less any other loop, such as an evaluation, that runs in between.
 */
#include "replay/spans/step_ends.h"

enum {
    FEWEST_ROUNDS = 3,
    FEWEST_ROUNDS_OF_MODEL = 2, /* In a log without training. */
};

/** What the log does with the units of one key. */
struct key_use {
    int32_t last_event;
    size_t step;                    /* The last training step that has it, plus one. */
    uint32_t in_step, most_in_step; /* Counts, within the training steps' own work. */
    uint32_t run_count;
    uint32_t loop; /* Of the runs that it begins, plus one. */
};

/** A training step, of which only the later part is sure to be its own. */
struct training_step {
    struct span work;
    struct step step;
};

struct step_builder {
    struct span_finder *finder;
    struct key_use *keys;
    VEC(struct training_step) training;
    uint32_t training_loop; /* Plus one. */
    size_t next_run;
    int32_t next_event; /* Those before it are in a step, or in none for good. */
};

static void step_builder_deinit(struct step_builder *builder)
{
    free(builder->keys);
    VEC_DEINIT(&builder->training);
}

/** `loop` is its index plus one, or 0 for a new one like `model`. */
static struct error *add_step(struct spans *spans, uint32_t *loop, struct loop model,
                              struct span events, struct step step)
{
    if (events.first > events.last)
        return NULL;
    if (!*loop) {
        TRY(VEC_PUSH(&spans->loops, model));
        *loop = (uint32_t)spans->loops.count;
    }

    step.loop = *loop - 1;
    spans->loops.items[step.loop].run_count +=
        !spans->steps.count || VEC_LAST(&spans->steps).loop != step.loop;
    TRY(VEC_PUSH(&spans->step_spans.list, events));
    return VEC_PUSH(&spans->steps, step);
}

static bool overlaps(const struct span_list *spans, struct span events)
{
    size_t index = span_from(spans, events.first);
    return index < spans->list.count && spans->list.items[index].first <= events.last;
}

static bool has_action(const struct replay *replay, struct span events, enum action action)
{
    for (int32_t event = events.first; event <= events.last; event++) {
        if (replay->events[event].action == action)
            return true;
    }
    return false;
}

/** Whether an OOM follows the last allocation. */
static bool ends_in_oom(const struct replay *replay, struct span events)
{
    int32_t event = events.last;
    while (event >= events.first && replay->events[event].action != ACTION_ALLOC)
        event--;
    return has_action(replay, (struct span){event + 1, events.last}, ACTION_OOM);
}

static bool is_profiler_step(const struct spans *spans, const struct annotation_range *range)
{
    return slice_starts_with(snapshot_string(spans->replay->snapshot, range->name), "ProfilerStep");
}

static bool profiler_steps_cover_log(const struct spans *spans)
{
    int64_t covered = 0;
    for (size_t i = 0; i < spans->annotations.count; i++) {
        const struct annotation_range *range = &spans->annotations.items[i];
        covered +=
            is_profiler_step(spans, range) ? range->events.last + 1 - range->events.first : 0;
    }
    return covered && 2 * covered >= spans->replay->event_count;
}

static struct error *add_profiler_steps(struct spans *spans)
{
    bool is_training = spans->backward_passes.list.count || spans->optimizer_steps.list.count;
    struct loop model = {is_training               ? LOOP_TRAINING
                         : spans->calls.list.count ? LOOP_INFERENCE
                                                   : LOOP_OTHER,
                         .is_annotated = true};
    uint32_t loop = 0;
    for (size_t i = 0; i < spans->annotations.count; i++) {
        struct span events = spans->annotations.items[i].events;
        if (loop)
            events.first = MAX(events.first, VEC_LAST(&spans->step_spans.list).last + 1);
        if (!is_profiler_step(spans, &spans->annotations.items[i]) ||
            !has_action(spans->replay, events, ACTION_ALLOC))
            continue;
        struct step step = {0, true, overlaps(&spans->optimizer_steps, events)};
        TRY(add_step(spans, &loop, model, events, step));
    }
    return NULL;
}

/** From the first unit that saves something for one of its backward passes; else all of it. */
static struct span find_work(const struct span_finder *finder, struct span events)
{
    for (int32_t event = events.first; event <= events.last; event++) {
        const struct allocation *made = made_at(finder, event);
        if (made && made->phase == PHASE_BACKWARD)
            break;
        if (!made || made->released > events.last || !is_saved_for_backward(finder->spans, made))
            continue;

        size_t unit = unit_from(finder, event);
        if (unit < finder->units.count)
            event = MIN(event, finder->units.items[unit].events.first);
        return (struct span){MAX(start_of_request(finder, event), events.first), events.last};
    }
    return events;
}

static struct error *add_training_step(struct step_builder *builder, struct span events,
                                       struct step step)
{
    struct span_finder *finder = builder->finder;
    struct span work = find_work(finder, events);
    TRY(VEC_PUSH(&builder->training, (struct training_step){work, step}));

    for (size_t i = unit_from(finder, work.first), end = unit_from(finder, work.last + 1); i < end;
         i++) {
        struct key_use *use = &builder->keys[finder->units.items[i].key];
        use->in_step = use->step == builder->training.count ? use->in_step + 1 : 1;
        use->most_in_step = MAX(use->most_in_step, use->in_step);
        use->step = builder->training.count;
    }
    return find_runs(finder, (struct span){events.first, work.first - 1}, FEWEST_ROUNDS);
}

static struct error *find_training_and_runs(struct step_builder *builder)
{
    struct span_finder *finder = builder->finder;
    AUTO_FREE struct step_ends ends = {0};
    TRY(find_step_ends(finder, &ends));

    struct span rest = {finder->replay->first_real_event, finder->replay->event_count - 1};
    for (size_t i = 0; i < ends.list.count; i++) {
        const struct step_end *end = &ends.list.items[i];
        TRY(add_training_step(builder, (struct span){rest.first, end->event},
                              (struct step){0, true, end->has_optimizer_step}));
        rest.first = MAX(rest.first, end->event + 1);
    }

    if (overlaps(&finder->spans->backward_passes, rest)) {
        int32_t last = VEC_LAST(&finder->spans->backward_passes.list).last;
        TRY(add_training_step(builder, (struct span){rest.first, last}, (struct step){0}));
        rest.first = last + 1;
    }

    bool is_inference = !builder->training.count && finder->spans->calls.list.count;
    return find_runs(finder, rest, is_inference ? FEWEST_ROUNDS_OF_MODEL : FEWEST_ROUNDS);
}

/** How often the calls of a run occur in the work of one training step, at most. */
static uint32_t rounds_in_training(const struct step_builder *builder, struct span first_step)
{
    const struct span_finder *finder = builder->finder;
    uint32_t most = 0;
    for (size_t i = unit_from(finder, first_step.first),
                end = unit_from(finder, first_step.last + 1);
         i < end; i++)
        most = MAX(most, builder->keys[finder->units.items[i].key].most_in_step);
    return most;
}

static bool is_loop_of_its_own(const struct step_builder *builder, const struct run *run)
{
    const struct span_finder *finder = builder->finder;
    const struct span *steps = &finder->run_steps.items[run->first_step];
    size_t run_count = builder->keys[run->key].run_count;

    /* It is part of every training step, such as a rollout, or of one that is not finished. */
    if ((run_count > 1 && 2 * run_count > builder->training.count) ||
        run->step_count <= rounds_in_training(builder, steps[0]))
        return false;
    /* These are failed tries of a training step. */
    if (builder->training.count && ends_in_oom(finder->replay, steps[0]))
        return false;
    if (run->has_calls || (!builder->training.count && !finder->spans->calls.list.count))
        return true;

    /* Beside a model, a loop that calls none is mostly one over its weights or its data. */
    int32_t count = finder->replay->event_count;
    return steps[0].first < count / 2 && steps[run->step_count - 1].last == count - 1;
}

/** Adds the runs that end before `event`. */
static struct error *add_runs_before(struct step_builder *builder, int32_t event)
{
    struct span_finder *finder = builder->finder;
    for (; builder->next_run < finder->runs.count; builder->next_run++) {
        const struct run *run = &finder->runs.items[builder->next_run];
        const struct span *steps = &finder->run_steps.items[run->first_step];
        if (steps[0].first >= event)
            break;
        if (!is_loop_of_its_own(builder, run))
            continue;

        struct loop model = {.kind = run->has_calls ? LOOP_INFERENCE : LOOP_OTHER};
        for (size_t i = 0; i < run->step_count; i++) {
            struct span step = {MAX(steps[i].first, builder->next_event), steps[i].last};
            TRY(add_step(finder->spans, &builder->keys[run->key].loop, model, step,
                         (struct step){.is_finished = true}));
            builder->next_event = MAX(builder->next_event, step.last + 1);
        }
    }
    return NULL;
}

/** The first step leaves the setup out: what comes before its work must be data, or come again. */
static int32_t start_of_first_step(const struct step_builder *builder, struct span work)
{
    const struct span_finder *finder = builder->finder;
    size_t unit = unit_from(finder, work.first);
    int32_t start = work.first;
    while (start <= work.last &&
           (!made_at(finder, start) || made_at(finder, start)->phase == PHASE_SETUP))
        start++;
    start = start > work.last ? work.first : start_of_request(finder, start);

    for (; unit > 0; unit--) {
        const struct unit *before = &finder->units.items[unit - 1];
        if (builder->keys[before->key].last_event <= work.last &&
            finder->cues->of[before->stack].phase != PHASE_DATA)
            break;
        start = start_of_request(finder, before->events.first);
    }
    return MAX(start, builder->next_event);
}

/** Whether the events after the last step go back to the top of the training loop. */
static bool begins_another_step(const struct step_builder *builder)
{
    const struct span_finder *finder = builder->finder;
    for (size_t i = unit_from(finder, builder->next_event); i < finder->units.count; i++) {
        const struct unit *unit = &finder->units.items[i];
        if (builder->keys[unit->key].most_in_step &&
            !follows_backward(finder, unit->stack, unit->events.first))
            return true;
    }
    return false;
}

static struct error *add_all_steps(struct step_builder *builder)
{
    struct span_finder *finder = builder->finder;
    struct loop model = {LOOP_TRAINING, .is_annotated = finder->has_annotated_optimizer};
    for (size_t i = 0; i < builder->training.count; i++) {
        const struct training_step *training = &builder->training.items[i];
        TRY(add_runs_before(builder, training->work.first));

        struct span events = {i ? builder->next_event
                                : start_of_first_step(builder, training->work),
                              training->work.last};
        TRY(add_step(finder->spans, &builder->training_loop, model, events, training->step));
        builder->next_event = MAX(builder->next_event, events.last + 1);
    }

    TRY(add_runs_before(builder, NEVER));
    struct span rest = {builder->next_event, finder->replay->event_count - 1};
    if (finder->spans->steps.count && !VEC_LAST(&finder->spans->steps).is_finished) {
        VEC_LAST(&finder->spans->step_spans.list).last = rest.last;
        return NULL;
    }
    return begins_another_step(builder)
               ? add_step(finder->spans, &builder->training_loop, model, rest, (struct step){0})
               : NULL;
}

struct error *find_steps(struct span_finder *finder)
{
    if (profiler_steps_cover_log(finder->spans))
        return add_profiler_steps(finder->spans);

    CLEANUP(step_builder_deinit) struct step_builder builder = {.finder = finder};
    TRY(ALLOCATE(&builder.keys, finder->key_count));
    TRY(find_training_and_runs(&builder));

    for (size_t i = 0; i < finder->units.count; i++)
        builder.keys[finder->units.items[i].key].last_event = finder->units.items[i].events.first;
    for (size_t i = 0; i < finder->runs.count; i++)
        builder.keys[finder->runs.items[i].key].run_count++;
    TRY(add_all_steps(&builder));

    struct spans *spans = finder->spans;
    if (spans->steps.count && ends_in_oom(finder->replay, VEC_LAST(&spans->step_spans.list)))
        VEC_LAST(&spans->steps).is_finished = false;
    return NULL;
}
