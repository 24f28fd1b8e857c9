#include "commands/leaks/for_programs.h"

#include "commands/leaks/late_frees.h"
#include "commands/leaks/log_table.h"
#include "write/table/figures.h"

/* CSV is read by position, and has always had the ages first for one file, the ranks for many. */
enum {
    FIRST_GROUP = 5,
    SECOND_GROUP = 10,
    GROUP_SIZE = 3
};

static void write_suspect(struct report *report, const struct growing_site *site, bool is_growing,
                          bool is_one_file)
{
    const struct job_file *file = &site->file_device.summary->file;
    const struct leak *leak = site->leak;
    bool has_times = leak ? leak->device->has_times : site->bytes_per_second > 0;
    struct cell cells[SECOND_GROUP + GROUP_SIZE] = {
        FRAME_CELL(site->site->name),
        BYTES_CELL(site->site->bytes),
        COUNT_CELL(site->site->count),
        rate_cell(site->bytes_per_step, is_growing),
        rate_cell(site->bytes_per_second, is_growing && has_times),
        [FIRST_GROUP + GROUP_SIZE] = INDEX_CELL(site->file_device.device->device),
        TEXT_CELL(file_name(file->path)),
    };

    struct cell *ranks = cells + (is_one_file ? SECOND_GROUP : FIRST_GROUP);
    struct cell *ages = cells + (is_one_file ? FIRST_GROUP : SECOND_GROUP);
    ranks[0] = TEXT_CELL(site->series ? "series" : "log");
    ranks[1] = COUNT_CELL(site->rank_count);
    ranks[2] = rank_or_step_cell(file->rank);
    if (leak) {
        ages[0] = has_times ? SECONDS_CELL(leak->age_seconds) : NO_CELL;
        ages[1] = COUNT_CELL(leak->age_events);
        ages[2] = BOOL_CELL(leak->is_older_than_log);
    }

    report_open_row(report, cells);
    report_stack_field(report, "stack", leak ? leak->stack : (struct stack_text){0});
    report_close(report);
}

static void write_suspects(struct report *report, const struct job_leaks *leaks,
                           const struct options *options, bool is_one_file)
{
    static const struct column RANKS[] = {{.key = "evidence"}, {.key = "ranks"}, {.key = "rank"}};
    static const struct column AGES[] = {
        {.key = "oldest_age_seconds"}, {.key = "oldest_age_events"}, {.key = "older_than_log"}};
    struct column columns[SECOND_GROUP + GROUP_SIZE] = {
        {.key = "site"},
        {.key = "bytes"},
        {.key = "count"},
        {.key = "growth_per_step"},
        {.key = "growth_per_second"},
        [FIRST_GROUP + GROUP_SIZE] = {.key = "device"},
        {.key = "file"}};
    memcpy(columns + (is_one_file ? SECOND_GROUP : FIRST_GROUP), RANKS, sizeof(RANKS));
    memcpy(columns + (is_one_file ? FIRST_GROUP : SECOND_GROUP), AGES, sizeof(AGES));

    report_table(report, (struct table){"suspects", true, COLUMNS_OF(columns)});
    for (size_t i = 0; i < MIN(leaks->sites.count, rows_wanted(options, DEFAULT_LEAK_ROWS)); i++)
        write_suspect(report, &leaks->sites.items[i], !options->has_older_than, is_one_file);
    report_end_table(report);
}

static void write_devices(struct report *report, const struct file_summaries *summaries)
{
    static const struct column COLUMNS[] = {{.key = "device"},
                                            {.key = "steps"},
                                            {.key = "steps_annotated"},
                                            {.key = "conclusive"},
                                            {.key = "file"}};
    report_table(report, (struct table){"devices", false, COLUMNS_OF(COLUMNS)});
    for (size_t i = 0; i < summaries->list.count; i++) {
        const struct file_summary *summary = &summaries->list.items[i];
        for (size_t j = 0; j < summary->devices.count; j++) {
            const struct device_summary *device = &summary->devices.items[j];
            size_t steps = device->step_count;
            if (device->event_count)
                report_row(report, (struct cell[]){INDEX_CELL(device->device),
                                                   steps ? COUNT_CELL(steps) : NO_CELL,
                                                   BOOL_CELL(device->has_annotated_steps),
                                                   BOOL_CELL(steps > 0),
                                                   TEXT_CELL(file_name(summary->file.path))});
        }
    }
    report_end_table(report);
}

void write_leaks_for_programs(struct report *report, const struct job_summary *job,
                              const struct job_leaks *leaks, const struct options *options)
{
    report_field(report, "conclusive", BOOL_CELL(leaks->is_conclusive));
    write_suspects(report, leaks, options, job_is_one_file(job));
    write_late_free_fields(report, &job->summaries);
    write_series_fields(report, job, &leaks->series, options);
    write_devices(report, &job->summaries);
}
