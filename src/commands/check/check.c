/* check: holds a job to a budget. */
#include "cli/messages.h"
#include "commands/check/table.h"
#include "commands/commands.h"
#include "commands/read_job.h"
#include "read/input.h"

enum {
    MOST_MESSAGES = 10
};

struct trial {
    struct budget budget;
    struct baseline baseline;
    struct surveying run, earlier;
    struct check_results results;
};

/** A path in a budget starts from that file, so that the two can be committed together. */
static struct error *resolve_baseline(struct budget *budget, const char *budget_path)
{
    size_t directory = directory_length(slice_of(budget_path));
    if (!budget->baseline || budget->baseline[0] == '/')
        return NULL;

    size_t size = directory + strlen(budget->baseline) + 1;
    char *path = malloc(size);
    if (!path)
        return error_no_memory();
    snprintf(path, size, "%.*s%s", (int)directory, budget_path, budget->baseline);
    free(budget->baseline);
    budget->baseline = path;
    return NULL;
}

static struct error *load_budget(struct task *task, struct budget *budget)
{
    const char *path = task->request->budget_file;
    int fd;
    task->file = file_name(path);
    TRY(input_open(path, &fd));
    struct error *err = read_budget(fd, budget);
    input_close(fd);
    TRY(err);

    task->file = NULL;
    return resolve_baseline(budget, path);
}

/** The command line overrides the file. `ret` is the baseline's path, or NULL. */
static struct error *settle_budget(struct task *task, struct budget *budget, const char **ret)
{
    const struct options *request = task->request;
    if (request->budget_file)
        TRY(load_budget(task, budget));

    bool has_limit = false;
    for (enum limit_kind kind = 0; kind < LIMIT_COUNT; kind++) {
        if (request->limits[kind].is_set)
            budget->limits[kind] = request->limits[kind];
        has_limit = has_limit || budget->limits[kind].is_set;
    }

    *ret = request->baseline ? request->baseline : budget->baseline;
    if (*ret && !budget->limits[LIMIT_GROWTH].is_set)
        return error_advise(error_create(ERROR_USAGE, "a baseline needs a limit on growth"),
                            "add --max-growth 2%%, say");
    if (!*ret && budget->limits[LIMIT_GROWTH].is_set)
        return error_advise(error_create(ERROR_USAGE, "a limit on growth needs a baseline"),
                            "add --baseline FILE: a snapshot, or the JSON of memviz stats");
    return has_limit ? NULL
                     : error_advise(error_create(ERROR_USAGE, "check has no limit to hold to"),
                                    "give one, such as --max-peak 70GiB or --no-oom");
}

/** A log must say why the step failed, wherever the result went. */
static void print_problems(const struct options *request, const struct check_results *results)
{
    bool is_in_log =
        !request->output && request->format != FORMAT_JSON && request->format != FORMAT_JUNIT;
    size_t count = 0;
    for (size_t i = 0; i < results->checks.list.count; i++) {
        const struct test_case *test = &results->cases.list.items[i];
        bool is_news = test->result == TEST_ERROR || (test->result == TEST_FAILED && !is_in_log);
        if (is_news && count++ < MOST_MESSAGES)
            print_line(test->name, test->message);
    }
    if (count > MOST_MESSAGES)
        print_line(NULL, results->summary);
}

static struct error *write_results(struct task *task, const struct trial *trial)
{
    const struct check_results *results = &trial->results;
    struct inquiry inquiry = task_inquiry(task);
    inquiry.job = &trial->run.job;

    task_print_warnings(task);
    print_problems(task->request, results);
    if (task->request->format == FORMAT_JUNIT)
        return write_junit(task->out, &results->cases);
    if (task->request->format == FORMAT_GITHUB)
        return write_github(task->out, &results->cases, results->summary);
    return answer_check(&inquiry, results);
}

static struct error *hold_trial(struct task *task, struct trial *trial)
{
    const char *baseline_path = NULL;
    TRY(settle_budget(task, &trial->budget, &baseline_path));

    struct summary_options options = summary_options_for_check(&task->question, &trial->budget);
    TRY(job_job(task, &options, false, &trial->run));
    options.parts = SUMMARY_PEAKS;
    if (baseline_path)
        TRY(job_baseline(task,
                         &(struct baseline_request){baseline_path, &options, false, UNNUMBERED},
                         &trial->baseline, &trial->earlier));

    TRY(note_missing_ranks(&trial->run.job.summaries, &trial->baseline, &task->warnings));
    TRY(check_results_init(&trial->results, &trial->run.job, &task->question, &trial->budget,
                           &trial->baseline));
    task->status = !trial->results.is_complete                      ? STATUS_FAILED
                   : trial->results.checks.counts[OUTCOME_BREACHED] ? STATUS_BREACHED
                                                                    : STATUS_DONE;
    return write_results(task, trial);
}

static struct error *check(struct task *task)
{
    struct trial trial = {0};
    struct error *err = hold_trial(task, &trial);
    check_results_deinit(&trial.results);
    surveying_deinit(&trial.earlier);
    surveying_deinit(&trial.run);
    baseline_deinit(&trial.baseline);
    free(trial.budget.baseline);
    return err;
}

enum status run_check(struct options *request)
{
    return run_task(request, check);
}
