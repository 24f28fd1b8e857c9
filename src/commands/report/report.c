/* report: everything about a job on one page, in HTML or Markdown. */
#include "commands/commands.h"
#include "commands/leaks/log_table.h"
#include "commands/read_files.h"
#include "commands/report/sections.h"

enum {
    KEPT_SITES = 200
};

struct error *run_report(struct command_context *context)
{
    const struct options *options = context->options;
    struct summary_options parts = {
        SUMMARY_PEAKS | SUMMARY_CATEGORIES | SUMMARY_BLAME | SUMMARY_LEAKS,
        .site_count = KEPT_SITES, .oom_count = PAGE_OOMS, .leak_count = DEFAULT_LEAK_ROWS};
    CLEANUP(job_summary_deinit) struct job_summary job = {0}, earlier = {0};
    CLEANUP(baseline_deinit) struct baseline baseline = {0};
    TRY(read_job(context, parts, true, &job));
    if (options->baseline)
        TRY(read_baseline(context, options->baseline, KEPT_SITES, &job.kept_file->file, &baseline,
                          &earlier));

    bool has_baseline = options->baseline && !baseline.is_unreadable;
    CLEANUP(page_data_deinit)
    struct page_data page = {
        .inputs = {options, &job, has_baseline ? &baseline : NULL, &earlier, &context->warnings}};
    TRY(page_data_fill(&page));

    CLEANUP(report_deinit) struct report report = begin_report(context);
    return write_page(&report, &page);
}
