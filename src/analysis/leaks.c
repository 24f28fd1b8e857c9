/*
 * Each stack is looked at alone, for two kinds of leak. One keeps blocks, from step after step, for
 * longer than it has ever kept one that it freed: a bounded queue or an accumulation cycle does
 * not. The other always holds something, and more at every step, like a tensor regrown with
 * torch.cat.
 */
#include "analysis/leaks.h"

#include "replay/stack_groups.h"

enum {
    FEWEST_UNEVEN_RISES = 5
};

struct search {
    const struct replay *replay;
    const struct steps *steps;
    struct owner_names *names;
    struct suspects *suspects;
    VEC(uint32_t) rows;    /* By site: its index in `suspects`, or NO_INDEX. */
    int32_t last_moment;   /* The moment at which memory is judged. */
    VEC(uint64_t) held;    /* By step: the requested bytes of one stack at the step's mark. */
    uint64_t *stack_bytes; /* By stack: what it has added to the suspects. */
};

/** Where growth was seen: so many bytes, between two events that are so many steps apart. */
struct growth {
    uint64_t bytes;
    int32_t from, to;
    size_t steps;
};

static const struct allocation *allocation_at(const struct search *search, uint32_t index)
{
    return &search->replay->allocations.items[index];
}

static bool is_live(const struct search *search, const struct allocation *allocation)
{
    return allocation->born <= search->last_moment && allocation->released > search->last_moment;
}

static int32_t longest_finished_life(const struct search *search, struct id_list group)
{
    int32_t longest = 0;
    for (size_t i = 0; i < group.count; i++) {
        const struct allocation *allocation = allocation_at(search, group.ids[i]);
        if (!is_live(search, allocation))
            longest = MAX(longest, allocation->released - allocation->born);
    }
    return longest;
}

static struct growth find_kept_blocks(const struct search *search, struct id_list group)
{
    int32_t overdue = search->last_moment - longest_finished_life(search, group);
    struct growth growth = {0};
    size_t live_steps = 0, overdue_steps = 0, widest_gap = 0;
    size_t first_step = 0, last_step = 0, last_live_step = 0;

    for (size_t i = 0; i < group.count; i++) {
        const struct allocation *allocation = allocation_at(search, group.ids[i]);
        if (!is_live(search, allocation))
            continue;
        size_t step = step_of(search->steps, allocation->born);
        live_steps += !live_steps || step != last_live_step;
        last_live_step = step;
        if (allocation->born > overdue)
            continue;

        if (!overdue_steps) {
            first_step = last_step = step;
            growth.from = allocation->born;
            overdue_steps = 1;
        } else if (step != last_step) {
            widest_gap = MAX(widest_gap, step - last_step);
            last_step = step;
            growth.to = allocation->born;
            overdue_steps++;
        }
        growth.bytes += step == first_step ? 0 : allocation->size;
    }

    /* What grew for a while and then stopped was warming up. */
    bool goes_on = step_of(search->steps, overdue) <= last_step + widest_gap;
    growth.steps = last_step - first_step;
    return overdue_steps >= 2 && live_steps >= FEWEST_STEPS && goes_on ? growth
                                                                       : (struct growth){0};
}

/** Fills `held`. `always_holds` is false if the stack ever held nothing after it began. */
static struct error *sample_held_bytes(struct search *search, struct id_list group,
                                       bool *always_holds)
{
    search->held.count = 0;
    while (search->held.count <= search->steps->marks.count)
        TRY(VEC_PUSH(&search->held, 0));

    /* A block that is about to go does not count: its successor is often made just before. */
    const struct steps *steps = search->steps;
    int32_t span = VEC_LAST(&steps->marks) - steps->marks.items[0];
    int32_t grace = 1 + span / MAX((int32_t)steps->marks.count, 1) / 4;

    int32_t covered = allocation_at(search, group.ids[0])->born;
    *always_holds = true;
    for (size_t i = 0; i < group.count; i++) {
        const struct allocation *allocation = allocation_at(search, group.ids[i]);
        *always_holds = *always_holds && allocation->born <= covered;
        covered = MAX(covered, allocation->released);

        size_t first = step_of(steps, allocation->born - 1);
        size_t end =
            step_of(steps, allocation->released - (allocation->released == NEVER ? 1 : grace));
        search->held.items[first] += allocation->requested;
        search->held.items[MAX(first, end)] -= allocation->requested;
    }
    *always_holds = *always_holds && covered > search->last_moment;

    for (size_t step = 1; step < search->held.count; step++)
        search->held.items[step] += search->held.items[step - 1];
    search->held.count--;
    return NULL;
}

