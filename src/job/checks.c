#include "job/checks.h"

#include "analysis/diff/changes.h"

struct checker {
    const struct file_summaries *summaries;
    const struct all_series *series;
    const struct budget *budget;
    const struct baseline *baseline;
    struct checks *checks;
};

void checks_deinit(struct checks *checks)
{
    VEC_DEINIT(&checks->list);
    arena_deinit(&checks->arena);
}

unsigned summary_parts_for(const struct budget *budget)
{
    const struct limit *limits = budget->limits;
    bool needs_peaks = limits[LIMIT_PEAK].is_set || limits[LIMIT_PEAK_RESERVED].is_set ||
                       limits[LIMIT_GROWTH].is_set || limits[LIMIT_OOM].is_set;
    return SUMMARY_SITES | (needs_peaks ? SUMMARY_PEAKS : 0U) |
           (limits[LIMIT_LEAKS].is_set ? SUMMARY_LEAKS : 0U);
}

bool check_may_be_breached(const struct check *check)
{
    bool is_of_peak = check->kind == LIMIT_PEAK || check->kind == LIMIT_GROWTH;
    return is_of_peak && check->outcome == OUTCOME_PASSED &&
           check->file_device.device->peak_allocated_at_most > check->limit;
}

bool check_is_of_peak_before_log(const struct check *check)
{
    if (check->kind == LIMIT_PEAK_RESERVED)
        return check->actual > check->file_device.device->log_peak.of[RESERVED];
    return (check->kind == LIMIT_PEAK || check->kind == LIMIT_GROWTH) &&
           check->file_device.device->is_peak_before_log;
}

bool check_may_miss_oom(const struct check *check)
{
    return check->kind == LIMIT_OOM && check->outcome == OUTCOME_PASSED &&
           log_may_miss_oom(check->file_device.device);
}

static void blame_site(struct check *check, const struct site *site, uint64_t bytes)
{
    if (check->blamed_count < MAX_BLAMED_SITES)
        check->blamed_sites[check->blamed_count++] = (struct blamed_site){*site, bytes};
}

static void blame_largest(struct check *check, const struct sites *sites)
{
    for (size_t i = 0; i < sites->count; i++)
        blame_site(check, &sites->items[i], sites->items[i].bytes);
}

static void set_unanswered(struct check *check, enum no_answer why_unanswered)
{
    check->outcome = OUTCOME_UNANSWERED;
    check->why_unanswered = why_unanswered;
}

static void measure(struct check *check, uint64_t actual, const struct sites *sites)
{
    check->actual = actual;
    if (actual > check->limit) {
        check->outcome = OUTCOME_BREACHED;
        blame_largest(check, sites);
    }
}

static struct error *blame_growth(struct check *check, struct arena *arena)
{
    const struct sites *before = &check->baseline->sites,
                       *after = &check->file_device.device->peak_sites;
    CLEANUP(line_mapping_deinit) struct line_mapping mapping = {0};
    CLEANUP(changes_deinit) struct changes changes = {0};
    TRY(compare_sites(before, after, &mapping, &changes));

    for (size_t i = 0; i < changes.list.count; i++) {
        const struct change *change = &changes.list.items[i];
        if (change->delta <= 0 ||
            (check->blame == BLAME_GROWTH && check->blamed_count == MAX_BLAMED_SITES))
            continue;
        check->blamed_count = check->blame == BLAME_GROWTH ? check->blamed_count : 0;
        check->blame = BLAME_GROWTH;

        struct site site = *change->after;
        TRY(arena_copy_text(arena, site.name, &site.name));
        blame_site(check, &site, (uint64_t)change->delta);
    }
    return NULL;
}

static uint64_t highest_allowed(uint64_t baseline, const struct limit *growth)
{
    uint64_t more = growth->value.whole;
    if (growth->is_share && !amount_scale(growth->value, baseline, &more))
        more = UINT64_MAX;
    return baseline + MIN(more, (uint64_t)INT64_MAX - MIN(baseline, (uint64_t)INT64_MAX));
}

static struct error *check_growth(const struct checker *checker, struct check *check)
{
    const struct device_summary *device = check->file_device.device;
    if (checker->baseline->is_unreadable) {
        set_unanswered(check, NO_ANSWER_NO_BASELINE);
        return NULL;
    }

    check->baseline =
        baseline_find(checker->baseline, check->file_device.summary->file.rank, device->device);
    if (!check->baseline || !check->baseline->is_known) {
        set_unanswered(check, check->baseline ? NO_ANSWER_BASELINE_HAS_NO_HISTORY
                                              : NO_ANSWER_NOT_IN_BASELINE);
        return NULL;
    }

    check->limit = highest_allowed(check->baseline->bytes, &checker->budget->limits[LIMIT_GROWTH]);
    measure(check, device->peak.of[ALLOCATED], &device->peak_sites);
    return check->outcome == OUTCOME_BREACHED && check->baseline->has_sites &&
                   !check->baseline->is_before_log && !device->is_peak_before_log
               ? blame_growth(check, &checker->checks->arena)
               : NULL;
}

static bool is_in_conclusive_series(const struct checker *checker,
                                    const struct device_summary *device)
{
    for (size_t i = 0; i < checker->series->list.count; i++) {
        const struct series *series = &checker->series->list.items[i];
        for (size_t j = 0; series_is_conclusive(series) && j < series->points.count; j++) {
            if (series->points.items[j].device == device)
                return true;
        }
    }
    return false;
}

