/* stats, leaks and report: the answers about any number of files. */
#include "commands/commands.h"
#include "commands/read_job.h"
#include "commands/report/sections.h"

static struct error *answer_from_summaries(struct task *task, struct summary_options options,
                                           struct error *(*answer)(const struct inquiry *,
                                                                   const struct question *))
{
    struct surveying surveying = {0};
    struct error *err = job_job(task, &options, false, &surveying);
    if (!err) {
        struct inquiry inquiry = task_inquiry(task);
        inquiry.job = &surveying.job;
        err = answer(&inquiry, &task->question);
    }
    surveying_deinit(&surveying);
    return err;
}

static struct error *answer_with_stats(struct task *task)
{
    return answer_from_summaries(task, summary_options_for_stats(&task->question), answer_stats);
}

enum status run_stats(struct options *request)
{
    return run_task(request, answer_with_stats);
}

static struct error *answer_with_leaks(struct task *task)
{
    return answer_from_summaries(task, summary_options_for_leaks(&task->question), answer_leaks);
}

enum status run_leaks(struct options *request)
{
    return run_task(request, answer_with_leaks);
}

static struct analysed_file worst_of(struct surveying *surveying)
{
    if (!surveying->worst)
        return (struct analysed_file){0};
    return (struct analysed_file){&surveying->job.summaries.list.items[surveying->worst_index],
                                  &surveying->worst->study};
}

static struct error *write_overview(struct task *task, struct surveying *run,
                                    struct surveying *earlier, struct baseline *baseline)
{
    struct summary_options options = summary_options_for_overview(&task->question);
    TRY(job_job(task, &options, true, run));

    const char *path = task->request->baseline;
    struct page_inputs subject = {worst_of(run), path ? file_name(path) : NULL, baseline, {0}};
    if (path) {
        const struct file_summary *worst = &run->job.summaries.list.items[run->worst_index];
        options.parts = SUMMARY_PEAKS;
        TRY(job_baseline(task, &(struct baseline_request){path, &options, true, worst->file.rank},
                         baseline, earlier));
    }
    if (baseline->is_unreadable)
        subject = (struct page_inputs){subject.focus, .baseline = baseline};
    else
        subject.baseline_file = worst_of(earlier);

    struct inquiry inquiry = task_inquiry(task);
    inquiry.job = &run->job;
    return answer_overview(&inquiry, &task->question, &subject);
}

static struct error *answer_with_overview(struct task *task)
{
    struct surveying run = {0}, earlier = {0};
    struct baseline baseline = {0};
    struct error *err = write_overview(task, &run, &earlier, &baseline);
    baseline_deinit(&baseline);
    surveying_deinit(&earlier);
    surveying_deinit(&run);
    return err;
}

enum status run_overview(struct options *request)
{
    return run_task(request, answer_with_overview);
}
