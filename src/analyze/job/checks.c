#include "analyze/job/checks.h"

#include "analyze/diff/changes.h"

#include <inttypes.h>

struct judge {
    const struct digests *digests;
    const struct all_series *series;
    const struct budget *budget;
    const struct baseline *baseline;
    struct checks *checks;
};

unsigned digest_parts_for(const struct budget *budget)
{
    const struct limit *limits = budget->limits;
    bool needs_peaks = limits[LIMIT_PEAK].is_set || limits[LIMIT_PEAK_RESERVED].is_set ||
                       limits[LIMIT_GROWTH].is_set || limits[LIMIT_OOM].is_set;
    return DIGEST_CULPRITS | (needs_peaks ? DIGEST_PEAKS : 0U) |
           (limits[LIMIT_LEAKS].is_set ? DIGEST_LEAKS : 0U);
}

static void accuse(struct check *check, const struct site *site, uint64_t bytes)
{
    if (check->culprit_count < MAX_CULPRITS)
        check->culprits[check->culprit_count++] = (struct culprit){site, bytes};
}

static void accuse_largest(struct check *check, const struct sites *sites)
{
    for (size_t i = 0; i < sites->count; i++)
        accuse(check, &sites->items[i], sites->items[i].bytes);
}

static void give_up(struct check *check, enum obstacle obstacle)
{
    check->outcome = OUTCOME_UNANSWERED;
    check->obstacle = obstacle;
}

static void measure(struct check *check, uint64_t actual, const struct sites *sites)
{
    check->actual = actual;
    if (actual > check->limit) {
        check->outcome = OUTCOME_BREACHED;
        accuse_largest(check, sites);
    }
}

static struct error *accuse_growers(struct check *check)
{
    const struct sites *before = &check->baseline->sites,
                       *after = &check->member.device->peak_sites;
    struct moves moves = {0};
    struct changes changes = {0};
    struct error *err = compare_sites(before, after, &moves, &changes);

    for (size_t i = 0; i < changes.list.count && !err; i++) {
        const struct change *change = &changes.list.items[i];
        if (change->delta > 0 && check->blame != BLAME_GROWTH) {
            check->blame = BLAME_GROWTH;
            check->culprit_count = 0;
        }
        if (change->delta > 0)
            accuse(check, change->after, (uint64_t)change->delta);
    }
    VEC_DEINIT(&changes.list);
    moves_deinit(&moves);
    return err;
}

static uint64_t highest_allowed(uint64_t baseline, const struct limit *growth)
{
    uint64_t more = growth->value.whole;
    if (growth->is_share && !amount_scale(growth->value, baseline, &more))
        more = UINT64_MAX;
    return baseline + MIN(more, (uint64_t)INT64_MAX - MIN(baseline, (uint64_t)INT64_MAX));
}

static struct error *judge_growth(const struct judge *judge, struct check *check)
{
    const struct device_digest *device = check->member.device;
    if (judge->baseline->is_unreadable) {
        give_up(check, OBSTACLE_NO_BASELINE);
        return NULL;
    }

    check->baseline =
        baseline_find(judge->baseline, check->member.digest->file.rank, device->device);
    if (!check->baseline || !check->baseline->is_known) {
        give_up(check,
                check->baseline ? OBSTACLE_BASELINE_HAS_NO_HISTORY : OBSTACLE_NOT_IN_BASELINE);
        return NULL;
    }

    check->limit = highest_allowed(check->baseline->bytes, &judge->budget->limits[LIMIT_GROWTH]);
    measure(check, device->peak.of[ALLOCATED], &device->peak_sites);
    return check->outcome == OUTCOME_BREACHED && check->baseline->has_sites ? accuse_growers(check)
                                                                            : NULL;
}

static bool is_in_conclusive_series(const struct judge *judge, const struct device_digest *device)
{
    for (size_t i = 0; i < judge->series->list.count; i++) {
        const struct series *series = &judge->series->list.items[i];
        for (size_t j = 0; series_is_conclusive(series) && j < series->points.count; j++) {
            if (series->points.items[j].device == device)
                return true;
        }
    }
    return false;
}

static void judge_leaks(struct check *check)
{
    const struct digest *digest = check->member.digest;
    if (!check->member.device->step_count && check->member.device->event_count)
        give_up(check, OBSTACLE_TOO_SHORT);

    for (size_t i = 0; i < digest->leaks.count; i++) {
        const struct leak *leak = &digest->leaks.items[i];
        if (leak->device == check->member.device) {
            check->outcome = OUTCOME_BREACHED;
            check->actual++;
            accuse(check, &leak->site, leak->site.bytes);
        }
    }
}

static bool needs_history(enum limit_kind kind)
{
    return kind != LIMIT_ALLOCATED && kind != LIMIT_RESERVED && kind != LIMIT_FRAGMENTATION;
}

static uint64_t millionths_of(double share)
{
    return (uint64_t)(share * 2 * MILLION + 1) / 2;
}

