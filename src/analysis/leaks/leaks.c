#include "analysis/leaks/leaks.h"

#include "analysis/leaks/growth.h"
#include "replay/stack_groups.h"

struct search {
    const struct replay *replay;
    const struct loop_periods *loops;
    struct owner_names *names;
    struct suspects *suspects;
    VEC(uint32_t) rows;    /* By site: its index in `suspects`, or NO_INDEX. */
    int32_t last_moment;   /* The moment at which memory is judged. */
    uint64_t *stack_bytes; /* By stack: what it has added to the suspects. */
};

static const struct allocation *allocation_at(const struct search *search, uint32_t index)
{
    return &search->replay->allocations.items[index];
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
    struct growth growth;
    TRY(find_growth(search->loops, group, search->last_moment, &growth));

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
}

static struct error *search_init(struct search *search, struct analysis *analysis,
                                 const struct replay *replay, struct suspects *suspects)
{
    *search = (struct search){.replay = replay, .suspects = suspects};
    TRY(ALLOCATE(&search->stack_bytes, intern_count(&replay->snapshot->stacks.stacks)));
    return analysis_names(analysis, BY_SITE, &search->names);
}

struct error *find_leaks(struct analysis *analysis, const struct loop_periods *loops,
                         struct suspects *suspects)
{
    const struct replay *replay = loops->spans->replay;
    if (!loops->count)
        return NULL;

    size_t stack_count = intern_count(&replay->snapshot->stacks.stacks);
    CLEANUP(search_deinit) struct search search = {0};
    CLEANUP(stack_groups_deinit) struct stack_groups groups = {0};
    AUTO_FREE int32_t *moments = NULL; /* By stack. */
    TRY(search_init(&search, analysis, replay, suspects));
    TRY(stack_groups_init(&groups, replay));
    TRY(ALLOCATE(&moments, stack_count));

    search.loops = loops;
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
