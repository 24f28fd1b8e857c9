/* timeline: memory over time, as a picture or as buckets. */
#include "analysis/timeline.h"
#include "base/utf8.h"
#include "cli/terminal.h"
#include "commands/commands.h"
#include "write/chart/chart.h"
#include "write/flame/graph.h"

#include <inttypes.h>

enum {
    DEFAULT_BUCKETS = 200,
    FEWEST_COLUMNS = 10,
    LISTED_OOMS = 5,
};

struct timeline_result {
    struct event_range range;
    struct timeline timeline;
    char summary[500];
    char filter[600];
};

static void summarise(struct timeline_result *result)
{
    const struct event_range *range = &result->range;
    const struct timeline *timeline = &result->timeline;
    char events[64] = "";
    if (range->from > 0 || range->to + 1 < range->device->replay.event_count)
        snprintf(events, sizeof(events), " in events %d to %d", (int)MAX(range->from, 0),
                 (int)MAX(range->to, 0));

    char earlier[100] = "";
    if (timeline->peak_before_log)
        snprintf(earlier, sizeof(earlier), " The job's peak of %s was before the log.",
                 size_format(timeline->peak_before_log).text);

    snprintf(result->summary, sizeof(result->summary),
             "%s%s: %s allocated, at %s. At most %s reserved.%s",
             earlier[0] ? "The log's highest point" : "Peak", events,
             size_format(peak_of(timeline)->peak_allocated).text,
             describe_event(&range->device->replay, timeline->peak_event).text,
             size_format(timeline->peak_reserved).text, earlier);
}

static struct error *describe_filter(const struct query *query, struct timeline_result *result)
{
    CLEANUP(buffer_deinit) struct buffer options = {0};
    patterns_describe(&query->stacks.focus, "--focus", &options);
    patterns_describe(&query->stacks.ignore, "--ignore", &options);
    if (query->selection.has_stream)
        buffer_format(&options, " --stream %" PRIu64, query->selection.stream);

    struct slice text;
    TRY(buffer_finish(&options, &text));
    uint64_t shown = peak_of(&result->timeline)->peak_allocated;
    uint64_t all = result->timeline.unfiltered_peak;
    if (text.length && shown)
        snprintf(result->filter, sizeof(result->filter),
                 "Filtered by%.300s: this peak of %s is %s of the unfiltered peak of %s. Reserved "
                 "memory is not filtered.",
                 text.data, size_format(shown).text, percent_format(share_of(shown, all), 1).text,
                 size_format(all).text);
    else if (text.length)
        snprintf(result->filter, sizeof(result->filter), "Filtered by%.300s: no block passes.",
                 text.data);
    return NULL;
}

enum {
    FIXED_COLUMNS = 13
};

static void write_bucket(struct report *report, const struct timeline *timeline, size_t index)
{
    const struct bucket *bucket = &timeline->buckets.items[index];
    bool has_events = bucket->first_event <= bucket->last_event;
    bool has_seconds = timeline->is_in_seconds;

    struct cell cells[FIXED_COLUMNS + MAX_SERIES] = {
        has_seconds ? INSTANT_CELL(timeline_position(timeline, index)) : NO_CELL,
        has_seconds ? INSTANT_CELL(timeline_position(timeline, index + 1)) : NO_CELL,
        has_events ? INDEX_CELL(bucket->first_event) : NO_CELL,
        has_events ? INDEX_CELL(bucket->last_event) : NO_CELL,
        BYTES_CELL(bucket->peak_allocated),
        BYTES_CELL(bucket->peak_reserved),
        BYTES_CELL(bucket->allocated),
        BYTES_CELL(bucket->reserved),
        COUNT_CELL(bucket->allocation_count),
        BYTES_CELL(bucket->allocated_bytes),
        COUNT_CELL(bucket->free_count),
        BYTES_CELL(bucket->freed_bytes),
        COUNT_CELL(bucket->mark_count),
    };
    for (size_t series = 0; series < timeline->series_count; series++)
        cells[FIXED_COLUMNS + series] = BYTES_CELL(bucket->series[series]);

    report_open_row(report, cells);
    report_array(report, "series");
    for (size_t series = 0; series < timeline->series_count; series++)
        report_field(report, NULL, cells[FIXED_COLUMNS + series]);
    report_close(report);
    report_close(report);
}

/** CSV has a column for each series, where JSON has an array. */
static void write_buckets(struct report *report, const struct timeline_result *result)
{
    struct column columns[FIXED_COLUMNS + MAX_SERIES] = {
        {.key = "start_time"},     {.key = "end_time"},
        {.key = "first_event"},    {.key = "last_event"},
        {.key = "peak_allocated"}, {.key = "peak_reserved"},
        {.key = "allocated"},      {.key = "reserved"},
        {.key = "allocations"},    {.key = "allocated_bytes"},
        {.key = "frees"},          {.key = "freed_bytes"},
        {.key = "ooms"},
    };
    const struct timeline *timeline = &result->timeline;

    report_field(report, "device", INDEX_CELL(result->range.device->replay.device));
    report_field(report, "peak_event", INDEX_CELL(timeline->peak_event));
    report_array(report, "series");
    for (size_t series = 0; series < timeline->series_count; series++) {
        report_field(report, NULL, FRAME_CELL(timeline->series[series]));
        columns[FIXED_COLUMNS + series].key =
            report->format == REPORT_CSV ? timeline->series[series].data : NULL;
    }
    report_close(report);

    report_table(report, (struct table){"buckets", true, COLUMNS_OF(columns)});
    for (size_t i = 0; i < timeline->buckets.count; i++)
        write_bucket(report, timeline, i);
    report_end_table(report);
}

