/* leaks: the sites that keep growing, in one file or in many. */
#include "commands/commands.h"
#include "commands/leaks/for_programs.h"
#include "commands/leaks/log_table.h"
#include "commands/read_files.h"
#include "replay/log_notes.h"

static bool has_log(const struct file_summary *summary)
{
    for (size_t i = 0; i < summary->devices.count; i++) {
        if (summary->devices.items[i].event_count)
            return true;
    }
    return false;
}

/** An empty table must not look like "no leak", where no sentence says otherwise. */
static struct error *note_inconclusive(const struct job_summary *job, struct warnings *warnings)
{
    if (job_is_one_file(job) && !has_log(job->summaries.list.items))
        return warnings_add(warnings, error_no_history(job->summaries.list.items[0].producer));

    return ADD_NOTE(
        warnings, "%s too short to tell whether anything leaks; record at least %d steps",
        job_is_one_file(job) ? "the log is" : "the logs and the series are", FEWEST_STEPS);
}

struct error *run_leaks(struct command_context *context)
{
    const struct options *options = context->options;
    struct summary_options parts = {SUMMARY_LEAKS, .leak_count = SIZE_MAX,
                                    .has_older_than = options->has_older_than,
                                    .older_than = options->older_than};
    CLEANUP(job_summary_deinit) struct job_summary job = {0};
    CLEANUP(job_leaks_deinit) struct job_leaks leaks = {0};
    TRY(read_job(context, parts, false, &job));
    TRY(job_leaks_init(&leaks, &job, series_rule_of(options)));

    if (!format_is_for_people(context_report_format(context)) && !options->has_older_than &&
        !leaks.is_conclusive)
        TRY(note_inconclusive(&job, &context->warnings));

    CLEANUP(report_deinit) struct report report = begin_report(context);
    if (!report_is_for_people(&report))
        write_leaks_for_programs(&report, &job, &leaks, options);
    else if (job_is_one_file(&job))
        report_log_leaks(&report, job.summaries.list.items, options);
    else
        report_job_leaks(&report, &job, &leaks, options, SIZE_MAX);
    report_unread(&report, &job, SIZE_MAX);
    return end_report(context, &report);
}
