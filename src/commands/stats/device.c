#include "commands/stats/device.h"

#include "commands/stats/recording.h"
#include "commands/stats/steps.h"
#include "write/table/figures.h"
#include "write/table/segment_map.h"

static void write_counter_fields(struct report *report, const struct device_summary *device)
{
    const struct counters *moments[] = {&device->start, &device->end, &device->peak};
    static const char *const KEYS[] = {"start", "end", "peak", "peak_event"};

    for (size_t i = 0; i < COUNT_OF(KEYS); i++) {
        report_object(report, KEYS[i]);
        for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
            report_field(report, counter_name(counter),
                         i < COUNT_OF(moments) ? BYTES_CELL(moments[i]->of[counter])
                                               : INDEX_CELL(device->peak_event[counter]));
        report_close(report);
    }
    report_field(report, "peak_exact", BOOL_CELL(device->is_exact));
    report_field(report, "peak_allocated_at_most", BYTES_CELL(device->peak_allocated_at_most));
}

static void write_waste(struct report *report, const struct device_summary *device)
{
    report_row(report, (struct cell[]){TEXT_CELL("fragmentation"),
                                       fragmentation_cell(device, &device->at_end),
                                       fragmentation_cell(device, &device->at_peak), NO_CELL});
    report_row(report,
               (struct cell[]){
                   TEXT_CELL("rounding waste"), BYTES_CELL(rounding_waste(&device->end)),
                   BYTES_CELL(device->at_peak.totals.active - device->at_peak.totals.requested),
                   NO_CELL});
}

/** Where nothing is cached, or the file does not say, reserved bytes just repeat allocated ones. */
static bool has_reserve(const struct device_summary *device)
{
    return device->has_layout || device->peak.of[RESERVED] != device->peak.of[ALLOCATED] ||
           device->end.of[RESERVED] != device->end.of[ALLOCATED];
}

static void write_heading(struct report *report, const struct device_summary *device)
{
    struct number_text name = device_name(device->device);
    capitalise(name.text);

    char peak[100] = "", reserved[100] = "";
    if (device->event_count)
        snprintf(peak, sizeof(peak), "%s allocated at the peak and ",
                 size_format(device->peak.of[ALLOCATED]).text);
    if (has_reserve(device))
        snprintf(reserved, sizeof(reserved), ", of %s reserved%s",
                 size_format(device->peak.of[RESERVED]).text, peak[0] ? " at most" : "");
    report_heading(report, "%s: %s%s %sat the end%s", name.text, peak,
                   size_format(device->end.of[ALLOCATED]).text, peak[0] ? "" : "allocated ",
                   reserved);
}

static void write_counters(struct report *report, const struct device_summary *device)
{
    bool has_log = device->event_count > 0;
    write_heading(report, device);

    const struct column columns[] = {{NULL, "", true},
                                     {NULL, "end", false},
                                     {NULL, has_log ? "peak" : NULL, false},
                                     {NULL, has_log ? "reached at" : NULL, true}};
    report_table(report, (struct table){COLUMNS_OF(columns)});
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++) {
        if (counter == ALLOCATED ||
            (counter == RESERVED ? has_reserve(device) : device->has_layout))
            report_row(report, (struct cell[]){TEXT_CELL(counter_name(counter)),
                                               BYTES_CELL(device->end.of[counter]),
                                               BYTES_CELL(device->peak.of[counter]),
                                               TEXT_CELL(device->peak_moment[counter].data)});
    }
    if (has_reserve(device))
        report_row(report,
                   (struct cell[]){TEXT_CELL("efficiency"), SHARE_CELL(efficiency_of(&device->end)),
                                   SHARE_CELL(efficiency_of(&device->peak)), NO_CELL});
    if (device->has_layout)
        write_waste(report, device);
    report_end_table(report);

    write_counter_fields(report, device);
    report_field(report, "efficiency", SHARE_CELL(efficiency_of(&device->end)));
    report_field(report, "peak_efficiency", SHARE_CELL(efficiency_of(&device->peak)));
    report_field(report, "fragmentation", fragmentation_cell(device, &device->at_end));
    report_field(report, "peak_fragmentation", fragmentation_cell(device, &device->at_peak));
    report_field(report, "rounding_waste", BYTES_CELL(rounding_waste(&device->end)));
}