/** A dump from early in a run cannot tell of leaks, but a later one of its process may. */
static bool is_answered_by_process(const struct checker *checker, struct file_device place)
{
    for (size_t i = 0; place.device && i < checker->summaries->list.count; i++) {
        const struct file_summary *other = &checker->summaries->list.items[i];
        if (!is_same_process(&place.summary->file, &other->file))
            continue;

        for (size_t j = 0; j < other->devices.count; j++) {
            const struct device_summary *device = &other->devices.items[j];
            if (device->device == place.device->device &&
                (device->step_count || is_in_conclusive_series(checker, device)))
                return true;
        }
    }
    return false;
}

static void check_leaks(struct check *check)
{
    const struct file_summary *summary = check->file_device.summary;
    if (!check->file_device.device->step_count && check->file_device.device->event_count)
        set_unanswered(check, NO_ANSWER_TOO_SHORT);

    for (size_t i = 0; i < summary->leaks.count; i++) {
        const struct leak *leak = &summary->leaks.items[i];
        if (leak->device == check->file_device.device) {
            check->outcome = OUTCOME_BREACHED;
            check->actual++;
            blame_site(check, &leak->site, leak->site.bytes);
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

static struct error *check_device(const struct checker *checker, struct check *check)
{
    const struct device_summary *device = check->file_device.device;
    switch (check->kind) {
    case LIMIT_PEAK:
        measure(check, device->peak.of[ALLOCATED], &device->peak_sites);
        if (check_may_be_breached(check))
            set_unanswered(check, NO_ANSWER_INEXACT_PEAK);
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
        measure(check, device_oom_count(device),
                device->last_oom ? &device->last_oom->holders : &(struct sites){0});
        break;
    case LIMIT_LEAKS:
        check_leaks(check);
        break;
    default:
        return check_growth(checker, check);
    }
    return NULL;
}

static struct error *add_check(const struct checker *checker, const struct check *check)
{
    checker->checks->counts[check->outcome]++;
    return VEC_PUSH(&checker->checks->list, *check);
}

static struct error *check_file_device(const struct checker *checker, enum limit_kind kind,
                                       struct file_device file_device)
{
    struct amount limit = checker->budget->limits[kind].value;
    struct check check = {.kind = kind, .file_device = file_device};
    check.limit =
        kind == LIMIT_FRAGMENTATION ? millionths_of(amount_to_double(limit)) : limit.whole;

    if (!file_device.device)
        set_unanswered(&check, NO_ANSWER_NO_MEMORY);
    else if (kind == LIMIT_FRAGMENTATION && !file_device.device->has_layout)
        set_unanswered(&check, NO_ANSWER_NO_LAYOUT);
    else if (needs_history(kind) && !summary_knows_past(file_device.summary, file_device.device))
        set_unanswered(&check, NO_ANSWER_NO_HISTORY);
    else
        TRY(check_device(checker, &check));

    bool is_answered_elsewhere = kind == LIMIT_LEAKS && check.outcome == OUTCOME_UNANSWERED &&
                                 (is_in_conclusive_series(checker, file_device.device) ||
                                  is_answered_by_process(checker, file_device));
    return is_answered_elsewhere ? NULL : add_check(checker, &check);
}

static struct error *check_files(const struct checker *checker, enum limit_kind kind)
{
    for (size_t i = 0; i < checker->summaries->list.count; i++) {
        const struct file_summary *summary = &checker->summaries->list.items[i];
        if (!summary->devices.count)
            TRY(check_file_device(checker, kind, (struct file_device){summary, NULL}));

        for (size_t j = 0; j < summary->devices.count; j++) {
            if (summary_counts_device(summary, &summary->devices.items[j]))
                TRY(check_file_device(checker, kind,
                                      (struct file_device){summary, &summary->devices.items[j]}));
        }
    }
    return NULL;
}

static struct error *check_series(const struct checker *checker, const struct series *series)
{
    struct file_device last = VEC_LAST(&series->points);
    if (!series_is_conclusive(series) || !summary_counts_device(last.summary, last.device))
        return NULL;

    struct check check = {
        .kind = LIMIT_LEAKS,
        .file_device = last,
        .outcome = series->growing.count ? OUTCOME_BREACHED : OUTCOME_PASSED,
        .actual = series->growing.count,
        .checkpoint_count = series->points.count,
        .blame = BLAME_GROWTH,
    };
    for (size_t i = 0; i < series->growing.count; i++)
        blame_site(&check, series->growing.items[i].site,
                   site_growth_bytes(&series->growing.items[i]));
    return add_check(checker, &check);
}

struct error *run_checks(const struct file_summaries *summaries, const struct all_series *series,
                         const struct budget *budget, const struct baseline *baseline,
                         struct checks *ret)
{
    *ret = (struct checks){0};
    struct checker checker = {summaries, series, budget, baseline, ret};
    for (enum limit_kind kind = 0; kind < LIMIT_COUNT; kind++) {
        if (budget->limits[kind].is_set)
            TRY(check_files(&checker, kind));
    }

    for (size_t i = 0; budget->limits[LIMIT_LEAKS].is_set && i < series->list.count; i++)
        TRY(check_series(&checker, &series->list.items[i]));
    return NULL;
}
