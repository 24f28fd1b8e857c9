/* stats: each device's totals, peaks, free memory, sizes, lifetimes and categories. */
#include "report/sections.h"
#include "report/segment_map.h"

/* Enough to name what grew, when the JSON serves as a baseline. */
enum {
    SAVED_SITES = 40
};

static double efficiency_of(const struct counters *counters)
{
    return share_of(counters->of[ALLOCATED], counters->of[RESERVED]);
}

static uint64_t rounding_waste(const struct counters *counters)
{
    return counters->of[ACTIVE] - MIN(counters->of[ACTIVE], counters->of[REQUESTED]);
}

struct cell fragmentation_cell(const struct device_digest *device, const struct heap_usage *usage)
{
    return device->has_layout ? SHARE_CELL(heap_fragmentation(usage)) : NO_CELL;
}

static void write_counter_fields(struct report *report, const struct device_digest *device)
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

static void write_waste(struct report *report, const struct device_digest *device)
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
static bool has_reserve(const struct device_digest *device)
{
    return device->has_layout || device->peak.of[RESERVED] != device->peak.of[ALLOCATED] ||
           device->end.of[RESERVED] != device->end.of[ALLOCATED];
}

static void write_heading(struct report *report, const struct device_digest *device)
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

static void write_counters(struct report *report, const struct device_digest *device)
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

void report_categories(struct report *report, const struct device_digest *device)
{
    bool is_inferred = device->has_inferred_categories;
    const struct column columns[] = {
        {"category", is_inferred ? "category (inferred)" : "category", true},
        {"end", "end", false},
        {"peak", device->event_count ? "at the peak" : NULL, false},
        {NULL, "", true},
    };

    report_field(report, "categories_inferred", BOOL_CELL(is_inferred));
    report_table(report, (struct table){"categories", false, COLUMNS_OF(columns)});
    for (size_t i = 1; i <= CATEGORY_COUNT; i++) {
        enum category category = i % CATEGORY_COUNT;
        uint64_t end = device->at_end.categories[category],
                 peak = device->at_peak.categories[category];
        if (end || peak || !report_is_for_people(report))
            report_row(report,
                       (struct cell[]){TEXT_CELL(category_name(category)), BYTES_CELL(end),
                                       BYTES_CELL(peak),
                                       BAR_CELL(share_of(peak, device->at_peak.totals.allocated))});
    }
    report_end_table(report);
}

void say_free_memory(struct report *report, const char *moment, const struct heap_usage *usage)
{
    report_say(report,
               "At %s, %s is free in %s segment%s, of which %s lies beside live blocks and "
               "cannot go back to the driver. The largest free block is %s.",
               moment, size_format(usage->totals.reserved - usage->totals.active).text,
               count_format(usage->segment_count).text, plural(usage->segment_count),
               size_format(usage->trapped).text, size_format(usage->largest_free).text);
}

