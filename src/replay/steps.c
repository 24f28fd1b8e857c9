/*
 * Without annotations, each stack votes. A stack allocates in bursts: once a step, or once a layer
 * and then not until the next step. The number of bursts that most stacks have is the number of
 * steps. Loops inside one forward, backward or optimizer call have no vote, or one step of a deep
 * model would pass for many steps in which activations leak. Nor do loops that run no forward pass
 * (or, if the log shows none, no optimizer), or that free nothing and so are building something.
 */
#include "replay/steps.h"

#include "replay/stack_groups.h"

/* Work is part of every step if it makes one in so many of the allocations. */
enum {
    REGULAR_SHARE = 50
};

size_t step_of(const struct steps *steps, int32_t event)
{
    size_t low = 0, high = steps->marks.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (steps->marks.items[middle] > event)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static struct error *mark_annotations(const struct replay *replay, const char *prefix,
                                      struct steps *steps)
{
    const struct event_log *log = &replay->snapshot->log;
    int32_t event = replay->first_real_event;
    uint32_t first_name = NO_INDEX;

    for (size_t i = 0; i < log->annotations.count; i++) {
        const struct annotation *annotation = &log->annotations.items[i];
        struct slice name = snapshot_string(replay->snapshot, annotation->name);
        if (!annotation_applies(annotation, replay->device) || annotation->is_start ||
            !slice_starts_with(name, prefix) || replay_seconds_to(replay, annotation->time_us) < 0)
            continue;

        /* A job may have several optimizers, while a profiler numbers its steps. */
        if (first_name == NO_INDEX)
            first_name = annotation->name;
        if (annotation->name != first_name && !is_digit(name.data[name.length - 1]))
            continue;

        while (event + 1 < replay->event_count &&
               replay->events[event + 1].time_us <= annotation->time_us)
            event++;
        if (!steps->marks.count || VEC_LAST(&steps->marks) != event)
            TRY(VEC_PUSH(&steps->marks, event));
    }
    return NULL;
}

struct voting {
    const struct replay *replay;
    const struct stack_phase *phases;
    struct stack_groups groups;
    uint32_t *call_starts; /* By allocation: the first of the unbroken run that is in its call. */
    uint32_t *work_counts; /* By allocation: how many before it are work that each step does. */
    bool has_work;
    VEC(uint64_t) gaps;  /* A length in events, above the index of the allocation that ends it. */
    VEC(uint32_t) votes; /* By number of bursts. */
    uint32_t *burst_counts; /* By stack; 0 if it has no vote. */
};

static void voting_deinit(struct voting *voting)
{
    stack_groups_deinit(&voting->groups);
    free(voting->call_starts);
    free(voting->work_counts);
    free(voting->burst_counts);
    VEC_DEINIT(&voting->gaps);
    VEC_DEINIT(&voting->votes);
}

static int32_t birth_of(const struct voting *voting, uint32_t allocation)
{
    return voting->replay->allocations.items[allocation].born;
}

static void find_calls(struct voting *voting)
{
    const struct replay *replay = voting->replay;
    uint32_t call = 0, start = 0;
    for (uint32_t i = 0; i < replay->allocations.count; i++) {
        const struct allocation *allocation = &replay->allocations.items[i];
        if (allocation->is_logged) {
            uint32_t own_call = voting->phases[allocation->stack].call;
            start = own_call && own_call == call ? start : i;
            call = own_call;
        }
        voting->call_starts[i] = start;
    }
}

/** The gap in which a random moment typically lies. `ret` indexes the allocation that ends it. */
static struct error *find_typical_gap(struct voting *voting, struct id_list group, size_t *ret)
{
    voting->gaps.count = 0;
    for (size_t i = 1; i < group.count; i++) {
        uint64_t length =
            (uint64_t)(birth_of(voting, group.ids[i]) - birth_of(voting, group.ids[i - 1]));
        TRY(VEC_PUSH(&voting->gaps, length << 32 | i));
    }
    qsort(voting->gaps.items, voting->gaps.count, sizeof(uint64_t), compare_uint64);

    int64_t left =
        (birth_of(voting, group.ids[group.count - 1]) - birth_of(voting, group.ids[0])) / 2;
    for (size_t i = 0; i < voting->gaps.count && left >= 0; i++) {
        *ret = voting->gaps.items[i] & UINT32_MAX;
        left -= (int64_t)(voting->gaps.items[i] >> 32);
    }
    return NULL;
}

/** Whether the marks spread over most of the log, and go on to near its end. */
static bool spans_log(const struct steps *steps, int32_t event_count)
{
    if (steps->marks.count < FEWEST_STEPS)
        return false;
    int64_t span = VEC_LAST(&steps->marks) - steps->marks.items[0];
    int64_t period = span / (int64_t)(steps->marks.count - 1);
    return 2 * (span + period) >= event_count &&
           event_count - VEC_LAST(&steps->marks) <= MAX(2 * period, event_count / 4);
}

static bool is_forward_work(const struct stack_phase *stack, const struct allocation *allocation)
{
    (void)allocation;
    return stack->phase == PHASE_FORWARD && !stack->is_in_backward;
}

/** Not its state, which it makes only once. */
static bool is_optimizer_work(const struct stack_phase *stack, const struct allocation *allocation)
{
    return (stack->phase == PHASE_OPTIMIZER || stack->phase == PHASE_OPTIMIZER_MATH) &&
           allocation->released != NEVER;
}

static bool count_work(struct voting *voting,
                       bool (*is_work)(const struct stack_phase *, const struct allocation *))
{
    size_t count = voting->replay->allocations.count;
    for (size_t i = 0; i < count; i++) {
        const struct allocation *allocation = &voting->replay->allocations.items[i];
        voting->work_counts[i + 1] =
            voting->work_counts[i] +
            (allocation->is_logged && is_work(&voting->phases[allocation->stack], allocation));
    }
    return voting->work_counts[count] > count / REGULAR_SHARE;
}

static bool frees_between(const struct replay *replay, int32_t first, int32_t last)
{
    for (int32_t i = first; i < last; i++) {
        if (replay->events[i].action == ACTION_FREE_REQUESTED ||
            replay->events[i].action == ACTION_FREE_COMPLETED)
            return true;
    }
    return false;
}

/** Whether a step can lie between two allocations. */
static bool can_be_step(const struct voting *voting, uint32_t first, uint32_t last)
{
    return voting->call_starts[last] > first &&
           (!voting->has_work || voting->work_counts[last] > voting->work_counts[first]) &&
           frees_between(voting->replay, birth_of(voting, first), birth_of(voting, last));
}

/** Marks the start of each of a stack's bursts, or nothing if they are not steps. */
static struct error *mark_bursts(struct voting *voting, uint32_t stack, struct steps *steps)
{
    struct id_list group = stack_group(&voting->groups, stack);
    steps->marks.count = 0;
    if (stack == EMPTY_STACK || group.count < FEWEST_STEPS)
        return NULL;

    size_t typical = 1;
    TRY(find_typical_gap(voting, group, &typical));
    if (!can_be_step(voting, group.ids[typical - 1], group.ids[typical]))
        return NULL;

    int32_t pause =
        (birth_of(voting, group.ids[typical]) - birth_of(voting, group.ids[typical - 1])) / 2;
    for (size_t i = 0; i < group.count; i++) {
        if (i == 0 || birth_of(voting, group.ids[i]) - birth_of(voting, group.ids[i - 1]) >= pause)
            TRY(VEC_PUSH(&steps->marks, birth_of(voting, group.ids[i])));
    }
    if (!spans_log(steps, voting->replay->event_count))
        steps->marks.count = 0;
    return NULL;
}

/** Stacks with one burst fewer count too, as a log can begin or end within a step. */
static uint32_t support_for(const struct voting *voting, uint32_t burst_count)
{
    return burst_count ? voting->votes.items[burst_count] + voting->votes.items[burst_count - 1]
                       : 0;
}

static struct error *count_votes(struct voting *voting, struct steps *steps)
{
    const struct replay *replay = voting->replay;
    uint32_t stack_count = (uint32_t)intern_count(&replay->snapshot->stacks.stacks);
    TRY(stack_groups_init(&voting->groups, replay));
    TRY(ALLOCATE(&voting->call_starts, replay->allocations.count));
    TRY(ALLOCATE(&voting->burst_counts, stack_count));
    TRY(ALLOCATE(&voting->work_counts, replay->allocations.count + 1));
    find_calls(voting);
    voting->has_work = count_work(voting, is_forward_work) || count_work(voting, is_optimizer_work);

    for (uint32_t stack = 0; stack < stack_count; stack++) {
        TRY(mark_bursts(voting, stack, steps));
        voting->burst_counts[stack] = (uint32_t)steps->marks.count;
        while (voting->votes.count <= steps->marks.count)
            TRY(VEC_PUSH(&voting->votes, 0));
        voting->votes.items[steps->marks.count]++;
    }

    uint32_t winner = EMPTY_STACK;
    for (uint32_t stack = 0; stack < stack_count; stack++) {
        if (support_for(voting, voting->burst_counts[stack]) >
            support_for(voting, voting->burst_counts[winner]))
            winner = stack;
    }
    return mark_bursts(voting, winner, steps);
}

struct error *find_steps(const struct replay *replay, const struct stack_phase *phases,
                         struct steps *ret)
{
    static const char *const STEP_NAMES[] = {"ProfilerStep", "Optimizer.step#"};

    *ret = (struct steps){.is_annotated = true};
    for (size_t i = 0; i < COUNT_OF(STEP_NAMES) && replay->has_times; i++) {
        ret->marks.count = 0;
        TRY(mark_annotations(replay, STEP_NAMES[i], ret));
        if (spans_log(ret, replay->event_count))
            return NULL;
    }

    ret->is_annotated = false;
    CLEANUP(voting_deinit) struct voting voting = {.replay = replay, .phases = phases};
    return count_votes(&voting, ret);
}
