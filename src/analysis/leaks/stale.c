#include "analysis/leaks/stale.h"

#include "analysis/ranking.h"
#include "replay/lifetime_peaks.h"

enum {
    MOST_SITES = 5,
    SMALLEST_SAVING = 1 << 20,
};

/** What a stack shows of whether each step replaces its blocks. */
struct stack_habit {
    bool replaces; /* The next step freed one of them, or the last step came to it again. */
    bool keeps;    /* One of them outlived the next step. */
};

struct candidate {
    uint32_t site;
    uint64_t bytes, count;
    const struct allocation *largest;
};

struct stale_finder {
    const struct spans *spans;
    const struct suspects *suspects;
    struct owner_names *names;
    struct stack_habit *habits;       /* By stack. */
    VEC(struct candidate) candidates; /* By site, until they are sorted and cut. */
    uint8_t *rank_of;                 /* By allocation: its site's index in those, plus one. */
};

static void stale_finder_deinit(struct stale_finder *finder)
{
    free(finder->habits);
    free(finder->rank_of);
    VEC_DEINIT(&finder->candidates);
}

/** How many ends of steps it lives through. 0 also for what every step needs. */
static size_t steps_outlived(const struct spans *spans, const struct allocation *allocation)
{
    bool is_of_one_step =
        allocation->category == CATEGORY_ACTIVATIONS || allocation->category == CATEGORY_INPUTS ||
        allocation->category == CATEGORY_GRADIENTS ||
        (allocation->category == CATEGORY_OTHER && allocation->phase == PHASE_OTHER);
    uint32_t step = is_of_one_step ? allocation_step(spans, allocation) : NO_INDEX;
    if (step == NO_INDEX)
        return 0;
    return MIN(span_from(&spans->step_spans, allocation->released), spans->steps.count - 1) - step;
}

static void find_habits(struct stale_finder *finder)
{
    const struct spans *spans = finder->spans;
    const struct replay *replay = spans->replay;
    for (size_t i = 0; i < replay->allocations.count; i++) {
        const struct allocation *allocation = &replay->allocations.items[i];
        size_t outlived = steps_outlived(spans, allocation);
        finder->habits[allocation->stack].replaces |=
            outlived == 1 && allocation->released != NEVER;
        finder->habits[allocation->stack].keeps |= outlived > 1;
    }

    /* A job that dies in its second step has freed nothing of the first. */
    struct span last = VEC_LAST(&spans->step_spans.list);
    for (int32_t event = last.first; spans->steps.count == 2 && event <= last.last; event++) {
        if (replay->events[event].action == ACTION_OOM)
            finder->habits[replay->events[event].stack].replaces = true;
    }
}

static bool is_stale(const struct stale_finder *finder, const struct allocation *allocation)
{
    const struct stack_habit *habit = &finder->habits[allocation->stack];
    return habit->replaces && (allocation->released != NEVER || !habit->keeps) &&
           steps_outlived(finder->spans, allocation) == 1;
}

static struct error *add_candidate(struct stale_finder *finder, const struct allocation *allocation)
{
    struct owner_name owner;
    TRY(name_owner(finder->names, owner_of_allocation(finder->spans->replay, allocation), &owner));
    if (!owner.is_selected)
        return NULL;
    while (finder->candidates.count <= owner.name)
        TRY(VEC_PUSH(&finder->candidates,
                     (struct candidate){.site = (uint32_t)finder->candidates.count}));

    struct candidate *candidate = &finder->candidates.items[owner.name];
    candidate->bytes += allocation->size;
    candidate->count++;
    if (!candidate->largest || allocation->size > candidate->largest->size)
        candidate->largest = allocation;
    return NULL;
}

static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    return a->bytes != b->bytes ? COMPARE(b->bytes, a->bytes) : COMPARE(a->site, b->site);
}

static struct error *find_candidates(struct stale_finder *finder, uint32_t step, int32_t event)
{
    const struct replay *replay = finder->spans->replay;
    int32_t step_start = finder->spans->step_spans.list.items[step].first;
    for (size_t i = 0; i < replay->allocations.count; i++) {
        const struct allocation *allocation = &replay->allocations.items[i];
        if (allocation->born < step_start && allocation->released > event &&
            is_stale(finder, allocation))
            TRY(add_candidate(finder, allocation));
    }

    for (size_t i = 0; i < finder->suspects->list.count; i++) {
        const struct suspect *suspect = &finder->suspects->list.items[i];
        if (suspect->replay == replay && suspect->site < finder->candidates.count)
            finder->candidates.items[suspect->site].bytes = 0;
    }

    VEC_SORT(&finder->candidates, compare_candidates);
    size_t kept = 0;
    while (kept < MIN(finder->candidates.count, (size_t)MOST_SITES) &&
           finder->candidates.items[kept].bytes >= SMALLEST_SAVING)
        kept++;
    finder->candidates.count = kept;
    return NULL;
}

static struct error *rank_allocations(struct stale_finder *finder)
{
    const struct replay *replay = finder->spans->replay;
    TRY(ALLOCATE(&finder->rank_of, replay->allocations.count));
    for (size_t i = 0; i < replay->allocations.count; i++) {
        struct owner_name owner;
        if (!is_stale(finder, &replay->allocations.items[i]))
            continue;
        TRY(name_owner(finder->names, owner_of_allocation(replay, &replay->allocations.items[i]),
                       &owner));
        for (size_t rank = 0; owner.is_selected && rank < finder->candidates.count; rank++) {
            if (finder->candidates.items[rank].site == owner.name)
                finder->rank_of[i] = (uint8_t)(rank + 1);
        }
    }
    return NULL;
}