static void write_streams(struct report *report, const struct device_summary *device)
{
    bool has_log = device->event_count;
    const struct column columns[] = {{"stream", "stream", false},
                                     {"end", "allocated at the end", false},
                                     {"peak", has_log ? "its own peak" : NULL, false},
                                     {"peak_event", NULL, false},
                                     {NULL, has_log ? "reached at" : NULL, true}};

    bool is_shown =
        device->has_layout && (device->streams.list.count > 1 || !report_is_for_people(report));
    report_table(report, (struct table){"streams", false, COLUMNS_OF(columns)});
    for (size_t i = 0; is_shown && i < device->streams.list.count; i++) {
        const struct stream_usage *usage = &device->streams.list.items[i];
        report_row(report, (struct cell[]){HANDLE_CELL(usage->stream), BYTES_CELL(usage->end),
                                           BYTES_CELL(usage->peak), INDEX_CELL(usage->peak_event),
                                           TEXT_CELL(usage->peak_moment.text)});
    }
    report_end_table(report);
}

static void write_free_memory(struct report *report, const struct device_summary *device)
{
    static const struct column COLUMNS[] = {{"stream", "stream", false},
                                            {"pool", "pool", false},
                                            {"bytes", "free", false},
                                            {"blocks", "blocks", false},
                                            {"largest", "largest", false}};

    const struct heap_usage *usage = layout_usage(device);
    report_field(report, "largest_free", BYTES_CELL(usage->largest_free));
    say_free_memory(report, device->layout.moment.text, usage);

    report_table(report, (struct table){"free_by_stream", false, COLUMNS_OF(COLUMNS)});
    for (size_t i = 0; i < usage->free.count; i++) {
        const struct free_space *space = &usage->free.items[i];
        report_row(report,
                   (struct cell[]){HANDLE_CELL(space->stream),
                                   TEXT_CELL(pool_name(space->pool).text), BYTES_CELL(space->bytes),
                                   COUNT_CELL(space->block_count), BYTES_CELL(space->largest)});
    }
    report_end_table(report);
}

static uint64_t mean_size(const struct log_usage *log)
{
    uint64_t count = 0, bytes = 0;
    for (size_t bin = 0; bin < HISTOGRAM_BINS; bin++) {
        count += log->sizes.counts[bin];
        bytes += log->sizes.bytes[bin];
    }
    return count ? bytes / count : 0;
}

static void write_activity(struct report *report, const struct device_summary *device,
                           enum producer producer)
{
    const struct log_usage *log = &device->log;
    double seconds = device->seconds;

    report_field(report, "seconds", device->has_times ? SECONDS_CELL(seconds) : NO_CELL);
    report_field(report, "allocations", COUNT_CELL(log->allocation_count));
    report_field(report, "frees", COUNT_CELL(log->free_count));
    report_field(report, "allocations_per_second",
                 seconds > 0 ? REAL_CELL((double)log->allocation_count / seconds) : NO_CELL);
    report_field(report, "frees_per_second",
                 seconds > 0 ? REAL_CELL((double)log->free_count / seconds) : NO_CELL);
    report_field(report, "allocated_bytes", BYTES_CELL(log->allocated_bytes));
    report_field(report, "freed_bytes", BYTES_CELL(log->freed_bytes));
    report_field(report, "mean_size", BYTES_CELL(mean_size(log)));
    report_field(report, "largest_size", BYTES_CELL(log->largest));
    report_field(report, "ooms", COUNT_CELL(log->oom_count));

    if (!device->event_count) {
        report_say(report,
                   "There is no history, so peaks are unknown; %s. The mean live block is %s, and "
                   "the largest %s.",
                   history_advice(producer, false), size_format(mean_size(log)).text,
                   size_format(log->largest).text);
        return;
    }

    char rates[200] = "", sizes[200] = "", ooms[100] = "";
    if (log->allocation_count)
        snprintf(sizes, sizeof(sizes), " The mean allocation is %s, and the largest %s.",
                 size_format(mean_size(log)).text, size_format(log->largest).text);
    if (seconds > 0)
        snprintf(rates, sizeof(rates), " in %s (%s and %s a second)", duration_format(seconds).text,
                 count_format((uint64_t)((double)log->allocation_count / seconds)).text,
                 count_format((uint64_t)((double)log->free_count / seconds)).text);
    if (log->oom_count)
        snprintf(ooms, sizeof(ooms), " It has %s OOM%s: see memviz oom.",
                 count_format(log->oom_count).text, plural(log->oom_count));
    report_say(report, "The log is %s, with %s event%s: %s allocation%s and %s free%s%s.%s%s",
               history_name(device->history), count_format((uint64_t)device->event_count).text,
               plural((uint64_t)device->event_count), count_format(log->allocation_count).text,
               plural(log->allocation_count), count_format(log->free_count).text,
               plural(log->free_count), rates, sizes, ooms);
}

