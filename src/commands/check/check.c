/* check: holds a job to a budget. */
#include "commands/check/results.h"
#include "commands/commands.h"
#include "commands/read_files.h"
#include "read/input.h"

enum {
    MOST_MESSAGES = 10,
    SITES_FOR_GROWTH = 1000, /* A regression can be spread over many small sites. */
};

/** A path in a budget starts from that file, so that the two can be committed together. */
static struct error *resolve_baseline(struct budget *budget, const char *budget_path)
{
    size_t directory = directory_length(slice_of(budget_path));
    if (!budget->baseline || budget->baseline[0] == '/')
        return NULL;

    size_t size = directory + strlen(budget->baseline) + 1;
    char *path;
    TRY(ALLOCATE(&path, size));
    snprintf(path, size, "%.*s%s", (int)directory, budget_path, budget->baseline);
    free(budget->baseline);
    budget->baseline = path;
    return NULL;
}

static struct error *load_budget(struct command_context *context, struct budget *budget)
{
    const char *path = context->options->budget_file;
    CLEANUP(input_close) int fd = -1;
    context->file = file_name(path);
    TRY(input_open(path, &fd));
    TRY(read_budget(fd, budget));

    context->file = NULL;
    return resolve_baseline(budget, path);
}

/** The command line overrides the file. `ret` is the baseline's path, or NULL. */
static struct error *settle_budget(struct command_context *context, struct budget *budget,
                                   const char **ret)
{
    const struct options *options = context->options;
    if (options->budget_file)
        TRY(load_budget(context, budget));

    bool has_limit = false;
    for (enum limit_kind kind = 0; kind < LIMIT_COUNT; kind++) {
        if (options->limits[kind].is_set)
            budget->limits[kind] = options->limits[kind];
        has_limit = has_limit || budget->limits[kind].is_set;
    }

    *ret = options->baseline ? options->baseline : budget->baseline;
    if (*ret && !budget->limits[LIMIT_GROWTH].is_set)
        return error_advise(error_create(ERROR_USAGE, "a baseline needs a limit on growth"),
                            "add one, such as --max-growth 2%%");
    if (!*ret && budget->limits[LIMIT_GROWTH].is_set)
        return error_advise(error_create(ERROR_USAGE, "a limit on growth needs a baseline"),
                            "add --baseline FILE: a snapshot, or the JSON of memviz stats");
    return has_limit ? NULL
                     : error_advise(error_create(ERROR_USAGE, "check was given no limit"),
                                    "give one, such as --max-peak 70GiB or --no-oom");
}

/** A log must say why the step failed, wherever the result went. */
static void print_problems(const struct options *options, const struct check_results *results)
{
    bool is_in_log =
        !options->output && options->format != FORMAT_JSON && options->format != FORMAT_JUNIT;
    size_t count = 0;
    for (size_t i = 0; i < results->checks.list.count; i++) {
        const struct test_case *test = &results->cases.list.items[i];
        bool is_needed = test->result == TEST_ERROR || (test->result == TEST_FAILED && !is_in_log);
        if (is_needed && count++ < MOST_MESSAGES)
            print_line(test->name, test->message);
    }
    if (count > MOST_MESSAGES)
        print_line(NULL, results->summary);
}

static struct error *write_results(struct command_context *context, const struct job_summary *job,
                                   const struct check_results *results)
{
    print_warnings_early(context);
    print_problems(context->options, results);
    if (context->options->format == FORMAT_JUNIT)
        return write_junit(context->out, &results->cases, &context->warnings);
    if (context->options->format == FORMAT_GITHUB)
        return write_github(context->out, &results->cases, results->summary);

    CLEANUP(report_deinit) struct report report = begin_report(context);
    TRY(report_check_results(&report, job, results));
    return end_report(context, &report);
}

static void budget_deinit(struct budget *budget)
{
    free(budget->baseline);
}

struct error *run_check(struct command_context *context)
{
    CLEANUP(budget_deinit) struct budget budget = {0};
    CLEANUP(baseline_run_deinit) struct baseline_run baseline = {0};
    TRY(settle_budget(context, &budget, &baseline.path));

    struct summary_options parts = {
        summary_parts_for(&budget),
        .site_count = budget.limits[LIMIT_GROWTH].is_set ? SITES_FOR_GROWTH : MAX_BLAMED_SITES,
        .oom_count = 1, .leak_count = SIZE_MAX};
    CLEANUP(job_summary_deinit) struct job_summary job = {0};
    TRY(read_job_and_baseline(context, parts, false, &baseline, &job));

    CLEANUP(check_results_deinit) struct check_results results = {0};
    TRY(check_results_init(&results, &job, context->options->is_one_series, &budget,
                           &baseline.peaks));
    context->status = !results.is_complete                      ? STATUS_FAILED
                      : results.checks.counts[OUTCOME_BREACHED] ? STATUS_BREACHED
                                                                : STATUS_DONE;
    return write_results(context, &job, &results);
}
