/* top, timeline, trace and oom: the reports on one snapshot. */
#include "cli/commands/commands.h"
#include "cli/job.h"
#include "cli/terminal.h"

static struct error *answer_with_trace(struct job *job)
{
    TRY(job_load(job, READ_HISTORY));
    struct inquiry inquiry = job_inquiry(job);
    return answer_trace(&inquiry, &job->question);
}

enum status run_trace(struct request *request)
{
    return run_job(request, answer_with_trace);
}

static struct error *answer_with_oom(struct job *job)
{
    TRY(job_load(job, READ_HISTORY));
    struct inquiry inquiry = job_inquiry(job);
    return answer_oom(&inquiry, &job->question);
}

enum status run_oom(struct request *request)
{
    return run_job(request, answer_with_oom);
}

static struct error *answer_with_top(struct job *job)
{
    TRY(job_load(job, top_needs_history(&job->question) ? READ_HISTORY : READ_SEGMENTS));
    struct inquiry inquiry = job_inquiry(job);
    return answer_top(&inquiry, &job->question);
}

enum status run_top(struct request *request)
{
    return run_job(request, answer_with_top);
}

static struct error *answer_with_timeline(struct job *job)
{
    const struct request *request = job->request;
    TRY(job_load(job, READ_HISTORY));
    struct inquiry inquiry = job_inquiry(job);
    if (request->format == FORMAT_SVG)
        return draw_timeline(&inquiry, &job->question);

    /* Whoever did not ask for text meant pixels. */
    bool has_columns = job->question.width > 0 && !request->is_format_guessed;
    if (request->is_format_guessed)
        job->question.bucket_count = 0;
    inquiry.columns = has_columns ? (size_t)job->question.width : terminal_columns(job->out->file);
    return answer_timeline(&inquiry, &job->question);
}

enum status run_timeline(struct request *request)
{
    return run_job(request, answer_with_timeline);
}
