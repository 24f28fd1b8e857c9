/* top, timeline, trace and oom: the reports on one snapshot. */
#include "cli/terminal.h"
#include "commands/commands.h"
#include "commands/context.h"

static struct error *answer_with_trace(struct task *task)
{
    TRY(task_load(task, READ_HISTORY));
    struct inquiry inquiry = task_inquiry(task);
    return answer_trace(&inquiry, &task->question);
}

enum status run_trace(struct options *request)
{
    return run_task(request, answer_with_trace);
}

static struct error *answer_with_oom(struct task *task)
{
    TRY(task_load(task, READ_HISTORY));
    struct inquiry inquiry = task_inquiry(task);
    return answer_oom(&inquiry, &task->question);
}

enum status run_oom(struct options *request)
{
    return run_task(request, answer_with_oom);
}

static struct error *answer_with_top(struct task *task)
{
    TRY(task_load(task, top_needs_history(&task->question) ? READ_HISTORY : READ_SEGMENTS));
    struct inquiry inquiry = task_inquiry(task);
    return answer_top(&inquiry, &task->question);
}

enum status run_top(struct options *request)
{
    return run_task(request, answer_with_top);
}

static struct error *answer_with_timeline(struct task *task)
{
    const struct options *request = task->request;
    TRY(task_load(task, READ_HISTORY));
    struct inquiry inquiry = task_inquiry(task);
    if (request->format == FORMAT_SVG)
        return draw_timeline(&inquiry, &task->question);

    /* Whoever did not ask for text meant pixels. */
    bool has_columns = task->question.width > 0 && !request->is_format_guessed;
    if (request->is_format_guessed)
        task->question.bucket_count = 0;
    inquiry.columns =
        has_columns ? (size_t)task->question.width : terminal_columns(task->out->file);
    return answer_timeline(&inquiry, &task->question);
}

enum status run_timeline(struct options *request)
{
    return run_task(request, answer_with_timeline);
}