static struct growth find_steady_rise(const struct search *search)
{
    const uint64_t *held = search->held.items;
    size_t last = search->held.count - 1, first = 0;
    while (first < last && held[first] == 0)
        first++;

    size_t rises = 0;
    bool is_even = true;
    for (size_t step = first + 1; step <= last; step++) {
        if (held[step] < held[step - 1])
            return (struct growth){0};
        rises += held[step] > held[step - 1];
        is_even = is_even && held[step] - held[step - 1] == held[first + 1] - held[first];
    }

    /* Sizes that vary at random rise twice in a row often, but not by equal amounts. */
    bool is_steady = rises >= (is_even ? FEWEST_STEPS - 1 : FEWEST_UNEVEN_RISES) &&
                     2 * rises > last - first && held[last] > held[last - 2];
    const int32_t *marks = search->steps->marks.items;
    return is_steady
               ? (struct growth){held[last] - held[first], marks[first], marks[last], last - first}
               : (struct growth){0};
}

/** `*ret` is NULL if the filters leave the allocation out. It is valid until the next call. */
static struct error *find_suspect(struct search *search, const struct allocation *allocation,
                                  struct suspect **ret)
{
    struct owner_name owner;
    *ret = NULL;
    TRY(name_owner(search->names, owner_of_allocation(search->replay, allocation), &owner));
    if (!owner.is_selected)
        return NULL;

    while (search->rows.count <= owner.name)
        TRY(VEC_PUSH(&search->rows, NO_INDEX));
    if (search->rows.items[owner.name] == NO_INDEX) {
        search->rows.items[owner.name] = (uint32_t)search->suspects->list.count;
        TRY(VEC_PUSH(
            &search->suspects->list,
            (struct suspect){.replay = search->replay, .site = owner.name, .oldest = NEVER}));
    }
    *ret = &search->suspects->list.items[search->rows.items[owner.name]];
    return NULL;
}

static struct error *add_to_suspect(struct search *search, const struct allocation *allocation)
{
    struct suspect *suspect;
    TRY(find_suspect(search, allocation, &suspect));
    if (!suspect)
        return NULL;
    suspect->bytes += allocation->size;
    suspect->count++;
    suspect->oldest = MIN(suspect->oldest, allocation->born);

    uint32_t stack = allocation->stack;
    uint64_t stack_bytes = search->stack_bytes[stack] += allocation->size;
    if (stack_bytes > suspect->stack_bytes) {
        suspect->stack = stack;
        suspect->stack_bytes = stack_bytes;
    }
    return NULL;
}

/** A leak is measured at the end, unless a clean-up has just freed all of it. */
static int32_t moment_to_measure(const struct search *search, struct id_list group)
{
    for (size_t i = 0; i < group.count; i++) {
        if (allocation_at(search, group.ids[i])->released == NEVER)
            return search->replay->event_count - 1;
    }
    return search->last_moment;
}

/** If the stack leaks, sets `ret` to the moment to measure it at, which is never 0. */
static struct error *examine_stack(struct search *search, struct id_list group, int32_t *ret)
{
    bool has_live = false;
    for (size_t i = group.count; i-- > 0 && !has_live;)
        has_live = is_live(search, allocation_at(search, group.ids[i]));
    if (!has_live || group.count < FEWEST_STEPS)
        return NULL;

    struct growth growth = find_kept_blocks(search, group);
    if (!growth.steps) {
        bool always_holds;
        TRY(sample_held_bytes(search, group, &always_holds));
        growth = always_holds ? find_steady_rise(search) : growth;
    }