static struct error *judge_device(const struct judge *judge, struct check *check)
{
    const struct device_digest *device = check->member.device;
    switch (check->kind) {
    case LIMIT_PEAK:
        measure(check, device->peak.of[ALLOCATED], &device->peak_sites);
        break;
    case LIMIT_PEAK_RESERVED:
        measure(check, device->peak.of[RESERVED], &device->reserved_sites);
        break;
    case LIMIT_ALLOCATED:
    case LIMIT_RESERVED:
        measure(check, device->end.of[check->kind == LIMIT_RESERVED ? RESERVED : ALLOCATED],
                &device->end_sites);
        break;
    case LIMIT_FRAGMENTATION:
        check->blame = BLAME_PINNING;
        measure(check, millionths_of(heap_fragmentation(&device->at_end)), &device->pinning_sites);
        break;
    case LIMIT_OOM:
        measure(check, device->log.oom_count, &device->last_oom.holders);
        break;
    case LIMIT_LEAKS:
        judge_leaks(check);
        break;
    default:
        return judge_growth(judge, check);
    }
    return NULL;
}

static struct error *add_check(const struct judge *judge, const struct check *check)
{
    judge->checks->counts[check->outcome]++;
    return VEC_PUSH(&judge->checks->list, *check);
}

static struct error *check_member(const struct judge *judge, enum limit_kind kind,
                                  struct member member)
{
    struct amount limit = judge->budget->limits[kind].value;
    struct check check = {.kind = kind, .member = member};
    check.limit =
        kind == LIMIT_FRAGMENTATION ? millionths_of(amount_to_double(limit)) : limit.whole;

    if (!member.device)
        give_up(&check, OBSTACLE_NO_MEMORY);
    else if (kind == LIMIT_FRAGMENTATION && !member.device->has_layout)
        give_up(&check, OBSTACLE_NO_LAYOUT);
    else if (needs_history(kind) && !digest_knows_past(member.digest, member.device))
        give_up(&check, OBSTACLE_NO_HISTORY);
    else
        TRY(judge_device(judge, &check));

    bool is_answered_by_series = kind == LIMIT_LEAKS && check.outcome == OUTCOME_UNANSWERED &&
                                 is_in_conclusive_series(judge, member.device);
    return is_answered_by_series ? NULL : add_check(judge, &check);
}

static struct error *check_files(const struct judge *judge, enum limit_kind kind)
{
    for (size_t i = 0; i < judge->digests->list.count; i++) {
        const struct digest *digest = &judge->digests->list.items[i];
        if (!digest->devices.count)
            TRY(check_member(judge, kind, (struct member){digest, NULL}));

        for (size_t j = 0; j < digest->devices.count; j++) {
            if (digest_counts_device(digest, &digest->devices.items[j]))
                TRY(check_member(judge, kind, (struct member){digest, &digest->devices.items[j]}));
        }
    }
    return NULL;
}

static struct error *check_series(const struct judge *judge, const struct series *series)
{
    struct member last = VEC_LAST(&series->points);
    if (!series_is_conclusive(series) || !digest_counts_device(last.digest, last.device))
        return NULL;

    struct check check = {
        .kind = LIMIT_LEAKS,
        .member = last,
        .outcome = series->growers.count ? OUTCOME_BREACHED : OUTCOME_PASSED,
        .actual = series->growers.count,
        .checkpoint_count = series->points.count,
        .blame = BLAME_GROWTH,
    };
    for (size_t i = 0; i < series->growers.count; i++)
        accuse(&check, series->growers.items[i].site, grower_growth(&series->growers.items[i]));
    return add_check(judge, &check);
}

static size_t count_files_of_rank(const struct digests *digests, uint64_t rank)
{
    size_t count = 0;
    for (size_t i = 0; i < digests->list.count; i++)
        count += digests->list.items[i].file.rank == rank;
    return count;
}

static bool has_several_ranks(const struct digests *digests)
{
    size_t count = digests->list.count;
    return count && count_files_of_rank(digests, digests->list.items[0].file.rank) < count;
}

struct error *note_missing_ranks(const struct digests *digests, const struct baseline *baseline,
                                 struct warnings *warnings)
{
    if (baseline->is_unreadable || !has_several_ranks(digests))
        return NULL;

    uint64_t lowest = UNNUMBERED, highest = 0;
    for (size_t i = 0; i < baseline->peaks.count; i++) {
        uint64_t rank = baseline->peaks.items[i].rank;
        if (rank != UNNUMBERED && !count_files_of_rank(digests, rank)) {
            lowest = MIN(lowest, rank);
            highest = MAX(highest, rank);
        }
    }
    if (lowest == UNNUMBERED)
        return NULL;

    struct error *warning =
        error_create(ERROR_INVALID, "this job has no snapshot of the baseline's rank %" PRIu64 "%s",
                     lowest, highest > lowest ? ", among others" : "");
    return warnings_add(warnings, error_advise(warning, "see whether it ended before its dump"));
}

struct error *run_checks(const struct digests *digests, const struct all_series *series,
                         const struct budget *budget, const struct baseline *baseline,
                         struct checks *ret)
{
    *ret = (struct checks){0};
    struct judge judge = {digests, series, budget, baseline, ret};
    for (enum limit_kind kind = 0; kind < LIMIT_COUNT; kind++) {
        if (budget->limits[kind].is_set)
            TRY(check_files(&judge, kind));
    }

    for (size_t i = 0; budget->limits[LIMIT_LEAKS].is_set && i < series->list.count; i++)
        TRY(check_series(&judge, &series->list.items[i]));
    return NULL;
}
