/* stats, top, timeline, trace, oom and leaks: the commands whose answer is a report. */
#include "cli/job.h"
#include "cli/terminal.h"

/* Longer lines of prose are hard to read, however wide the terminal. */
enum {
    WIDEST_TEXT = 100
};

static enum report_format report_format_of(enum format format)
{
    if (format == FORMAT_JSON)
        return REPORT_JSON;
    if (format == FORMAT_CSV)
        return REPORT_CSV;
    return format == FORMAT_MARKDOWN ? REPORT_MARKDOWN : REPORT_TEXT;
}

static void print_warnings_early(void *job)
{
    job_print_warnings(job);
}

static struct error *answer(struct job *job)
{
    const struct request *request = job->request;
    struct question question = request->question;
    question.stacks = &request->view.stacks;
    question.title = request->style.title;
    question.width = request->style.width;

    size_t columns = terminal_columns(job->out->file);
    if (request->command != &COMMANDS[COMMAND_TIMELINE])
        columns = MIN(columns, (size_t)WIDEST_TEXT);
    else if (question.width > 0 && !request->is_format_guessed)
        columns = (size_t)question.width;

    struct inquiry inquiry = {&job->snapshot,
                              job->file,
                              &job->warnings,
                              job->out,
                              report_format_of(request->format),
                              columns,
                              print_warnings_early,
                              job};
    return request->format == FORMAT_SVG ? draw_timeline(&inquiry, &question)
                                         : request->command->answer(&inquiry, &question);
}

enum status run_report(struct request *request)
{
    return run_job(request, READ_HISTORY, answer);
}

enum status run_top(struct request *request)
{
    const struct question *question = &request->question;
    bool needs_history =
        question->churn || question->by == BY_CATEGORY || question->at.kind != MOMENT_END;
    return run_job(request, needs_history ? READ_HISTORY : READ_SEGMENTS, answer);
}
