/* stats: each device's totals, peaks, free memory, sizes, lifetimes and categories. */
#include "analyze/categorize.h"
#include "analyze/usage.h"
#include "report/parts.h"
#include "report/segment_map.h"

struct device_stats {
    const struct replay *replay;
    struct heap_usage end;
    struct heap_usage peak; /* At the peak of allocated bytes. */
    struct log_usage log;
};

static const char *history_name(const struct replay *replay)
{
    return !replay->event_count ? "none" : replay_is_complete(replay) ? "complete" : "partial";
}

static double efficiency_of(const struct counters *counters)
{
    return share_of(counters->of[ALLOCATED], counters->of[RESERVED]);
}

static uint64_t rounding_waste(const struct counters *counters)
{
    return counters->of[ACTIVE] - MIN(counters->of[ACTIVE], counters->of[REQUESTED]);
}

static void write_counter_fields(struct report *report, const struct replay *replay)
{
    const struct counters *moments[] = {&replay->start, &replay->end, &replay->peak};
    static const char *const KEYS[] = {"start", "end", "peak", "peak_event"};

    for (size_t i = 0; i < COUNT_OF(KEYS); i++) {
        report_object(report, KEYS[i]);
        for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
            report_field(report, counter_name(counter),
                         i < COUNT_OF(moments) ? BYTES_CELL(moments[i]->of[counter])
                                               : INDEX_CELL(replay->peak_event[counter]));
        report_close(report);
    }
    report_field(report, "peak_exact", BOOL_CELL(replay_is_exact(replay)));
    report_field(report, "peak_allocated_at_most", BYTES_CELL(replay->peak_allocated_at_most));
}

static void write_counters(struct report *report, const struct device_stats *stats)
{
    const struct replay *replay = stats->replay;
    bool has_log = replay->event_count > 0;
    struct number_text name = device_name(replay->device);
    capitalise(name.text);

    if (has_log)
        report_heading(report,
                       "%s: %s allocated at the peak and %s at the end, of %s reserved at most",
                       name.text, size_format(replay->peak.of[ALLOCATED]).text,
                       size_format(replay->end.of[ALLOCATED]).text,
                       size_format(replay->peak.of[RESERVED]).text);
    else
        report_heading(report, "%s: %s allocated at the end, of %s reserved", name.text,
                       size_format(replay->end.of[ALLOCATED]).text,
                       size_format(replay->end.of[RESERVED]).text);

    const struct column columns[] = {{NULL, "", true},
                                     {NULL, "end", false},
                                     {NULL, has_log ? "peak" : NULL, false},
                                     {NULL, has_log ? "reached at" : NULL, true}};
    report_table(report, (struct table){COLUMNS_OF(columns)});
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
        report_row(
            report,
            (struct cell[]){TEXT_CELL(counter_name(counter)), BYTES_CELL(replay->end.of[counter]),
                            BYTES_CELL(replay->peak.of[counter]),
                            TEXT_CELL(describe_event(replay, replay->peak_event[counter]).text)});
    report_row(report,
               (struct cell[]){TEXT_CELL("efficiency"), SHARE_CELL(efficiency_of(&replay->end)),
                               SHARE_CELL(efficiency_of(&replay->peak)), NO_CELL});
    report_row(report, (struct cell[]){TEXT_CELL("fragmentation"),
                                       SHARE_CELL(heap_fragmentation(&stats->end)),
                                       SHARE_CELL(heap_fragmentation(&stats->peak)), NO_CELL});
    report_row(report,
               (struct cell[]){
                   TEXT_CELL("rounding waste"), BYTES_CELL(rounding_waste(&replay->end)),
                   BYTES_CELL(stats->peak.totals.active - stats->peak.totals.requested), NO_CELL});
    report_end_table(report);

    write_counter_fields(report, replay);
    report_field(report, "efficiency", SHARE_CELL(efficiency_of(&replay->end)));
    report_field(report, "peak_efficiency", SHARE_CELL(efficiency_of(&replay->peak)));
    report_field(report, "fragmentation", SHARE_CELL(heap_fragmentation(&stats->end)));
    report_field(report, "peak_fragmentation", SHARE_CELL(heap_fragmentation(&stats->peak)));
    report_field(report, "rounding_waste", BYTES_CELL(rounding_waste(&replay->end)));
}