static struct cell bound_cell(enum cell_kind kind, uint64_t bound)
{
    return kind == CELL_SECONDS ? SECONDS_CELL((double)bound / 1e6)
                                : (struct cell){kind, .number = bound};
}

static void write_histogram(struct report *report, const struct histogram *histogram,
                            const char *key, const char *title, enum cell_kind kind)
{
    const struct column columns[] = {{"from", title, false},
                                     {"below", "below", false},
                                     {"count", "blocks", false},
                                     {NULL, "", true},
                                     {"bytes", "bytes", false}};
    size_t first = HISTOGRAM_BINS, end = 0;
    uint64_t total = 0;
    for (size_t bin = 0; bin < HISTOGRAM_BINS; bin++) {
        first = histogram->counts[bin] ? MIN(first, bin) : first;
        end = histogram->counts[bin] ? bin + 1 : end;
        total += histogram->counts[bin];
    }

    report_table(report, (struct table){key, false, COLUMNS_OF(columns)});
    for (size_t bin = first; bin < end; bin++)
        report_row(report,
                   (struct cell[]){bound_cell(kind, histogram_bound(histogram, bin)),
                                   bin + 1 < HISTOGRAM_BINS
                                       ? bound_cell(kind, histogram_bound(histogram, bin + 1))
                                       : NO_CELL,
                                   COUNT_CELL(histogram->counts[bin]),
                                   BAR_CELL(share_of(histogram->counts[bin], total)),
                                   BYTES_CELL(histogram->bytes[bin])});
    report_end_table(report);
}

static void write_peak_sites(struct report *report, const struct sites *sites)
{
    static const struct column COLUMNS[] = {
        {.key = "site"}, {.key = "bytes"}, {.key = "count"}, {.key = "via"}};
    report_table(report, (struct table){"peak_sites", false, COLUMNS_OF(COLUMNS)});
    for (size_t i = 0; i < sites->count; i++) {
        const struct site *site = &sites->items[i];
        report_row(report,
                   (struct cell[]){FRAME_CELL(site->name), BYTES_CELL(site->bytes),
                                   COUNT_CELL(site->count),
                                   site->via_count ? FRAME_CELL(site->vias[0].name) : NO_CELL});
    }
    report_end_table(report);
}

void report_device(struct report *report, const struct file_summary *summary,
                   const struct device_summary *device, bool with_map)
{
    report_object(report, NULL);
    report_field(report, "device", INDEX_CELL(device->device));
    report_field(report, "events", COUNT_CELL((uint64_t)device->event_count));
    report_field(report, "segments",
                 COUNT_CELL(device->has_layout ? device->at_end.segment_count : 0));
    report_field(report, "history", TEXT_CELL(history_name(device->history)));

    write_counters(report, device);
    report_recording(report, device);
    write_streams(report, device);
    report_categories(report, device);
    report_steps(report, &device->steps, USUAL_STEP_ROWS);
    report_field(report, "at_event", INDEX_CELL(device->layout.event));
    if (device->has_layout)
        write_free_memory(report, device);
    else
        report_say(report, "Fragmentation is unknown, as %s has no segments.",
                   producer_name(summary->producer));
    report_field(
        report, "free",
        BYTES_CELL(layout_usage(device)->totals.reserved - layout_usage(device)->totals.active));
    write_activity(report, device, summary->producer);
    write_histogram(report, &device->log.sizes, "sizes", "size from", CELL_BYTES);
    report_field(report, "lifetime_unit", TEXT_CELL(device->has_times ? "seconds" : "events"));
    write_histogram(report, &device->log.lifetimes, "lifetimes",
                    device->has_times ? "lifetime from" : "lifetime in events from",
                    device->has_times ? CELL_SECONDS : CELL_COUNT);
    write_peak_sites(report, &device->peak_sites);

    if (with_map) {
        begin_segment_map(report);
        add_to_segment_map(report, &device->layout.heap, device->device, summary->file.path);
        end_segment_map(report);
    }
    report_close(report);
}
