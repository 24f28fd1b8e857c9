#include "commands/leaks/log_table.h"

#include "commands/leaks/late_frees.h"
#include "write/table/figures.h"

enum {
    SHOWN_STACKS = 5
};

struct logs {
    size_t count, conclusive;
    bool has_times;
};

static struct logs count_logs(const struct file_summary *summary)
{
    struct logs logs = {0};
    for (size_t i = 0; i < summary->devices.count; i++) {
        const struct device_summary *device = &summary->devices.items[i];
        logs.count += device->event_count > 0;
        logs.conclusive += device->step_count && summary_counts_device(summary, device);
        logs.has_times = logs.has_times || device->has_times;
    }
    return logs;
}

static const char *advise_longer_log(const struct file_summary *summary)
{
    return summary->dump_reason.length
               ? recorder_history_advice(summary->worst_device->history == HISTORY_PARTIAL)
               : history_advice(summary->producer, true);
}

static void write_answer(struct report *report, const struct file_summary *summary,
                         const struct options *options)
{
    size_t count = summary->suspect_count;
    struct logs logs = count_logs(summary);

    if (options->has_older_than && !count)
        report_say(report, "Nothing is known to have been live for %s.",
                   duration_format(options->older_than).text);
    else if (options->has_older_than)
        report_say(report, "%s, from %zu site%s, has been live for %s or longer.",
                   size_in_prose(summary->suspect_bytes).text, count, plural(count),
                   duration_format(options->older_than).text);
    else if (count)
        report_say(report, "%s keeps growing%s, by %s a step%s.",
                   code_of(summary->leaks.items[0].site.name).text,
                   place_on_device(summary, summary->leaks.items[0].device->device).text,
                   size_in_prose((uint64_t)summary->leaks.items[0].bytes_per_step).text,
                   count > 1 ? ". The other sites below grow too" : "");
    else if (!logs.count)
        report_say(report, "Leaks cannot be found, as %s has no history. To see them, %s.",
                   producer_name(summary->producer), history_advice(summary->producer, false));
    else if (logs.conclusive)
        report_say(report, "No leak: no site's live memory keeps growing from step to step.");
    else
        report_say(report, "The log is too short to tell. It takes %d steps to see a leak, so %s.",
                   FEWEST_STEPS, advise_longer_log(summary));
}

static void say_steps(struct report *report, const struct file_summary *summary, bool is_by_age)
{
    bool has_several = count_logs(summary).count > 1;

    for (size_t i = 0; i < summary->devices.count; i++) {
        const struct device_summary *device = &summary->devices.items[i];
        size_t steps = device->step_count;
        if (!device->event_count)
            continue;

        struct number_text name = device_name(device->device);
        if (is_by_age)
            report_say(report,
                       "The log of %s covers %s. What is older than the log counts as that old.",
                       name.text, duration_format(device->seconds).text);
        else if (steps)
            report_say(report, "The log of %s has %s steps, by %s.", name.text,
                       count_format(steps).text,
                       device->has_annotated_steps ? "its annotations" : "the code that repeats");
        else if (has_several)
            report_say(report, "The log of %s does not show %d steps.", name.text, FEWEST_STEPS);
    }
}

void report_leak_stack(struct report *report, const struct leak *leak)
{
    report_say(report, "The stack of %s, innermost first:", code_of(leak->site.name).text);
    report_stack_items(report, leak->stack);
}

static void write_suspects(struct report *report, const struct file_summary *summary,
                           const struct options *options)
{
    bool is_growing = !options->has_older_than;
    size_t shown = MIN(summary->leaks.count, rows_wanted(options, DEFAULT_LEAK_ROWS));
    struct logs logs = count_logs(summary);
    const struct column columns[] = {
        {NULL, "live", false},
        {NULL, "blocks", false},
        {NULL, is_growing ? "per step" : NULL, false},
        {NULL, is_growing && logs.has_times ? "per second" : NULL, false},
        {NULL, logs.has_times ? "oldest" : NULL, false},
        {NULL, logs.has_times ? NULL : "oldest, in events", false},
        {NULL, logs.count > 1 ? "device" : NULL, false},
        {NULL, "site", true},
    };

    report_table(report, (struct table){COLUMNS_OF(columns)});
    for (size_t i = 0; i < shown; i++) {
        const struct leak *leak = &summary->leaks.items[i];
        bool has_times = leak->device->has_times;
        report_row(
            report,
            (struct cell[]){
                BYTES_CELL(leak->site.bytes), COUNT_CELL(leak->site.count),
                BYTES_CELL((uint64_t)leak->bytes_per_step),
                has_times ? BYTES_CELL((uint64_t)MIN(leak->bytes_per_second, 1e19)) : NO_CELL,
                has_times ? SECONDS_CELL(leak->age_seconds) : NO_CELL, COUNT_CELL(leak->age_events),
                INDEX_CELL(leak->device->device), FRAME_CELL(leak->site.name)});
    }
    report_end_table(report);
    if (shown < summary->suspect_count)
        report_say(report, "There are %zu more; -n shows them.", summary->suspect_count - shown);

    for (size_t i = 0; is_growing && i < MIN(shown, (size_t)SHOWN_STACKS); i++)
        report_leak_stack(report, &summary->leaks.items[i]);
}

void report_log_leaks(struct report *report, const struct file_summary *summary,
                      const struct options *options)
{
    write_answer(report, summary, options);
    write_suspects(report, summary, options);
    report_late_frees(report, summary, rows_wanted(options, DEFAULT_LEAK_ROWS));
    say_steps(report, summary, options->has_older_than);
}
