#include "write/table/ranks.h"

#include "write/table/changes.h"
#include "write/table/figures.h"

enum {
    EXCESS_ROWS = 5
};

static void write_file_device(struct report *report, const struct job_summary *job,
                              struct file_device file_device, uint64_t highest)
{
    static const struct device_summary NOTHING;
    const struct job_file *file = &file_device.summary->file;
    const struct device_summary *device = file_device.device ? file_device.device : &NOTHING;
    uint64_t peak = device->peak.of[ALLOCATED];

    report_row(report, (struct cell[]){
                           rank_or_step_cell(file->rank),
                           rank_or_step_cell(file->step),
                           file_device.device ? INDEX_CELL(device->device) : NO_CELL,
                           BYTES_CELL(peak),
                           BAR_CELL(share_of(peak, highest)),
                           BYTES_CELL(device->end.of[ALLOCATED]),
                           BYTES_CELL(device->peak.of[RESERVED]),
                           fragmentation_cell(device, &device->at_end),
                           device->log.oom_count ? COUNT_CELL(device->log.oom_count) : NO_CELL,
                           FRAME_CELL(job_short_path(job, file->path)),
                       });
}

void report_file_devices(struct report *report, const struct job_summary *job,
                         const struct file_device *devices, size_t count)
{
    struct job_shape shape = job_shape(job);
    bool is_text = report->format == REPORT_TEXT; /* Which needs the room for the file. */
    const struct column columns[] = {
        {NULL, shape.has_ranks ? "rank" : NULL, false},
        {NULL, shape.has_steps ? "step" : NULL, false},
        {NULL, shape.has_devices ? "device" : NULL, false},
        {NULL, "peak", false},
        {NULL, "", true},
        {NULL, "end", false},
        {NULL, is_text ? "reserved" : "most reserved", false},
        {NULL, is_text ? "fragmented" : "fragmented at end", false},
        {NULL, shape.has_ooms ? "OOMs" : NULL, false},
        {NULL, "file", true},
    };

    uint64_t highest = 0;
    for (size_t i = 0; i < count; i++)
        highest = MAX(highest, devices[i].device ? file_device_peak(&devices[i]) : 0);

    report_table(report, (struct table){COLUMNS_OF(columns)});
    for (size_t i = 0; i < count; i++)
        write_file_device(report, job, devices[i], highest);
    report_end_table(report);
}

static void write_file_device_fields(struct report *report, const char *key,
                                     const struct file_device *file_device)
{
    report_object(report, key);
    report_file_fields(report, &file_device->summary->file);
    report_field(report, "device", INDEX_CELL(file_device->device->device));
    report_field(report, "peak_allocated", BYTES_CELL(file_device_peak(file_device)));
    report_close(report);
}

static void say_spread(struct report *report, const struct job_summary *job,
                       const struct spread *spread)
{
    const struct file_device *highest = spread->devices.items,
                             *lowest = &VEC_LAST(&spread->devices);
    const char *noun = spread->is_by_rank ? "rank" : "file";
    uint64_t median = file_device_peak(spread_median(spread));
    uint64_t range = file_device_peak(highest) - file_device_peak(lowest);

    if (spread->devices.count > 1 && !range)
        report_say(report, "All %zu %ss peak at %s allocated, to the byte.", spread->devices.count,
                   noun, size_in_prose(median).text);
    else if (range)
        report_say(report,
                   "The highest of %zu %ss is %s: it peaks at %s allocated, %s above the median of "
                   "%s. The spread is %s, down to %s for %s.",
                   spread->devices.count, noun, name_file_device(job, *highest).text,
                   size_in_prose(file_device_peak(highest)).text,
                   size_in_prose(file_device_peak(highest) - median).text,
                   size_in_prose(median).text, size_in_prose(range).text,
                   size_in_prose(file_device_peak(lowest)).text,
                   name_file_device(job, *lowest).text);
    if (!spread->has_all_peaks)
        report_say(report, "Where a file has no history, its final figures stand for its peaks.");
}

static void say_ooms(struct report *report, const struct job_summary *job, struct file_device worst)
{
    size_t count = 0;
    for (size_t i = 0; i < job->summaries.list.count; i++) {
        const struct device_summary *device = job->summaries.list.items[i].worst_device;
        count += device && device->log.oom_count;
    }

    char others[64] = "";
    if (count > 1)
        snprintf(others, sizeof(others), ", as it did in %zu more file%s", count - 1,
                 plural(count - 1));
    if (count)
        report_say(report, "The worst is %s: its memory ran out%s.",
                   name_file_device(job, worst).text, others);
}

void report_spread(struct report *report, const struct job_summary *job,
                   const struct spread *spread)
{
    if (!spread->devices.count)
        return;

    const struct file_summary *worst_summary = worst_file(&job->summaries);
    struct file_device worst = {worst_summary, worst_summary->worst_device};
    const struct file_device *highest = spread->devices.items,
                             *lowest = &VEC_LAST(&spread->devices);
    say_ooms(report, job, worst);
    say_spread(report, job, spread);

    report_object(report, "spread");
    report_field(report, "by", TEXT_CELL(spread->is_by_rank ? "rank" : "file"));
    report_field(report, "count", COUNT_CELL(spread->devices.count));
    report_field(report, "bytes", BYTES_CELL(file_device_peak(highest) - file_device_peak(lowest)));
    write_file_device_fields(report, "worst", &worst);
    write_file_device_fields(report, "highest", highest);
    write_file_device_fields(report, "median", spread_median(spread));
    write_file_device_fields(report, "lowest", lowest);

    if (spread->excess.list.count)
        report_say(report, "From the peak of the median, %s, to the highest:",
                   name_file_device(job, *spread_median(spread)).text);
    report_changes(report, &spread->excess, BY_SITE, EXCESS_ROWS);
    report_close(report);
}
