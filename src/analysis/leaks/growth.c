/*
 * There are two kinds of leak. One keeps blocks, from step after step, for longer than it has ever
 * kept one that it freed: a bounded queue does not. The other always holds something, and more at
 * every step, like a tensor regrown with torch.cat, and not just because the batches grow.
 */
#include "analysis/leaks/growth.h"

enum {
    FEWEST_UNEVEN_RISES = 5,
    SIZE_SPREAD = 2,
};

/** A rise is the batch's doing unless it is larger than the batch's by this factor. */
#define BEYOND_BATCH 1.1

struct search {
    const struct replay *replay;
    struct periods *periods;
    int32_t last_moment;
};

/** What a stack holds at the end of a period, in requested bytes. */
struct level {
    size_t period; /* Counted from the stack's first. */
    uint64_t bytes;
};

/** It lists only the periods in which the stack allocates or frees, as a log may have very many. */
struct held {
    VEC(struct level) levels; /* In order. The first is of period 0. */
    size_t first, period_count;
};

struct rises {
    size_t count, last, widest_gap; /* The last two count periods. */
    uint64_t bytes;
    bool are_even;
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
        size_t step = span_from(&search->periods->spans, allocation->born);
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
    bool goes_on = span_from(&search->periods->spans, overdue) <= last_step + widest_gap;
    growth.steps = last_step - first_step;
    return overdue_steps >= 2 && live_steps >= FEWEST_STEPS && goes_on ? growth
                                                                       : (struct growth){0};
}

/**
 * Whether the stack has held something ever since its first period, other than a KV cache. A gap
 * in that period does not count, as the same line may make temporaries before what it keeps.
 */
static bool may_regrow(const struct search *search, struct id_list group)
{
    const struct allocation *first = allocation_at(search, group.ids[0]);
    const struct allocation *last = allocation_at(search, group.ids[group.count - 1]);
    const struct span_list *periods = &search->periods->spans;
    size_t period = span_from(periods, first->born);
    if (period == periods->list.count)
        return false;

    int32_t covered = MIN(periods->list.items[period].last, search->last_moment);
    for (size_t i = 0; i < group.count && allocation_at(search, group.ids[i])->born <= covered; i++)
        covered = MAX(covered, allocation_at(search, group.ids[i])->released);
    return covered > search->last_moment && last->category != CATEGORY_KV_CACHE;
}

static int compare_levels(const void *left, const void *right)
{
    const struct level *a = left, *b = right;
    return COMPARE(a->period, b->period);
}

/** Until they are added up, the levels are changes, and those of frees wrap around. */
static struct error *add_change(const struct search *search, struct held *held, int32_t event,
                                uint64_t bytes)
{
    size_t period = span_from(&search->periods->spans, event) - held->first;
    return period < held->period_count ? VEC_PUSH(&held->levels, (struct level){period, bytes})
                                       : NULL;
}

static void add_up_changes(struct held *held)
{
    VEC_SORT(&held->levels, compare_levels);
    struct level *levels = held->levels.items;
    size_t count = 0;
    uint64_t bytes = 0;
    for (size_t i = 0; i < held->levels.count; i++) {
        bytes += levels[i].bytes;
        if (i + 1 == held->levels.count || levels[i + 1].period != levels[i].period)
            levels[count++] = (struct level){levels[i].period, bytes};
    }
    held->levels.count = count;
}

static struct error *sample_held_bytes(const struct search *search, struct id_list group,
                                       struct held *held)
{
    bool is_cleaned_up = allocation_at(search, group.ids[group.count - 1])->released != NEVER;
    for (size_t i = 0; i < group.count; i++) {
        const struct allocation *allocation = allocation_at(search, group.ids[i]);
        TRY(add_change(search, held, allocation->born, allocation->requested));
        if (!is_cleaned_up || !is_live(search, allocation))
            TRY(add_change(search, held, allocation->released, 0 - allocation->requested));
    }
    add_up_changes(held);
    return NULL;
}

/** There are none if it ever falls. */
static struct rises count_rises(const struct held *held)
{
    struct rises rises = {.are_even = true};
    for (size_t i = 1; i < held->levels.count; i++) {
        struct level before = held->levels.items[i - 1], level = held->levels.items[i];
        if (level.bytes < before.bytes)
            return (struct rises){0};
        if (level.bytes == before.bytes)
            continue;

        uint64_t amount = level.bytes - before.bytes;
        rises.are_even = rises.are_even && rises.bytes == rises.count * amount;
        rises.bytes += amount;
        rises.widest_gap = MAX(rises.widest_gap, level.period - rises.last);
        rises.last = level.period;
        rises.count++;
    }
    return rises;
}