/** It is no table of the report's, as a symbol may have a colour. */
static void write_legend(struct report *report, const struct timeline *timeline, enum dimension by,
                         bool use_color)
{
    enum {
        FIGURE_CELLS = sizeof("#  1023.9 MiB 100.0%  ") - 1
    };

    const struct bucket *peak = peak_of(timeline);
    struct legend legend = legend_of(timeline);
    if (legend.count)
        report_say(report, "At the %s, by %s:", name_timeline_peak(timeline), dimension_name(by));
    for (size_t i = 0; i < legend.count; i++) {
        uint64_t bytes = peak->series[legend.series[i]];
        struct chart_text name = describe_series(timeline, legend.series[i]);
        output_format(report->out, "%s  %10s %6s  ",
                      series_symbol(timeline, legend.series[i], use_color).text,
                      size_format(bytes).text,
                      percent_format(share_of(bytes, peak->peak_allocated), 1).text);
        output_add(report->out, utf8_fit(slice_of(name.text),
                                         report->width - MIN(report->width, (size_t)FIGURE_CELLS)));
        output_text(report->out, "\n");
    }
}

static void write_text(struct report *report, const struct options *options,
                       const struct timeline_result *result)
{
    const struct timeline *timeline = &result->timeline;
    bool use_color = terminal_takes_color(report->out->file);
    if (options->style.title)
        report_heading(report, "%s", options->style.title);
    report_say(report, "%s This is %s.", result->summary,
               device_name(result->range.device->replay.device).text);
    if (result->filter[0])
        report_say(report, "%s", result->filter);

    output_text(report->out, "\n");
    write_chart_text(report->out, timeline, use_color);
    report_say(report, "· reserved   ^ %s%s", label_timeline_peak(timeline),
               timeline->oom_count ? "   X OOM" : "");
    size_t first = timeline->ooms.count - MIN(timeline->ooms.count, (size_t)LISTED_OOMS);
    for (size_t i = first; i < timeline->ooms.count; i++)
        report_item(report, i == first,
                    TEXT_CELL(describe_oom(timeline, &timeline->ooms.items[i]).text));

    write_legend(report, timeline, options->query.by, use_color);
}

static void write_picture(const struct command_context *context,
                          const struct timeline_result *result, double width)
{
    const struct options *options = context->options;
    char source[ERROR_MESSAGE_SIZE], title[64];
    snprintf(source, sizeof(source), "%s, %s", context->file,
             device_name(result->range.device->replay.device).text);
    snprintf(title, sizeof(title), "Memory over time, by %s", dimension_name(options->query.by));
    write_chart_svg(context->out,
                    &(struct chart){&result->timeline,
                                    options->style.title ? options->style.title : title, source,
                                    result->summary, result->filter, &context->warnings,
                                    .width = width});
}

/** In pixels or in columns. Whoever did not ask for text meant pixels. */
static double width_of(const struct command_context *context)
{
    const struct options *options = context->options;
    double given = options->is_format_guessed ? 0 : options->style.width;
    if (options->format == FORMAT_SVG)
        return given > 0 ? MAX(given, 2.0 * CHART_MARGIN_PIXELS) : DEFAULT_WIDTH;
    return given > 0 ? given : (double)terminal_columns(context->out->file, USUAL_PICTURE_COLUMNS);
}

static size_t bucket_count_of(const struct options *options, double width)
{
    if (options->format == FORMAT_TEXT)
        return (size_t)MAX(width - CHART_MARGIN_COLUMNS, FEWEST_COLUMNS);
    if (options->bucket_count)
        return (size_t)options->bucket_count;
    return options->format == FORMAT_SVG ? (size_t)(width - CHART_MARGIN_PIXELS) : DEFAULT_BUCKETS;
}

static void timeline_result_deinit(struct timeline_result *result)
{
    timeline_deinit(&result->timeline);
}

struct error *run_timeline(struct command_context *context)
{
    const struct options *options = context->options;
    double width = width_of(context);
    CLEANUP(timeline_result_deinit) struct timeline_result result = {0};
    TRY(analyse_only_file(context, READ_HISTORY));
    TRY(analysis_choose_range(&context->analysis, &result.range));
    TRY(make_timeline(&context->analysis,
                      &(struct timeline_options){result.range, bucket_count_of(options, width),
                                                 options->by_event},
                      &result.timeline));
    summarise(&result);
    TRY(describe_filter(&options->query, &result));
    if (options->format == FORMAT_SVG) {
        write_picture(context, &result, width);
        return NULL;
    }

    CLEANUP(report_deinit) struct report report = begin_report(context);
    report.width = (size_t)width;
    if (options->format == FORMAT_TEXT)
        write_text(&report, options, &result);
    else
        write_buckets(&report, &result);
    return end_report(context, &report);
}
