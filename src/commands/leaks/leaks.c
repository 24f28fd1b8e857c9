/* leaks: the sites that keep growing, in one file or in many. */
#include "commands/leaks/job_table.h"
#include "commands/leaks/log_table.h"
#include "replay/log_notes.h"
#include "replay/steps.h"
#include "report/reports.h"

static bool has_log(const struct file_summary *summary)
{
    for (size_t i = 0; i < summary->devices.count; i++) {
        if (summary->devices.items[i].event_count)
            return true;
    }
    return false;
}

/** An empty table must not pass for a clean bill, where no sentence says otherwise. */
static struct error *note_inconclusive(const struct inquiry *inquiry)
{
    const struct job_summary *job = inquiry->job;
    if (job_is_one_file(job) && !has_log(job->summaries.list.items))
        return warnings_add(inquiry->warnings,
                            error_no_history(job->summaries.list.items[0].producer));

    struct error *note =
        error_create(ERROR_NOTE, "%s too short to tell whether anything leaks",
                     job_is_one_file(job) ? "the log is" : "the logs and the series are");
    return warnings_add(inquiry->warnings,
                        error_advise(note, "record at least %d steps", FEWEST_STEPS));
}

static struct error *write_leaks(const struct inquiry *inquiry, const struct question *question,
                                 struct job_leaks *leaks)
{
    const struct job_summary *job = inquiry->job;
    TRY(job_leaks_init(leaks, &job->summaries, series_rule_of(question)));
    if (!format_is_for_people(inquiry->format) && !question->has_older_than &&
        !leaks->is_conclusive)
        TRY(note_inconclusive(inquiry));

    struct report report;
    begin_report(&report, inquiry);
    if (job_is_one_file(job)) {
        report_log_leaks(&report, job->summaries.list.items, question);
    } else {
        report_job_leaks(&report, job, leaks, question, SIZE_MAX);
        report_unread(&report, job, SIZE_MAX);
    }
    return end_report(&report, inquiry, NULL);
}

struct summary_options summary_options_for_leaks(const struct question *question)
{
    return (struct summary_options){
        .parts = SUMMARY_LEAKS,
        .stacks = question->stacks,
        .leak_count = SIZE_MAX,
        .has_older_than = question->has_older_than,
        .older_than = question->older_than,
    };
}

struct error *answer_leaks(const struct inquiry *inquiry, const struct question *question)
{
    struct job_leaks leaks;
    struct error *err = write_leaks(inquiry, question, &leaks);
    job_leaks_deinit(&leaks);
    return err;
}
