#include "commands/check/results.h"

enum {
    SHOWN_PER_LIMIT = 10
};

/** The checks of one limit, the worst first. */
struct group {
    const struct check **checks;
    size_t count;
};

static struct cell figure_cell(const struct check *check, uint64_t figure)
{
    if (check->kind == LIMIT_FRAGMENTATION)
        return SHARE_CELL((double)figure / MILLION);
    return limit_takes_value(check->kind) ? BYTES_CELL(figure) : COUNT_CELL(figure);
}

static struct cell limit_cell(const struct check *check)
{
    bool is_unknown = check->kind == LIMIT_GROWTH && check->outcome == OUTCOME_UNANSWERED;
    return is_unknown ? NO_CELL : figure_cell(check, check->limit);
}

static struct cell actual_cell(const struct check *check)
{
    bool is_known =
        check->outcome != OUTCOME_UNANSWERED || check->why_unanswered == NO_ANSWER_INEXACT_PEAK;
    return is_known ? figure_cell(check, check->actual) : NO_CELL;
}

static struct cell device_cell(const struct check *check)
{
    return check->file_device.device ? INDEX_CELL(check->file_device.device->device) : NO_CELL;
}

static void write_blamed_sites(struct report *report, const struct check *check)
{
    const struct column columns[] = {{"site", NULL, true},
                                     {"bytes", blame_verb(check->blame), false},
                                     {NULL, "site", true},
                                     {NULL, "via", true}};

    report_table(report, (struct table){"sites", false, COLUMNS_OF(columns)});
    for (size_t i = 0; i < check->blamed_count; i++) {
        const struct site *site = &check->blamed_sites[i].site;
        report_row(report,
                   (struct cell[]){FRAME_CELL(site->name), BYTES_CELL(check->blamed_sites[i].bytes),
                                   FRAME_CELL(site->name),
                                   site->via_count ? FRAME_CELL(site->vias[0].name) : NO_CELL});
    }
    report_end_table(report);
}

static void write_limits_of_log(struct report *report, const struct check *check)
{
    const struct device_summary *device = check->file_device.device;
    report_field(report, "history", device ? TEXT_CELL(history_name(device->history)) : NO_CELL);
    if (check->kind == LIMIT_PEAK || check->kind == LIMIT_GROWTH)
        report_field(report, "actual_at_most",
                     device && device->event_count ? BYTES_CELL(device->peak_allocated_at_most)
                                                   : NO_CELL);
}

static void write_fields(struct report *report, const struct check *check, const char *message)
{
    report_object(report, NULL);
    report_field(report, "name", TEXT_CELL(limit_name(check->kind)));
    report_file_fields(report, &check->file_device.summary->file);
    report_field(report, "device", device_cell(check));
    report_field(report, "limit", limit_cell(check));
    report_field(report, "actual", actual_cell(check));
    report_field(report, "passed", BOOL_CELL(check->outcome == OUTCOME_PASSED));
    report_field(report, "answered", BOOL_CELL(check->outcome != OUTCOME_UNANSWERED));
    if (check->kind == LIMIT_GROWTH && check->outcome != OUTCOME_UNANSWERED) {
        report_field(report, "baseline", BYTES_CELL(check->baseline->bytes));
        report_field(report, "growth",
                     CHANGE_CELL(change_between(check->baseline->bytes, check->actual)));
    }
    write_limits_of_log(report, check);
    report_field(report, "message", TEXT_CELL(message));
    write_blamed_sites(report, check);
    report_close(report);
}

/** Breaches, furthest over first; then those without an answer; then the nearest misses. */
static int compare_checks(const void *left, const void *right)
{
    static const int URGENCY[] = {[OUTCOME_UNANSWERED] = 1, [OUTCOME_BREACHED] = 2};
    const struct check *a = *(const struct check *const *)left,
                       *b = *(const struct check *const *)right;

    int order = COMPARE(a->kind, b->kind);
    if (!order)
        order = COMPARE(URGENCY[b->outcome], URGENCY[a->outcome]);
    if (!order)
        order = COMPARE((double)b->actual - (double)b->limit, (double)a->actual - (double)a->limit);
    return order ? order : COMPARE(a, b);
}

/** Removes the first limit's checks from `rest`. */
static struct group take_group(struct group *rest)
{
    struct group group = {rest->checks, 0};
    while (group.count < rest->count && group.checks[group.count]->kind == group.checks[0]->kind)
        group.count++;
    *rest = (struct group){rest->checks + group.count, rest->count - group.count};
    return group;
}

