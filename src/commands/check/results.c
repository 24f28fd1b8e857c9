#include "commands/check/results.h"

void check_results_deinit(struct check_results *results)
{
    all_series_deinit(&results->series);
    checks_deinit(&results->checks);
    VEC_DEINIT(&results->cases.list);
    arena_deinit(&results->arena);
}

/** Moves the buffer's contents into the results. */
static struct error *keep(struct check_results *results, struct buffer *buffer, const char **ret)
{
    struct slice text;
    TRY(buffer_finish(buffer, &text));
    TRY(arena_copy_text(&results->arena, text, &text));
    buffer_truncate(buffer, 0);
    *ret = text.data;
    return NULL;
}

static void add_name(struct buffer *out, const struct check *check)
{
    buffer_format(out, "%s: %s", limit_name(check->kind),
                  file_name(check->file_device.summary->file.path));
    if (check->file_device.device)
        buffer_format(out, ", %s", device_name(check->file_device.device->device).text);
    buffer_add_text(out, check->checkpoint_count ? ", series" : "");
}

/** The message names the first. */
static void add_blamed_sites(struct buffer *out, const struct check *check)
{
    for (size_t i = 1; i < check->blamed_count; i++)
        buffer_format(out, "%s%s %s %s", i > 1 ? "\n" : "",
                      short_label_of(check->blamed_sites[i].site.name).text,
                      blame_verb(check->blame), size_format(check->blamed_sites[i].bytes).text);
}

/** How many times its limit the figure is. An OOM is worse than any of that. */
static double severity_of(const struct check *check)
{
    if (check->outcome != OUTCOME_BREACHED)
        return 0;
    double times = (double)check->actual / (double)MAX(check->limit, (uint64_t)1);
    return check->kind == LIMIT_OOM ? times * 0x1p64 : times;
}

static struct error *add_check(struct check_results *results, struct buffer *text,
                               const struct check *check)
{
    static const enum test_result RESULTS[] = {[OUTCOME_PASSED] = TEST_PASSED,
                                               [OUTCOME_BREACHED] = TEST_FAILED,
                                               [OUTCOME_UNANSWERED] = TEST_ERROR};
    struct test_case test = {RESULTS[check->outcome], limit_name(check->kind), .path = ""};
    for (size_t i = 0; i < check->blamed_count && !test.line; i++) {
        test.path = check->blamed_sites[i].site.path.data;
        test.line = check->blamed_sites[i].site.line;
    }

    add_name(text, check);
    TRY(keep(results, text, &test.name));
    add_blamed_sites(text, check);
    TRY(keep(results, text, &test.details));

    test.severity = severity_of(check);
    test.has_caveat = check_may_be_breached(check);
    struct sentence message = describe_check(check);
    prose_make_plain(message.text);
    buffer_add_text(text, message.text);
    TRY(keep(results, text, &test.message));
    return VEC_PUSH(&results->cases.list, test);
}

static struct error *add_unread(struct check_results *results, struct buffer *text,
                                const struct unread_file *unread)
{
    struct test_case test = {TEST_ERROR, "read", .details = "", .path = ""};
    buffer_format(text, "read: %s", file_name(unread->path));
    TRY(keep(results, text, &test.name));

    char message[ERROR_MESSAGE_SIZE];
    error_describe(unread->failure, message);
    buffer_add_text(text, message);
    TRY(keep(results, text, &test.message));
    return VEC_PUSH(&results->cases.list, test);
}

static struct error *add_missing_ranks(struct check_results *results, const struct error *note)
{
    return VEC_PUSH(&results->cases.list,
                    (struct test_case){TEST_SKIPPED, "ranks", "missing ranks", note->cause,
                                       .details = "", .path = ""});
}

static size_t count_checks(const struct checks *checks, bool (*test)(const struct check *))
{
    size_t count = 0;
    for (size_t i = 0; i < checks->list.count; i++)
        count += test(&checks->list.items[i]);
    return count;
}

/** What the checks that passed do not cover. */
static void add_caveats(struct buffer *out, const struct checks *checks,
                        const struct warnings *missing_ranks)
{
    for (size_t i = 0; i < missing_ranks->list.count; i++) {
        struct slice cause = slice_of(missing_ranks->list.items[i]->cause);
        buffer_add_text(out, "; ");
        buffer_add(out, slice_split(&cause, ';'));
    }

    size_t late = count_checks(checks, check_may_miss_oom);
    size_t inexact = count_checks(checks, check_may_be_breached);
    if (late)
        buffer_format(out, "; %zu log%s late, so an earlier OOM is not ruled out", late,
                      late == 1 ? " starts" : "s start");
    if (inexact)
        buffer_format(out, "; %zu peak%s not exact, and may have grown more than is allowed",
                      inexact, inexact == 1 ? " is" : "s are");
}

static void add_summary(struct buffer *out, const struct check_results *results,
                        const struct job_summary *job)
{
    const size_t *counts = results->checks.counts;
    size_t total = results->checks.list.count, unread = job->outcome.unread.count;
    bool is_breached = counts[OUTCOME_BREACHED];
    buffer_format(out, "%s: %zu of %zu check%s %s",
                  is_breached            ? "Over budget"
                  : results->is_complete ? "Within budget"
                                         : "Undecided",
                  counts[is_breached ? OUTCOME_BREACHED : OUTCOME_PASSED], total, plural(total),
                  is_breached ? "failed" : "passed");

    if (counts[OUTCOME_UNANSWERED])
        buffer_format(out, ", %zu had no answer", counts[OUTCOME_UNANSWERED]);
    if (unread)
        buffer_format(out, "; %zu file%s could not be read", unread, plural(unread));
    add_caveats(out, &results->checks, &job->missing_ranks);
}

struct error *check_results_init(struct check_results *results, const struct job_summary *job,
                                 bool is_one_series, const struct budget *budget,
                                 const struct baseline *baseline)
{
    *results = (struct check_results){0};
    if (budget->limits[LIMIT_LEAKS].is_set)
        TRY(find_series(&job->summaries, is_one_series, &results->series));
    TRY(run_checks(&job->summaries, &results->series, budget, baseline, &results->checks));
    results->is_complete =
        !results->checks.counts[OUTCOME_UNANSWERED] && !job->outcome.unread.count;

    CLEANUP(buffer_deinit) struct buffer text = {0};
    add_summary(&text, results, job);
    TRY(keep(results, &text, &results->summary));
    for (size_t i = 0; i < results->checks.list.count; i++)
        TRY(add_check(results, &text, &results->checks.list.items[i]));
    for (size_t i = 0; i < job->outcome.unread.count; i++)
        TRY(add_unread(results, &text, &job->outcome.unread.items[i]));
    for (size_t i = 0; i < job->missing_ranks.list.count; i++)
        TRY(add_missing_ranks(results, job->missing_ranks.list.items[i]));
    return NULL;
}