static void write_free_memory(struct report *report, const struct heap_usage *end)
{
    static const struct column COLUMNS[] = {{"stream", "stream", false},
                                            {"pool", "pool", false},
                                            {"bytes", "free", false},
                                            {"blocks", "blocks", false},
                                            {"largest", "largest", false}};

    report_field(report, "largest_free", BYTES_CELL(end->largest_free));
    say_free_memory(report, "the end", end);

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

static void write_activity(struct report *report, const struct device_digest *device,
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

static void write_device(struct report *report, const struct digest *digest,
                         const struct device_digest *device, bool with_map)
{
    report_object(report, NULL);
    report_field(report, "device", INDEX_CELL(device->device));
    report_field(report, "events", COUNT_CELL((uint64_t)device->event_count));
    report_field(report, "segments",
                 COUNT_CELL(device->has_layout ? device->at_end.segment_count : 0));
    report_field(report, "history", TEXT_CELL(history_name(device->history)));

    write_counters(report, device);
    report_categories(report, device);
    if (device->has_layout)
        write_free_memory(report, &device->at_end);
    else
        report_say(report, "Fragmentation is unknown, as %s has no segments.",
                   producer_name(digest->producer));
    report_field(report, "free", BYTES_CELL(device->end.of[RESERVED] - device->end.of[ACTIVE]));
    write_activity(report, device, digest->producer);
    write_histogram(report, &device->log.sizes, "sizes", "size from", CELL_BYTES);
    report_field(report, "lifetime_unit", TEXT_CELL(device->has_times ? "seconds" : "events"));
    write_histogram(report, &device->log.lifetimes, "lifetimes",
                    device->has_times ? "lifetime from" : "lifetime in events from",
                    device->has_times ? CELL_SECONDS : CELL_COUNT);
    write_peak_sites(report, &device->peak_sites);

    if (with_map) {
        begin_segment_map(report);
        add_to_segment_map(report, &digest->heap, device->device, digest->file.path);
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
    {.key = "rank"},           {.key = "step"},
};

static void write_summary_row(struct report *report, const struct job_file *file,
                              const struct device_digest *device)
{
    const uint64_t *end = device->end.of, *peak = device->peak.of;
    report_row(report, (struct cell[]){
                           TEXT_CELL(file_name(file->path)),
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
                           device->has_layout ? BYTES_CELL(device->at_end.largest_free) : NO_CELL,
                           COUNT_CELL(device->log.allocation_count),
                           COUNT_CELL(device->log.free_count),
                           COUNT_CELL(device->log.oom_count),
                           number_cell(file->rank),
                           number_cell(file->step)});
}

static void write_csv(struct report *report, const struct digests *digests, bool with_map)
{
    if (with_map)
        begin_segment_map(report);
    else
        report_table(report, (struct table){NULL, true, COLUMNS_OF(SUMMARY_COLUMNS)});

    for (size_t i = 0; i < digests->list.count; i++) {
        const struct digest *digest = &digests->list.items[i];
        for (size_t j = 0; j < digest->devices.count; j++) {
            if (with_map)
                add_to_segment_map(report, &digest->heap, digest->devices.items[j].device,
                                   digest->file.path);
            else
                write_summary_row(report, &digest->file, &digest->devices.items[j]);
        }
    }
    report_end_table(report);
}

static void write_settings(struct report *report, const struct digest *digest)
{
    static const struct column COLUMNS[] = {{NULL, "allocator setting", true},
                                            {NULL, "value", true}};

    report_object(report, "settings");
    report_table(report, (struct table){COLUMNS_OF(COLUMNS)});
    for (size_t i = 0; i < digest->settings.count; i++) {
        const struct named_setting *setting = &digest->settings.items[i];
        struct cell value = {setting->is_text ? CELL_TEXT : CELL_LITERAL, .text = setting->value};
        report_field(report, setting->name.data, value);
        report_row(report, (struct cell[]){TEXT_CELL(setting->name.data), value});
    }
    report_end_table(report);
    report_close(report);
}

static void write_file(struct report *report, const struct digest *digest, bool with_map)
{
    static const char *const PRODUCERS[] = {"allocator", "profiler", "tracemalloc"};
    report_object(report, NULL);
    report_field(report, "file", TEXT_CELL(file_name(digest->file.path)));
    report_field(report, "producer", TEXT_CELL(PRODUCERS[digest->producer]));
    report_field(report, "rank", number_cell(digest->file.rank));
    report_field(report, "step", number_cell(digest->file.step));
    if (!digest->devices.count)
        report_say(report, "This snapshot has no segments and no events: no memory was reserved.");

    report_array(report, "devices");
    for (size_t i = 0; i < digest->devices.count; i++)
        write_device(report, digest, &digest->devices.items[i], with_map);
    report_close(report);
    write_settings(report, digest);
    report_close(report);
}

/** People who ask about many files get a row for each, unless they ask for the maps. */
static void write_files(struct report *report, const struct survey *survey, bool with_map)
{
    bool is_of_one = survey_is_of_one(survey);
    if (!is_of_one && !with_map && report_is_for_people(report))
        return;

    report_array(report, "files");
    for (size_t i = 0; i < survey->digests.list.count; i++) {
        const struct digest *digest = &survey->digests.list.items[i];
        if (!is_of_one)
            report_heading(report, "%s", code_of(slice_of(file_name(digest->file.path))).text);
        write_file(report, digest, with_map);
    }
    report_close(report);
}

static struct error *write_job(struct report *report, const struct survey *survey)
{
    VEC(struct member) members = {0};
    struct spread spread;
    struct error *err = find_spread(&survey->digests, &spread);
    for (size_t i = 0; i < survey->digests.list.count; i++) {
        const struct digest *digest = &survey->digests.list.items[i];
        for (size_t j = 0; j < MAX(digest->devices.count, (size_t)1) && !err; j++)
            err = VEC_PUSH(
                &members,
                (struct member){digest, digest->devices.count ? &digest->devices.items[j] : NULL});
    }

    if (!err) {
        report_members(report, survey, members.items, members.count);
        report_spread(report, survey, &spread);
        report_unread(report, survey, SIZE_MAX);
    }
    VEC_DEINIT(&members);
    spread_deinit(&spread);
    return err;
}

struct digest_options digest_options_for_stats(const struct question *question)
{
    return (struct digest_options){
        .parts = DIGEST_PEAKS | DIGEST_CATEGORIES | (question->map ? DIGEST_HEAP : 0U),
        .stacks = question->stacks,
        .site_count = SAVED_SITES,
    };
}

struct error *answer_stats(const struct inquiry *inquiry, const struct question *question)
{
    const struct survey *survey = inquiry->survey;
    struct report report;
    begin_report(&report, inquiry);
    if (report.format == REPORT_CSV) {
        write_csv(&report, &survey->digests, question->map);
        return end_report(&report, inquiry, NULL);
    }

    write_files(&report, survey, question->map);
    return end_report(&report, inquiry,
                      survey_is_of_one(survey) ? NULL : write_job(&report, survey));
}