/** Sizes that vary at random rise twice in a row often, but not by equal amounts. */
static bool are_steady(struct rises rises, size_t period_count)
{
    bool are_frequent = 2 * rises.count >= period_count;
    bool go_on = rises.last + rises.widest_gap + 1 >= period_count;
    if (are_frequent && rises.are_even)
        return go_on && rises.count >= FEWEST_STEPS - 1;
    return go_on && (are_frequent || rises.are_even) && rises.count >= FEWEST_UNEVEN_RISES;
}

/** The rises that are more than the batch grew, `lag` periods earlier. */
static size_t count_own_rises(const struct periods *periods, const struct held *held, size_t lag)
{
    size_t count = 0;
    for (size_t i = 1; i < held->levels.count; i++) {
        struct level before = held->levels.items[i - 1], level = held->levels.items[i];
        count += (double)(level.bytes - before.bytes) >
                 BEYOND_BATCH * periods->batch_growth[held->first + level.period - lag] *
                     (double)before.bytes;
    }
    return count;
}

/** As with batches that are sorted by length. What follows the optimizer is in the next step. */
static bool follows_batches(const struct periods *periods, const struct held *held,
                            struct rises rises)
{
    size_t own = MIN(count_own_rises(periods, held, 0), count_own_rises(periods, held, 1));
    return own < FEWEST_STEPS - 1 || 4 * own < rises.count;
}

static struct error *find_steady_rise(const struct search *search, const struct spans *spans,
                                      struct id_list group, struct growth *ret)
{
    const struct span_list *periods = &search->periods->spans;
    size_t first = span_from(periods, allocation_at(search, group.ids[0])->born);
    AUTO_FREE struct held held = {.first = first, .period_count = periods->list.count - first};
    TRY(sample_held_bytes(search, group, &held));

    struct rises rises = count_rises(&held);
    if (!are_steady(rises, held.period_count))
        return NULL;
    TRY(find_batch_growth(spans, search->periods));
    if (!follows_batches(search->periods, &held, rises))
        *ret = (struct growth){rises.bytes, periods->list.items[first].last,
                               periods->list.items[first + rises.last].last, rises.last};
    return NULL;
}

/** In a log that starts late, a full queue seems to grow, as what it drops has no stack. */
static struct error *replaces_old_blocks(const struct search *search, struct id_list group,
                                         struct growth growth, bool *ret)
{
    uint64_t least = UINT64_MAX, most = 0;
    for (size_t i = 0; i < group.count; i++) {
        least = MIN(least, allocation_at(search, group.ids[i])->requested);
        most = MAX(most, allocation_at(search, group.ids[i])->requested);
    }

    /* A few samples of a size that varies do not show its whole range. */
    uint64_t spread = least == most ? 1 : SIZE_SPREAD;
    size_t late_periods = growth.steps + 1 - MIN(growth.steps, (size_t)EARLY_PERIODS);
    return has_old_frees(search->periods, least / spread, (most + 1) * spread - 1, late_periods,
                         ret);
}

struct error *find_growth(const struct loop_periods *loops, struct id_list group, int32_t moment,
                          struct growth *ret)
{
    struct search search = {loops->spans->replay, NULL, moment};
    bool has_live = false;
    *ret = (struct growth){0};
    for (size_t i = group.count; i-- > 0 && !has_live;)
        has_live = is_live(&search, allocation_at(&search, group.ids[i]));
    if (!has_live || group.count < FEWEST_STEPS)
        return NULL;

    search.periods = periods_at(loops, allocation_at(&search, group.ids[group.count / 2])->born);
    if (!search.periods)
        return NULL;
    *ret = find_kept_blocks(&search, group);
    if (!ret->steps && may_regrow(&search, group))
        TRY(find_steady_rise(&search, loops->spans, group, ret));

    bool is_queue = false;
    if (ret->steps)
        TRY(replaces_old_blocks(&search, group, *ret, &is_queue));
    if (is_queue)
        *ret = (struct growth){0};
    return NULL;
}
