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

static void summarise(struct check_results *results, size_t unread_count)
{
    const size_t *counts = results->checks.counts;
    size_t total = results->checks.list.count;
    char unanswered[64] = "", unread[64] = "";
    if (counts[OUTCOME_UNANSWERED])
        snprintf(unanswered, sizeof(unanswered), ", %zu had no answer", counts[OUTCOME_UNANSWERED]);
    if (unread_count)
        snprintf(unread, sizeof(unread), "; %zu file%s could not be read", unread_count,
                 plural(unread_count));

    bool is_breached = counts[OUTCOME_BREACHED];
    results->is_complete = !counts[OUTCOME_UNANSWERED] && !unread_count;
    snprintf(results->summary, sizeof(results->summary), "%s: %zu of %zu check%s %s%.40s%.50s",
             is_breached            ? "Over budget"
             : results->is_complete ? "Within budget"
                                    : "Undecided",
             counts[is_breached ? OUTCOME_BREACHED : OUTCOME_PASSED], total, plural(total),
             is_breached ? "failed" : "passed", unanswered, unread);
}

struct error *check_results_init(struct check_results *results, const struct job_summary *job,
                                 bool is_one_series, const struct budget *budget,
                                 const struct baseline *baseline)
{
    *results = (struct check_results){0};
    if (budget->limits[LIMIT_LEAKS].is_set)
        TRY(find_series(&job->summaries, is_one_series, &results->series));
    TRY(run_checks(&job->summaries, &results->series, budget, baseline, &results->checks));
    summarise(results, job->outcome.unread.count);

    CLEANUP(buffer_deinit) struct buffer text = {0};
    for (size_t i = 0; i < results->checks.list.count; i++)
        TRY(add_check(results, &text, &results->checks.list.items[i]));
    for (size_t i = 0; i < job->outcome.unread.count; i++)
        TRY(add_unread(results, &text, &job->outcome.unread.items[i]));
    return NULL;
}