static void write_row(struct report *report, const struct job_summary *job,
                      const struct check *check)
{
    static const char *const RESULTS[] = {"pass", "FAIL", "?"};
    bool has_excess = check->outcome == OUTCOME_BREACHED && limit_takes_value(check->kind);
    struct cell actual = actual_cell(check), limit = limit_cell(check);
    if (check->kind == LIMIT_GROWTH && check->outcome != OUTCOME_UNANSWERED) {
        actual = CHANGE_CELL(change_between(check->baseline->bytes, check->actual));
        limit = CHANGE_CELL(change_between(check->baseline->bytes, check->limit));
    }

    report_row(
        report,
        (struct cell[]){
            TEXT_CELL(RESULTS[check->outcome]),
            TEXT_CELL(check->checkpoint_count ? "no-leaks, series" : limit_name(check->kind)),
            actual, limit, has_excess ? figure_cell(check, check->actual - check->limit) : NO_CELL,
            device_cell(check),
            FRAME_CELL(job_short_path(job, check->file_device.summary->file.path))});
}

/** Of many files, those that pass are shown only by the one that came closest. */
static void write_group(struct report *report, const struct job_summary *job, struct group group)
{
    size_t problems = 0;
    while (problems < group.count && group.checks[problems]->outcome != OUTCOME_PASSED)
        problems++;

    size_t shown = job_is_one_file(job) ? group.count : MAX(problems, (size_t)1);
    shown = MIN(shown, (size_t)SHOWN_PER_LIMIT);
    for (size_t i = 0; i < shown; i++)
        write_row(report, job, group.checks[i]);

    char more[100];
    size_t more_problems = problems - MIN(problems, shown);
    if (more_problems)
        snprintf(more, sizeof(more), "(%zu more do not pass, and %zu do)", more_problems,
                 group.count - problems);
    else
        snprintf(more, sizeof(more), "(%zu more pass)", group.count - shown);
    if (shown < group.count)
        report_row(report, (struct cell[]){NO_CELL, NO_CELL, NO_CELL, NO_CELL, NO_CELL, NO_CELL,
                                           TEXT_CELL(more)});
}

static void write_sorted(struct report *report, const struct job_summary *job, struct group all,
                         bool has_breach)
{
    const struct column columns[] = {{NULL, "result", true},
                                     {NULL, "check", true},
                                     {NULL, "actual", false},
                                     {NULL, "limit", false},
                                     {NULL, has_breach ? "over by" : NULL, false},
                                     {NULL, "device", false},
                                     {NULL, "file", true}};

    report_table(report, (struct table){COLUMNS_OF(columns)});
    for (struct group rest = all; rest.count;)
        write_group(report, job, take_group(&rest));
    report_end_table(report);

    for (struct group rest = all; rest.count;) {
        const struct check *worst = take_group(&rest).checks[0];
        if (worst->outcome == OUTCOME_PASSED)
            continue;
        report_heading(report, "%s: %s", limit_name(worst->kind),
                       name_file_device(job, worst->file_device).text);
        report_say(report, "%s", describe_check(worst).text);
        write_blamed_sites(report, worst);
    }
}

static struct error *write_for_people(struct report *report, const struct job_summary *job,
                                      const struct checks *checks)
{
    size_t count = checks->list.count;
    AUTO_FREE const struct check **sorted = NULL;
    TRY(ALLOCATE(&sorted, count));
    for (size_t i = 0; i < count; i++)
        sorted[i] = &checks->list.items[i];
    qsort(sorted, count, sizeof(*sorted), compare_checks);
    write_sorted(report, job, (struct group){sorted, count}, checks->counts[OUTCOME_BREACHED]);
    return NULL;
}

struct error *report_check_results(struct report *report, const struct job_summary *job,
                                   const struct check_results *results)
{
    const struct checks *checks = &results->checks;
    report_field(report, "passed",
                 BOOL_CELL(results->is_complete && !checks->counts[OUTCOME_BREACHED]));
    if (report_is_for_people(report))
        TRY(write_for_people(report, job, checks));

    report_array(report, "checks");
    for (size_t i = 0; report->format == REPORT_JSON && i < checks->list.count; i++)
        write_fields(report, &checks->list.items[i], results->cases.list.items[i].message);
    report_close(report);

    report_unread(report, job, SIZE_MAX);
    report_say(report, "%s.", results->summary);
    return NULL;
}
