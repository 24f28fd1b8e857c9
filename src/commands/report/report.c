/* report: everything about a job on one page, in HTML or Markdown, or its findings as text. */
#include "commands/commands.h"
#include "commands/leaks/log_table.h"
#include "commands/read_files.h"
#include "commands/report/screen.h"
#include "commands/report/sections.h"

enum {
    KEPT_SITES = 200
};

struct error *run_report(struct command_context *context)
{
    const struct options *options = context->options;
    struct summary_options parts = {
        SUMMARY_PEAKS | SUMMARY_CATEGORIES | SUMMARY_SITES | SUMMARY_LEAKS | SUMMARY_ADVICE,
        .site_count = KEPT_SITES, .oom_count = PAGE_OOMS, .leak_count = DEFAULT_LEAK_ROWS};
    CLEANUP(job_summary_deinit) struct job_summary job = {0};
    CLEANUP(baseline_run_deinit) struct baseline_run baseline = {.path = options->baseline};
    TRY(read_job_and_baseline(context, parts, true, &baseline, &job));

    CLEANUP(page_data_deinit)
    struct page_data page = {.inputs = {options, &job, &baseline, &context->warnings}};
    TRY(page_data_fill(&page));

    CLEANUP(report_deinit) struct report report = begin_report(context);
    return page_is_text(&page) ? write_screen(&report, &page) : write_page(&report, &page);
}
