#include "analysis/leaks/periods.h"

/** A loop that ran once and gave way to another has made its results, which is no leak. */
static bool can_leak(const struct spans *spans, uint32_t loop)
{
    return spans->loops.items[loop].kind == LOOP_TRAINING ||
           spans->loops.items[loop].run_count > 1 || VEC_LAST(&spans->steps).loop == loop;
}

/** Under gradient accumulation, a log may have many backward passes and hardly a step. */
static struct error *use_micro_batches(const struct spans *spans, struct periods *periods)
{
    int32_t first = periods->spans.list.items[0].first;
    periods->spans.list.count = 0;
    for (size_t i = 0; i < spans->backward_passes.list.count; i++) {
        int32_t last = spans->backward_passes.list.items[i].last;
        TRY(VEC_PUSH(&periods->spans.list, (struct span){MIN(first, last), last}));
        first = last + 1;
    }
    return NULL;
}

/** Steps differ a little in their number of events. */
static bool begins_within(const struct spans *spans, const struct periods *periods)
{
    const struct span *first = periods->spans.list.items, *second = first + 1;
    return !replay_is_complete(spans->replay) &&
           first->last - first->first < (second->last - second->first) / 4 * 3;
}

static struct error *settle_periods(struct loop_periods *loops, uint32_t loop)
{
    const struct spans *spans = loops->spans;
    struct periods *periods = &loops->of_loop.items[loop];
    bool is_training = spans->loops.items[loop].kind == LOOP_TRAINING;
    struct step last = VEC_LAST(&spans->steps);
    size_t finished = periods->spans.list.count - (last.loop == loop && !last.is_finished);
    bool by_passes =
        is_training && finished < FEWEST_STEPS && spans->backward_passes.list.count >= FEWEST_STEPS;
    if (by_passes) {
        TRY(use_micro_batches(spans, periods));
        finished = periods->spans.list.count;
    }

    if (finished < FEWEST_STEPS || !can_leak(spans, loop)) {
        periods->spans.list.count = 0;
        return NULL;
    }
    loops->count += finished;
    loops->is_first_cut |= loop == spans->steps.items[0].loop && begins_within(spans, periods);
    loops->is_annotated |= spans->loops.items[loop].is_annotated && !by_passes;
    return NULL;
}

static int compare_old_frees(const void *left, const void *right)
{
    const struct old_free *a = left, *b = right;
    return COMPARE(a->requested, b->requested);
}

static struct error *find_old_frees(struct loop_periods *loops)
{
    const struct replay *replay = loops->spans->replay;
    for (size_t i = 0; i < replay->allocations.count; i++) {
        const struct allocation *old = &replay->allocations.items[i];
        struct periods *periods =
            old->is_before_log && old->released != NEVER ? periods_at(loops, old->released) : NULL;
        size_t period = periods ? span_from(&periods->spans, old->released) : 0;
        if (period >= EARLY_PERIODS)
            TRY(VEC_PUSH(&periods->old_frees, (struct old_free){old->requested, period}));
    }

    for (size_t loop = 0; loop < loops->of_loop.count; loop++)
        VEC_SORT(&loops->of_loop.items[loop].old_frees, compare_old_frees);
    return NULL;
}

static size_t count_old_frees_below(const struct periods *periods, uint64_t requested)
{
    size_t count = 0;
    for (size_t high = periods->old_frees.count; count < high;) {
        size_t middle = count + (high - count) / 2;
        if (periods->old_frees.items[middle].requested < requested)
            count = middle + 1;
        else
            high = middle;
    }
    return count;
}

struct error *has_old_frees(const struct periods *periods, uint64_t least, uint64_t most,
                            size_t period_count, bool *ret)
{
    CLEANUP(intern_deinit) struct intern_table seen = {0};
    size_t end = count_old_frees_below(periods, most + 1);

    /* It stops as soon as there are enough, or too few are left. */
    for (size_t i = count_old_frees_below(periods, least);
         intern_count(&seen) < period_count && intern_count(&seen) + end - i >= period_count; i++) {
        uint32_t id;
        TRY(intern(&seen, KEY_OF(periods->old_frees.items[i].period), &id));
    }
    *ret = intern_count(&seen) >= period_count;
    return NULL;
}