    struct suspect *suspect = NULL;
    if (growth.steps)
        TRY(find_suspect(search, allocation_at(search, group.ids[0]), &suspect));
    if (!suspect)
        return NULL;

    const struct replay *replay = search->replay;
    double seconds = replay->has_times
                         ? replay_seconds(replay, growth.to) - replay_seconds(replay, growth.from)
                         : 0;
    suspect->bytes_per_step += (double)growth.bytes / (double)growth.steps;
    suspect->bytes_per_second += seconds > 0 ? (double)growth.bytes / seconds : 0;
    *ret = moment_to_measure(search, group);
    return NULL;
}

/** What is freed after the last allocation is a clean-up or an unwinding, and hides no leak. */
static int32_t last_allocation(const struct replay *replay)
{
    int32_t event = replay->event_count - 1;
    while (event > 0 && replay->events[event].action != ACTION_ALLOC)
        event--;
    return event;
}

static void search_deinit(struct search *search)
{
    free(search->stack_bytes);
    VEC_DEINIT(&search->rows);
    VEC_DEINIT(&search->held);
}

static struct error *search_init(struct search *search, struct analysis *analysis,
                                 const struct replay *replay, struct suspects *suspects)
{
    *search = (struct search){.replay = replay, .suspects = suspects};
    TRY(ALLOCATE(&search->stack_bytes, intern_count(&replay->snapshot->stacks.stacks)));
    return analysis_names(analysis, BY_SITE, &search->names);
}

struct error *find_leaks(struct analysis *analysis, struct analysed_device *device,
                         struct suspects *suspects)
{
    const struct replay *replay = &device->replay;
    TRY(analysis_find_steps(analysis, device));
    if (!device->steps.marks.count)
        return NULL;

    size_t stack_count = intern_count(&replay->snapshot->stacks.stacks);
    CLEANUP(search_deinit) struct search search = {0};
    CLEANUP(stack_groups_deinit) struct stack_groups groups = {0};
    AUTO_FREE int32_t *moments = NULL; /* By stack. */
    TRY(search_init(&search, analysis, replay, suspects));
    TRY(stack_groups_init(&groups, replay));
    TRY(ALLOCATE(&moments, stack_count));

    search.steps = &device->steps;
    search.last_moment = last_allocation(replay);
    for (uint32_t stack = 0; stack < stack_count; stack++)
        TRY(examine_stack(&search, stack_group(&groups, stack), &moments[stack]));

    for (uint32_t i = 0; i < replay->allocations.count; i++) {
        const struct allocation *allocation = allocation_at(&search, i);
        int32_t moment = allocation->is_before_log ? 0 : moments[allocation->stack];
        if (moment && allocation->born <= moment && allocation->released > moment)
            TRY(add_to_suspect(&search, allocation));
    }
    return NULL;
}

struct error *find_old_memory(struct analysis *analysis, const struct replay *replay,
                              double seconds, struct suspects *suspects)
{
    double cutoff = replay_seconds(replay, replay->event_count) - seconds;
    if (cutoff < 0)
        return NULL;

    int32_t newest = LOG_START;
    while (newest + 1 < replay->event_count && replay_seconds(replay, newest + 1) <= cutoff)
        newest++;

    CLEANUP(search_deinit) struct search search = {0};
    TRY(search_init(&search, analysis, replay, suspects));
    for (uint32_t i = 0; i < replay->allocations.count; i++) {
        const struct allocation *allocation = allocation_at(&search, i);
        if (allocation->born <= newest && allocation->released >= replay->event_count)
            TRY(add_to_suspect(&search, allocation));
    }
    return NULL;
}

static int compare_suspects(const void *left, const void *right)
{
    const struct suspect *a = left, *b = right;
    if (a->bytes_per_step != b->bytes_per_step)
        return COMPARE(b->bytes_per_step, a->bytes_per_step);
    if (a->bytes != b->bytes)
        return COMPARE(b->bytes, a->bytes);
    if (a->replay != b->replay)
        return COMPARE(a->replay, b->replay);
    return COMPARE(a->site, b->site);
}

void suspects_sort(struct suspects *suspects)
{
    VEC_SORT(&suspects->list, compare_suspects);
}
