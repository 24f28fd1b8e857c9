#include "report/check.h"

/* A regression can be spread over many small sites. */
enum {
    SITES_FOR_GROWTH = 1000
};

struct digest_options digest_options_for_check(const struct question *question,
                                               const struct budget *budget)
{
    return (struct digest_options){
        .parts = digest_parts_for(budget),
        .stacks = question->stacks,
        .site_count = budget->limits[LIMIT_GROWTH].is_set ? SITES_FOR_GROWTH : MAX_CULPRITS,
        .leak_count = SIZE_MAX,
    };
}

void ruling_deinit(struct ruling *ruling)
{
    all_series_deinit(&ruling->series);
    VEC_DEINIT(&ruling->checks.list);
    VEC_DEINIT(&ruling->cases.list);
    arena_deinit(&ruling->arena);
}

/** Moves the buffer's contents into the ruling. */
static struct error *keep(struct ruling *ruling, struct buffer *buffer, const char **ret)
{
    struct slice text;
    TRY(buffer_finish(buffer, &text));
    TRY(arena_copy_text(&ruling->arena, text, &text));
    buffer_truncate(buffer, 0);
    *ret = text.data;
    return NULL;
}

static void add_name(struct buffer *out, const struct check *check)
{
    buffer_format(out, "%s: %s", limit_name(check->kind),
                  file_name(check->member.digest->file.path));
    if (check->member.device)
        buffer_format(out, ", %s", device_name(check->member.device->device).text);
    buffer_add_text(out, check->checkpoint_count ? ", series" : "");
}

/** The message names the first. */
static void add_culprits(struct buffer *out, const struct check *check)
{
    for (size_t i = 1; i < check->culprit_count; i++)
        buffer_format(out, "%s%s %s %s", i > 1 ? "\n" : "",
                      brief_of(check->culprits[i].site->name).text, blame_verb(check->blame),
                      size_format(check->culprits[i].bytes).text);
}

static struct error *add_check(struct ruling *ruling, struct buffer *text,
                               const struct check *check)
{
    static const enum test_result RESULTS[] = {[OUTCOME_PASSED] = TEST_PASSED,
                                               [OUTCOME_BREACHED] = TEST_FAILED,
                                               [OUTCOME_UNANSWERED] = TEST_ERROR};
    struct test_case test = {RESULTS[check->outcome], limit_name(check->kind), .path = ""};
    for (size_t i = 0; i < check->culprit_count && !test.line; i++) {
        test.path = check->culprits[i].site->path.data;
        test.line = check->culprits[i].site->line;
    }

    add_name(text, check);
    TRY(keep(ruling, text, &test.name));
    add_culprits(text, check);
    TRY(keep(ruling, text, &test.details));

    struct sentence message = describe_check(check);
    prose_make_plain(message.text);
    buffer_add_text(text, message.text);
    TRY(keep(ruling, text, &test.message));
    return VEC_PUSH(&ruling->cases.list, test);
}

static struct error *add_unread(struct ruling *ruling, struct buffer *text,
                                const struct unread_file *unread)
{
    struct test_case test = {TEST_ERROR, "read", .details = "", .path = ""};
    buffer_format(text, "read: %s", file_name(unread->path));
    TRY(keep(ruling, text, &test.name));

    char message[ERROR_MESSAGE_SIZE];
    error_describe(unread->failure, message);
    buffer_add_text(text, message);
    TRY(keep(ruling, text, &test.message));
    return VEC_PUSH(&ruling->cases.list, test);
}

static void summarise(struct ruling *ruling, size_t unread_count)
{
    const size_t *counts = ruling->checks.counts;
    size_t total = ruling->checks.list.count;
    char unanswered[64] = "", unread[64] = "";
    if (counts[OUTCOME_UNANSWERED])
        snprintf(unanswered, sizeof(unanswered), ", %zu had no answer", counts[OUTCOME_UNANSWERED]);
    if (unread_count)
        snprintf(unread, sizeof(unread), "; %zu file%s could not be read", unread_count,
                 plural(unread_count));

    bool is_breached = counts[OUTCOME_BREACHED];
    ruling->is_complete = !counts[OUTCOME_UNANSWERED] && !unread_count;
    snprintf(ruling->summary, sizeof(ruling->summary), "%s: %zu of %zu check%s %s%.40s%.50s",
             is_breached           ? "Over budget"
             : ruling->is_complete ? "Within budget"
                                   : "Undecided",
             counts[is_breached ? OUTCOME_BREACHED : OUTCOME_PASSED], total, plural(total),
             is_breached ? "failed" : "passed", unanswered, unread);
}

struct error *ruling_init(struct ruling *ruling, const struct survey *survey,
                          const struct question *question, const struct budget *budget,
                          const struct baseline *baseline)
{
    *ruling = (struct ruling){0};
    if (budget->limits[LIMIT_LEAKS].is_set)
        TRY(find_series(&survey->digests, question->is_one_series, &ruling->series));
    TRY(run_checks(&survey->digests, &ruling->series, budget, baseline, &ruling->checks));
    summarise(ruling, survey->unread.list.count);

    struct buffer text = {0};
    struct error *err = NULL;
    for (size_t i = 0; i < ruling->checks.list.count && !err; i++)
        err = add_check(ruling, &text, &ruling->checks.list.items[i]);
    for (size_t i = 0; i < survey->unread.list.count && !err; i++)
        err = add_unread(ruling, &text, &survey->unread.list.items[i]);
    buffer_deinit(&text);
    return err;
}