struct error *loop_periods_init(struct loop_periods *loops, const struct spans *spans)
{
    *loops = (struct loop_periods){.spans = spans};
    while (loops->of_loop.count < spans->loops.count)
        TRY(VEC_PUSH(&loops->of_loop, (struct periods){0}));
    for (size_t i = 0; i < spans->steps.count; i++)
        TRY(VEC_PUSH(&loops->of_loop.items[spans->steps.items[i].loop].spans.list,
                     spans->step_spans.list.items[i]));
    for (uint32_t loop = 0; loop < spans->loops.count; loop++)
        TRY(settle_periods(loops, loop));
    return find_old_frees(loops);
}

void loop_periods_deinit(struct loop_periods *loops)
{
    for (size_t i = 0; i < loops->of_loop.count; i++) {
        VEC_DEINIT(&loops->of_loop.items[i].spans.list);
        VEC_DEINIT(&loops->of_loop.items[i].old_frees);
        free(loops->of_loop.items[i].batch_growth);
    }
    VEC_DEINIT(&loops->of_loop);
}

struct periods *periods_at(const struct loop_periods *loops, int32_t event)
{
    const struct spans *spans = loops->spans;
    uint32_t step = span_until(&spans->step_spans, event);
    struct periods *periods =
        step == NO_INDEX ? NULL : &loops->of_loop.items[spans->steps.items[step].loop];
    return periods && periods->spans.list.count ? periods : NULL;
}

/** What one stack has allocated for the work of a period, and of the one before. */
struct stack_work {
    size_t period; /* Plus one. */
    uint64_t bytes, bytes_before;
    bool is_kv_cache;
};

struct work_table {
    struct stack_work *of_stack;
    VEC(uint32_t) stacks; /* Those of the present period. */
};

static void work_table_deinit(struct work_table *table)
{
    free(table->of_stack);
    VEC_DEINIT(&table->stacks);
}

static struct error *add_work(struct work_table *table, size_t period,
                              const struct allocation *allocation)
{
    struct stack_work *work = &table->of_stack[allocation->stack];
    if (work->period != period + 1) {
        *work = (struct stack_work){period + 1, 0, work->period == period ? work->bytes : 0, false};
        TRY(VEC_PUSH(&table->stacks, allocation->stack));
    }
    work->bytes += allocation->requested;
    work->is_kv_cache |= allocation->category == CATEGORY_KV_CACHE;
    return NULL;
}

/** A sequence that grows shows in its KV cache alone, so that outvotes the rest. */
static double growth_of_work(const struct work_table *table)
{
    size_t grown = 0, all = 0;
    double most = 0;
    for (size_t i = 0; i < table->stacks.count; i++) {
        const struct stack_work *work = &table->of_stack[table->stacks.items[i]];
        size_t votes = work->is_kv_cache ? table->stacks.count : 1;
        if (!work->bytes_before)
            continue;
        all += votes;
        grown += work->bytes > work->bytes_before ? votes : 0;
        most = MAX(most, (double)work->bytes / (double)work->bytes_before - 1);
    }
    return 2 * grown > all ? most : 0;
}

static bool is_work(const struct spans *spans, const struct allocation *allocation,
                    struct span period)
{
    return allocation->category == CATEGORY_KV_CACHE ||
           (allocation->released <= period.last &&
            (allocation->phase == PHASE_FORWARD || !spans->calls.list.count) &&
            allocation->phase != PHASE_OPTIMIZER);
}

struct error *find_batch_growth(const struct spans *spans, struct periods *periods)
{
    const struct replay *replay = spans->replay;
    if (periods->batch_growth)
        return NULL;

    CLEANUP(work_table_deinit) struct work_table table = {0};
    TRY(ALLOCATE(&table.of_stack, intern_count(&replay->snapshot->stacks.stacks)));
    TRY(ALLOCATE(&periods->batch_growth, periods->spans.list.count));
    for (size_t i = 0; i < periods->spans.list.count; i++) {
        struct span period = periods->spans.list.items[i];
        table.stacks.count = 0;
        for (int32_t event = period.first; event <= period.last; event++) {
            uint32_t index = replay->allocation_of_event[event];
            if (index != NO_INDEX && replay->events[event].action == ACTION_ALLOC &&
                is_work(spans, &replay->allocations.items[index], period))
                TRY(add_work(&table, i, &replay->allocations.items[index]));
        }
        periods->batch_growth[i] = growth_of_work(&table);
    }
    return NULL;
}
