/* stats, leaks and report: the answers about any number of files. */
#include "cli/commands/commands.h"
#include "cli/surveying.h"
#include "report/overview/overview.h"

static struct error *answer_from_digests(struct task *task, struct digest_options options,
                                         struct error *(*answer)(const struct inquiry *,
                                                                 const struct question *))
{
    struct surveying surveying = {0};
    struct error *err = survey_job(task, &options, false, &surveying);
    if (!err) {
        struct inquiry inquiry = task_inquiry(task);
        inquiry.survey = &surveying.survey;
        err = answer(&inquiry, &task->question);
    }
    surveying_deinit(&surveying);
    return err;
}

static struct error *answer_with_stats(struct task *task)
{
    return answer_from_digests(task, digest_options_for_stats(&task->question), answer_stats);
}

enum status run_stats(struct request *request)
{
    return run_task(request, answer_with_stats);
}

static struct error *answer_with_leaks(struct task *task)
{
    return answer_from_digests(task, digest_options_for_leaks(&task->question), answer_leaks);
}

enum status run_leaks(struct request *request)
{
    return run_task(request, answer_with_leaks);
}

static struct specimen worst_of(struct surveying *surveying)
{
    if (!surveying->worst)
        return (struct specimen){0};
    return (struct specimen){&surveying->survey.digests.list.items[surveying->worst_index],
                             &surveying->worst->study};
}

static struct error *write_overview(struct task *task, struct surveying *run,
                                    struct surveying *earlier, struct baseline *baseline)
{
    struct digest_options options = digest_options_for_overview(&task->question);
    TRY(survey_job(task, &options, true, run));

    const char *path = task->request->baseline;
    struct overview_subject subject = {worst_of(run), path ? file_name(path) : NULL, baseline, {0}};
    if (path) {
        const struct digest *worst = &run->survey.digests.list.items[run->worst_index];
        options.parts = DIGEST_PEAKS;
        TRY(survey_baseline(task,
                            &(struct baseline_request){path, &options, true, worst->file.rank},
                            baseline, earlier));
    }
    if (baseline->is_unreadable)
        subject = (struct overview_subject){subject.focus, .baseline = baseline};
    else
        subject.baseline_file = worst_of(earlier);

    struct inquiry inquiry = task_inquiry(task);
    inquiry.survey = &run->survey;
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

enum status run_overview(struct request *request)
{
    return run_task(request, answer_with_overview);
}