/** Each is by rank. Index 0 is for all the sites together. */
struct without_stale {
    uint64_t in_step[MOST_SITES + 1]; /* Stale bytes that the present step has made. */
    uint64_t dropped[MOST_SITES + 1]; /* Live, but counted as freed. */
    uint64_t peak[MOST_SITES + 1];
};

static void apply_stale_event(struct without_stale *without, const struct allocation *allocation,
                              size_t rank, int32_t event)
{
    if (allocation->born == event) {
        without->in_step[rank] += allocation->size;
        without->in_step[0] += allocation->size;
    } else if (allocation->released == event) {
        without->dropped[rank] -= allocation->size;
        without->dropped[0] -= allocation->size;
    }
}

/** Goes through the log again, with each step freeing its stale blocks at its end. */
static struct without_stale try_deleting(const struct stale_finder *finder)
{
    const struct replay *replay = finder->spans->replay;
    const struct span_list *steps = &finder->spans->step_spans;
    struct without_stale without = {0};
    size_t step = 0;
    for (struct replay_cursor cursor = replay_begin(replay); replay_advance(&cursor);) {
        uint32_t index = replay->allocation_of_event[cursor.event];
        if (index != NO_INDEX && finder->rank_of[index])
            apply_stale_event(&without, &replay->allocations.items[index], finder->rank_of[index],
                              cursor.event);

        bool ends_step = step < steps->list.count && steps->list.items[step].last == cursor.event;
        step += ends_step;
        for (size_t rank = 0; rank <= finder->candidates.count; rank++) {
            uint64_t allocated = cursor.counters.of[ALLOCATED];
            without.peak[rank] =
                MAX(without.peak[rank], allocated - MIN(without.dropped[rank], allocated));
            without.dropped[rank] += ends_step ? without.in_step[rank] : 0;
            without.in_step[rank] = ends_step ? 0 : without.in_step[rank];
        }
    }
    return without;
}

static struct error *describe_candidate(const struct stale_finder *finder,
                                        const struct candidate *candidate, struct arena *arena,
                                        struct stale_site *ret)
{
    *ret = (struct stale_site){
        finder->spans->replay->device, .category = candidate->largest->category,
        .is_peak_before_log = peak_is_before_log(finder->spans->replay, ALLOCATED)};
    TRY(site_from_name(finder->names, candidate->site, arena, &ret->site));
    ret->site.bytes = candidate->bytes;
    ret->site.count = candidate->count;
    TRY(site_text(finder->names, candidate->largest->freed_stack, &ret->freed_site));
    return arena_copy_text(arena, ret->freed_site, &ret->freed_site);
}

static struct error *add_sites(const struct stale_finder *finder, struct arena *arena,
                               struct stale_sites *ret)
{
    const struct replay *replay = finder->spans->replay;
    struct without_stale without = try_deleting(finder);
    uint64_t peak = replay->peak.of[ALLOCATED];
    for (size_t i = 0; peak - without.peak[0] >= SMALLEST_SAVING && i < finder->candidates.count;
         i++) {
        struct stale_site stale;
        TRY(describe_candidate(finder, &finder->candidates.items[i], arena, &stale));
        stale.saving = peak - without.peak[i + 1];
        stale.saving_of_all = peak - without.peak[0];
        TRY(VEC_PUSH(&ret->list, stale));
    }
    return NULL;
}

static struct error *stale_finder_init(struct stale_finder *finder, struct analysis *analysis,
                                       int32_t event)
{
    const struct spans *spans = finder->spans;
    uint32_t step = span_at(&spans->step_spans, event);
    if (step == NO_INDEX || step == 0)
        return NULL;

    TRY(analysis_names(analysis, BY_SITE, &finder->names));
    TRY(ALLOCATE(&finder->habits, intern_count(&spans->replay->snapshot->stacks.stacks)));
    find_habits(finder);
    return find_candidates(finder, step, event);
}

struct error *find_stale_sites(struct analysis *analysis, const struct spans *spans,
                               const struct suspects *suspects, struct arena *arena,
                               struct stale_sites *ret)
{
    CLEANUP(stale_finder_deinit) struct stale_finder finder = {spans, .suspects = suspects};
    TRY(stale_finder_init(&finder, analysis, spans->replay->peak_event[ALLOCATED]));
    if (!finder.candidates.count)
        return NULL;
    TRY(rank_allocations(&finder));
    return add_sites(&finder, arena, ret);
}

struct error *find_stale_site_at(struct analysis *analysis, const struct spans *spans,
                                 const struct suspects *suspects, int32_t event,
                                 struct arena *arena, struct stale_site *ret)
{
    CLEANUP(stale_finder_deinit) struct stale_finder finder = {spans, .suspects = suspects};
    *ret = (struct stale_site){0};
    TRY(stale_finder_init(&finder, analysis, event));
    if (!finder.candidates.count)
        return NULL;

    TRY(describe_candidate(&finder, finder.candidates.items, arena, ret));
    ret->saving = ret->site.bytes;
    for (size_t i = 0; i < finder.candidates.count; i++)
        ret->saving_of_all += finder.candidates.items[i].bytes;
    return NULL;
}
