/* stats: each device's totals, peaks, free memory, sizes, lifetimes and categories. */
#include "commands/commands.h"
#include "commands/read_files.h"
#include "commands/stats/device.h"
#include "write/table/figures.h"
#include "write/table/ranks.h"
#include "write/table/segment_map.h"

/* Enough to name what grew, when the JSON serves as a baseline. */
enum {
    SAVED_SITES = 40
};

static const struct column SUMMARY_COLUMNS[] = {
    {.key = "file"},           {.key = "device"},         {.key = "history"},
    {.key = "events"},         {.key = "segments"},       {.key = "allocated"},
    {.key = "active"},         {.key = "requested"},      {.key = "reserved"},
    {.key = "peak_allocated"}, {.key = "peak_active"},    {.key = "peak_requested"},
    {.key = "peak_reserved"},  {.key = "peak_exact"},     {.key = "efficiency"},
    {.key = "fragmentation"},  {.key = "rounding_waste"}, {.key = "largest_free"},
    {.key = "allocations"},    {.key = "frees"},          {.key = "ooms"},
    {.key = "rank"},           {.key = "step"},
};

static void write_summary_row(struct report *report, const struct job_file *file,
                              const struct device_summary *device)
{
    const uint64_t *end = device->end.of, *peak = device->peak.of;
    report_row(report,
               (struct cell[]){TEXT_CELL(file_name(file->path)),
                               INDEX_CELL(device->device),
                               TEXT_CELL(history_name(device->history)),
                               COUNT_CELL((uint64_t)device->event_count),
                               COUNT_CELL(device->has_layout ? device->at_end.segment_count : 0),
                               BYTES_CELL(end[ALLOCATED]),
                               BYTES_CELL(end[ACTIVE]),
                               BYTES_CELL(end[REQUESTED]),
                               BYTES_CELL(end[RESERVED]),
                               BYTES_CELL(peak[ALLOCATED]),
                               BYTES_CELL(peak[ACTIVE]),
                               BYTES_CELL(peak[REQUESTED]),
                               BYTES_CELL(peak[RESERVED]),
                               BOOL_CELL(device->is_exact),
                               SHARE_CELL(efficiency_of(&device->end)),
                               fragmentation_cell(device, &device->at_end),
                               BYTES_CELL(rounding_waste(&device->end)),
                               device->has_layout ? BYTES_CELL(layout_usage(device)->largest_free)
                                                  : NO_CELL,
                               COUNT_CELL(device->log.allocation_count),
                               COUNT_CELL(device->log.free_count),
                               COUNT_CELL(device->log.oom_count),
                               rank_or_step_cell(file->rank),
                               rank_or_step_cell(file->step)});
}

static void write_csv(struct report *report, const struct file_summaries *summaries, bool with_map)
{
    if (with_map)
        begin_segment_map(report);
    else
        report_table(report, (struct table){NULL, true, COLUMNS_OF(SUMMARY_COLUMNS)});

    for (size_t i = 0; i < summaries->list.count; i++) {
        const struct file_summary *summary = &summaries->list.items[i];
        for (size_t j = 0; j < summary->devices.count; j++) {
            if (with_map)
                add_to_segment_map(report, &summary->devices.items[j].layout.heap,
                                   summary->devices.items[j].device, summary->file.path);
            else
                write_summary_row(report, &summary->file, &summary->devices.items[j]);
        }
    }
    report_end_table(report);
}

static void write_settings(struct report *report, const struct file_summary *summary)
{
    static const struct column COLUMNS[] = {{NULL, "allocator setting", true},
                                            {NULL, "value", true}};

    report_object(report, "settings");
    report_table(report, (struct table){COLUMNS_OF(COLUMNS)});
    for (size_t i = 0; i < summary->settings.count; i++) {
        const struct named_setting *setting = &summary->settings.items[i];
        struct cell value = {setting->is_text ? CELL_TEXT : CELL_LITERAL, .text = setting->value};
        report_field(report, setting->name.data, value);
        report_row(report, (struct cell[]){TEXT_CELL(setting->name.data), value});
    }
    report_end_table(report);
    report_close(report);
}

static void write_file(struct report *report, const struct file_summary *summary, bool with_map)
{
    static const char *const PRODUCERS[] = {"allocator", "profiler", "tracemalloc"};
    report_object(report, NULL);
    report_field(report, "file", TEXT_CELL(file_name(summary->file.path)));
    report_field(report, "producer", TEXT_CELL(PRODUCERS[summary->producer]));
    report_field(report, "rank", rank_or_step_cell(summary->file.rank));
    report_field(report, "step", rank_or_step_cell(summary->file.step));
    if (summary->dump_reason.length)
        report_field(report, "dump_reason", TEXT_CELL(summary->dump_reason.data));
    if (!summary->devices.count)
        report_say(report, "This snapshot has no segments and no events: no memory was reserved.");

    report_array(report, "devices");
    for (size_t i = 0; i < summary->devices.count; i++)
        report_device(report, summary, &summary->devices.items[i], with_map);
    report_close(report);
    write_settings(report, summary);
    report_close(report);
}

static void write_files(struct report *report, const struct job_summary *job, bool with_map)
{
    report_array(report, "files");
    for (size_t i = 0; i < job->summaries.list.count; i++) {
        const struct file_summary *summary = &job->summaries.list.items[i];
        if (!job_is_one_file(job))
            report_heading(report, "%s", code_of(slice_of(file_name(summary->file.path))).text);
        write_file(report, summary, with_map);
    }
    report_close(report);
}

static struct error *write_job(struct report *report, const struct job_summary *job,
                               const struct spread *spread)
{
    AUTO_FREE VEC(struct file_device) rows = {0};
    for (size_t i = 0; i < job->summaries.list.count; i++) {
        const struct file_summary *summary = &job->summaries.list.items[i];
        if (!summary->devices.count)
            TRY(VEC_PUSH(&rows, (struct file_device){summary, NULL}));
        for (size_t j = 0; j < summary->devices.count; j++)
            TRY(VEC_PUSH(&rows, (struct file_device){summary, &summary->devices.items[j]}));
    }

    report_file_devices(report, job, rows.items, rows.count);
    report_spread(report, job, spread);
    report_unread(report, job, SIZE_MAX);
    return NULL;
}

struct error *run_stats(struct command_context *context)
{
    const struct options *options = context->options;
    unsigned parts =
        SUMMARY_PEAKS | SUMMARY_CATEGORIES | SUMMARY_STATS | (options->map ? SUMMARY_HEAP : 0U);
    CLEANUP(job_summary_deinit) struct job_summary job = {0};
    CLEANUP(spread_deinit) struct spread spread = {0};
    TRY(read_job(context, (struct summary_options){parts, .site_count = SAVED_SITES}, false, &job));
    TRY(find_spread(&job.summaries, &spread));

    CLEANUP(report_deinit) struct report report = begin_report(context);
    if (report.format == REPORT_CSV) {
        write_csv(&report, &job.summaries, options->map);
        return end_report(context, &report);
    }

    /* People who ask about many files get a row for each, unless they ask for their layouts. */
    bool is_one_file = job_is_one_file(&job), is_json = report.format == REPORT_JSON;
    if (is_one_file || is_json || options->map || options->query.at.kind != MOMENT_END)
        write_files(&report, &job, options->map);
    if (!is_one_file || is_json)
        TRY(write_job(&report, &job, &spread));
    return end_report(context, &report);
}