static void write_categories(struct report *report, const struct device_stats *stats)
{
    const struct replay *replay = stats->replay;
    bool is_inferred = categories_are_inferred(replay);
    const struct column columns[] = {
        {"category", is_inferred ? "category (inferred)" : "category", true},
        {"end", "end", false},
        {"peak", replay->event_count ? "at the peak" : NULL, false},
        {NULL, "", true},
    };

    report_field(report, "categories_inferred", BOOL_CELL(is_inferred));
    report_table(report, (struct table){"categories", false, COLUMNS_OF(columns)});
    for (size_t i = 1; i <= CATEGORY_COUNT; i++) {
        enum category category = i % CATEGORY_COUNT;
        uint64_t end = stats->end.categories[category], peak = stats->peak.categories[category];
        if (end || peak || !report_is_for_people(report))
            report_row(report,
                       (struct cell[]){TEXT_CELL(category_name(category)), BYTES_CELL(end),
                                       BYTES_CELL(peak),
                                       BAR_CELL(share_of(peak, stats->peak.totals.allocated))});
    }
    report_end_table(report);
}

static void write_free_memory(struct report *report, const struct heap_usage *end)
{
    static const struct column COLUMNS[] = {{"stream", "stream", false},
                                            {"pool", "pool", false},
                                            {"bytes", "free", false},
                                            {"blocks", "blocks", false},
                                            {"largest", "largest", false}};
    uint64_t free_bytes = end->totals.reserved - end->totals.active;

    report_field(report, "free", BYTES_CELL(free_bytes));
    report_field(report, "largest_free", BYTES_CELL(end->largest_free));
    report_say(report,
               "At the end, %s is free in %s segment%s, of which %s lies beside live blocks and "
               "cannot go back to the driver. The largest free block is %s.",
               size_format(free_bytes).text, count_format(end->segment_count).text,
               plural(end->segment_count), size_format(end->trapped).text,
               size_format(end->largest_free).text);

    report_table(report, (struct table){"free_by_stream", false, COLUMNS_OF(COLUMNS)});
    for (size_t i = 0; i < end->free.count; i++) {
        const struct free_space *space = &end->free.items[i];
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

static void write_activity(struct report *report, const struct device_stats *stats)
{
    const struct replay *replay = stats->replay;
    const struct log_usage *log = &stats->log;
    double seconds = replay->has_times ? replay_seconds(replay, replay->event_count) : 0;

    report_field(report, "seconds", replay->has_times ? SECONDS_CELL(seconds) : NO_CELL);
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

    if (!replay->event_count) {
        report_say(
            report,
            "There is no history, so peaks are unknown; torch.cuda.memory._record_memory_history() "
            "records one. The mean live block is %s, and the largest %s.",
            size_format(mean_size(log)).text, size_format(log->largest).text);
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
               history_name(replay), count_format((uint64_t)replay->event_count).text,
               plural((uint64_t)replay->event_count), count_format(log->allocation_count).text,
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

static void write_device(struct report *report, const struct device_stats *stats, bool with_map)
{
    const struct replay *replay = stats->replay;
    report_object(report, NULL);
    report_field(report, "device", INDEX_CELL(replay->device));
    report_field(report, "events", COUNT_CELL((uint64_t)replay->event_count));
    report_field(report, "segments", COUNT_CELL(stats->end.segment_count));
    report_field(report, "history", TEXT_CELL(history_name(replay)));

    write_counters(report, stats);
    write_categories(report, stats);
    write_free_memory(report, &stats->end);
    write_activity(report, stats);
    write_histogram(report, &stats->log.sizes, "sizes", "size from", CELL_BYTES);
    report_field(report, "lifetime_unit", TEXT_CELL(replay->has_times ? "seconds" : "events"));
    write_histogram(report, &stats->log.lifetimes, "lifetimes",
                    replay->has_times ? "lifetime from" : "lifetime in events from",
                    replay->has_times ? CELL_SECONDS : CELL_COUNT);

    if (with_map) {
        begin_segment_map(report);
        add_to_segment_map(report, &replay->snapshot->heap, replay->device);
        report_end_table(report);
    }
    report_close(report);
}

static const struct column SUMMARY_COLUMNS[] = {
    {.key = "file"},           {.key = "device"},         {.key = "history"},
    {.key = "events"},         {.key = "segments"},       {.key = "allocated"},
    {.key = "active"},         {.key = "requested"},      {.key = "reserved"},
    {.key = "peak_allocated"}, {.key = "peak_active"},    {.key = "peak_requested"},
    {.key = "peak_reserved"},  {.key = "peak_exact"},     {.key = "efficiency"},
    {.key = "fragmentation"},  {.key = "rounding_waste"}, {.key = "largest_free"},
    {.key = "allocations"},    {.key = "frees"},          {.key = "ooms"},
};

static void write_summary_row(struct report *report, const char *file,
                              const struct device_stats *stats)
{
    const struct replay *replay = stats->replay;
    const uint64_t *end = replay->end.of, *peak = replay->peak.of;
    report_row(report, (struct cell[]){TEXT_CELL(file),
                                       INDEX_CELL(replay->device),
                                       TEXT_CELL(history_name(replay)),
                                       COUNT_CELL((uint64_t)replay->event_count),
                                       COUNT_CELL(stats->end.segment_count),
                                       BYTES_CELL(end[ALLOCATED]),
                                       BYTES_CELL(end[ACTIVE]),
                                       BYTES_CELL(end[REQUESTED]),
                                       BYTES_CELL(end[RESERVED]),
                                       BYTES_CELL(peak[ALLOCATED]),
                                       BYTES_CELL(peak[ACTIVE]),
                                       BYTES_CELL(peak[REQUESTED]),
                                       BYTES_CELL(peak[RESERVED]),
                                       BOOL_CELL(replay_is_exact(replay)),
                                       SHARE_CELL(efficiency_of(&replay->end)),
                                       SHARE_CELL(heap_fragmentation(&stats->end)),
                                       BYTES_CELL(rounding_waste(&replay->end)),
                                       BYTES_CELL(stats->end.largest_free),
                                       COUNT_CELL(stats->log.allocation_count),
                                       COUNT_CELL(stats->log.free_count),
                                       COUNT_CELL(stats->log.oom_count)});
}

static struct error *add_device(struct report *report, const struct workspace *workspace,
                                const struct replay *replay)
{
    struct device_stats stats = {.replay = replay, .log = log_usage_of(replay)};
    struct rewinder rewinder = {.replay = replay};
    const struct heap *peak;

    struct error *err =
        rewind_to(&rewinder, replay->event_count ? replay->peak_event[ALLOCATED] : 0, &peak);
    if (!err)
        err = heap_usage_init(&stats.peak, peak, replay->device);
    if (!err)
        err = heap_usage_init(&stats.end, &replay->snapshot->heap, replay->device);

    if (!err && report->format != REPORT_CSV)
        write_device(report, &stats, workspace->question->map);
    else if (!err && workspace->question->map)
        add_to_segment_map(report, &replay->snapshot->heap, replay->device);
    else if (!err)
        write_summary_row(report, workspace->inquiry->file, &stats);

    heap_usage_deinit(&stats.peak);
    heap_usage_deinit(&stats.end);
    rewinder_deinit(&rewinder);
    return err;
}

static void write_settings(struct report *report, const struct snapshot *snapshot)
{
    static const struct column COLUMNS[] = {{NULL, "allocator setting", true},
                                            {NULL, "value", true}};

    report_object(report, "settings");
    report_table(report, (struct table){COLUMNS_OF(COLUMNS)});
    for (size_t i = 0; i < snapshot->settings.all.count; i++) {
        const struct setting *setting = &snapshot->settings.all.items[i];
        const char *name = snapshot_string(snapshot, setting->name).data;
        struct cell value = {setting->is_text ? CELL_TEXT : CELL_LITERAL,
                             .text = snapshot_string(snapshot, setting->value)};
        report_field(report, name, value);
        report_row(report, (struct cell[]){TEXT_CELL(name), value});
    }
    report_end_table(report);
    report_close(report);
}

static struct error *write_file(struct report *report, const struct workspace *workspace)
{
    const struct study *study = &workspace->study;
    report_field(report, "file", TEXT_CELL(workspace->inquiry->file));
    report_array(report, "devices");
    if (!study->replays.count)
        report_say(report, "This snapshot has no segments and no events: no memory was reserved.");

    /* CSV has one table for all devices. */
    if (report->format == REPORT_CSV && workspace->question->map)
        begin_segment_map(report);
    else if (report->format == REPORT_CSV)
        report_table(report, (struct table){NULL, true, COLUMNS_OF(SUMMARY_COLUMNS)});

    for (size_t i = 0; i < study->replays.count; i++)
        TRY(add_device(report, workspace, &study->replays.items[i]));
    report_close(report);
    write_settings(report, study->snapshot);
    return NULL;
}

static struct error *write_stats(struct workspace *workspace)
{
    for (size_t i = 0; i < workspace->study.replays.count; i++)
        TRY(note_limits_of_log(&workspace->study.replays.items[i], workspace->inquiry->warnings));

    struct report report;
    begin_report(&report, workspace->inquiry);
    report_array(&report, "files");
    report_object(&report, NULL);
    struct error *err = write_file(&report, workspace);
    report_close(&report);
    report_close(&report);
    return end_report(&report, workspace->inquiry, err);
}

struct error *answer_stats(const struct inquiry *inquiry, const struct question *question)
{
    return with_workspace(inquiry, question, true, write_stats);
}
