/* timeline: memory over time, as a picture or as buckets. */
#include "analysis/timeline.h"
#include "base/utf8.h"
#include "report/reports.h"
#include "report/workspace.h"
#include "write/chart/chart.h"
#include "write/flame/graph.h"

#include <inttypes.h>

enum {
    DEFAULT_BUCKETS = 200,
    FEWEST_COLUMNS = 10,
    LISTED_OOMS = 5,
};

struct thinned {
    struct stretch stretch;
    struct timeline timeline;
    char summary[400];
    char filter[600];
};

static void summarise(struct thinned *thinned)
{
    const struct stretch *stretch = &thinned->stretch;
    const struct timeline *timeline = &thinned->timeline;
    char range[64] = "";
    if (stretch->from > 0 || stretch->to + 1 < stretch->replay->event_count)
        snprintf(range, sizeof(range), " in events %d to %d", (int)MAX(stretch->from, 0),
                 (int)MAX(stretch->to, 0));

    snprintf(thinned->summary, sizeof(thinned->summary),
             "Peak%s: %s allocated, at %s. At most %s reserved.", range,
             size_format(peak_of(timeline)->peak_allocated).text,
             describe_event(stretch->replay, timeline->peak_event).text,
             size_format(timeline->peak_reserved).text);
}

static struct error *describe_filter(const struct question *question, struct thinned *thinned)
{
    struct buffer options = {0};
    patterns_describe(&question->stacks->focus, "--focus", &options);
    patterns_describe(&question->stacks->ignore, "--ignore", &options);
    if (question->selection.has_stream)
        buffer_format(&options, " --stream %" PRIu64, question->selection.stream);

    struct slice text;
    struct error *err = buffer_finish(&options, &text);
    uint64_t shown = peak_of(&thinned->timeline)->peak_allocated;
    uint64_t all = thinned->timeline.unfiltered_peak;
    if (!err && text.length && shown)
        snprintf(thinned->filter, sizeof(thinned->filter),
                 "Filtered by%.300s: this peak of %s is %s of the unfiltered peak of %s. Reserved "
                 "memory is not filtered.",
                 text.data, size_format(shown).text, percent_format(share_of(shown, all), 1).text,
                 size_format(all).text);
    else if (!err && text.length)
        snprintf(thinned->filter, sizeof(thinned->filter), "Filtered by%.300s: no block passes.",
                 text.data);
    buffer_deinit(&options);
    return err;
}

static struct error *thin(struct workspace *workspace, size_t default_buckets, struct thinned *ret)
{
    const struct question *question = workspace->question;
    TRY(choose_stretch(workspace, &ret->stretch));
    TRY(note_inferred_categories(workspace->study, workspace->inquiry->warnings));

    struct timeline_options options = {ret->stretch.from, ret->stretch.to,
                                       question->bucket_count ? (size_t)question->bucket_count
                                                              : default_buckets,
                                       question->by_event, &question->selection};
    TRY(make_timeline(ret->stretch.replay, &workspace->attribution, &options, &ret->timeline));
    summarise(ret);
    return describe_filter(question, ret);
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
static void write_buckets(struct report *report, const struct thinned *thinned)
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
    const struct timeline *timeline = &thinned->timeline;

    report_field(report, "device", INDEX_CELL(thinned->stretch.replay->device));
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
        report_say(report, "At the peak, by %s:", dimension_name(by));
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

static void write_text(struct report *report, const struct workspace *workspace,
                       const struct thinned *thinned)
{
    const struct timeline *timeline = &thinned->timeline;
    if (workspace->question->title)
        report_heading(report, "%s", workspace->question->title);
    report_say(report, "%s This is %s.", thinned->summary,
               device_name(thinned->stretch.replay->device).text);
    if (thinned->filter[0])
        report_say(report, "%s", thinned->filter);

    output_text(report->out, "\n");
    write_chart_text(report->out, timeline, workspace->inquiry->use_color);
    report_say(report, "· reserved   ^ peak%s", timeline->oom_count ? "   X OOM" : "");
    size_t first = timeline->ooms.count - MIN(timeline->ooms.count, (size_t)LISTED_OOMS);
    for (size_t i = first; i < timeline->ooms.count; i++)
        report_item(report, i == first,
                    TEXT_CELL(describe_oom(timeline, &timeline->ooms.items[i]).text));

    write_legend(report, timeline, workspace->question->by, workspace->inquiry->use_color);
}

static struct error *write_timeline(struct workspace *workspace)
{
    const struct inquiry *inquiry = workspace->inquiry;
    bool is_text = inquiry->format == REPORT_TEXT;
    size_t plot_columns =
        MAX(inquiry->columns, (size_t)CHART_MARGIN_COLUMNS + FEWEST_COLUMNS) - CHART_MARGIN_COLUMNS;

    struct thinned thinned = {0};
    struct error *err = thin(workspace, is_text ? plot_columns : DEFAULT_BUCKETS, &thinned);
    if (!err) {
        struct report report;
        begin_report(&report, inquiry);
        if (is_text)
            write_text(&report, workspace, &thinned);
        else
            write_buckets(&report, &thinned);
        err = end_report(&report, inquiry, NULL);
    }
    timeline_deinit(&thinned.timeline);
    return err;
}

static struct error *write_picture(struct workspace *workspace)
{
    const struct question *question = workspace->question;
    double width =
        question->width > 0 ? MAX(question->width, 2.0 * CHART_MARGIN_PIXELS) : DEFAULT_WIDTH;

    struct thinned thinned = {0};
    struct error *err = thin(workspace, (size_t)(width - CHART_MARGIN_PIXELS), &thinned);
    if (!err) {
        char source[ERROR_MESSAGE_SIZE], title[64];
        snprintf(source, sizeof(source), "%s, %s", workspace->inquiry->file,
                 device_name(thinned.stretch.replay->device).text);
        snprintf(title, sizeof(title), "Memory over time, by %s", dimension_name(question->by));
        write_chart_svg(workspace->inquiry->out,
                        &(struct chart){&thinned.timeline,
                                        question->title ? question->title : title, source,
                                        thinned.summary, thinned.filter,
                                        workspace->inquiry->warnings, .width = width});
    }
    timeline_deinit(&thinned.timeline);
    return err;
}

struct error *answer_timeline(const struct inquiry *inquiry, const struct question *question)
{
    return with_workspace(inquiry, question, question->by == BY_CATEGORY, write_timeline);
}

struct error *draw_timeline(const struct inquiry *inquiry, const struct question *question)
{
    return with_workspace(inquiry, question, question->by == BY_CATEGORY, write_picture);
}
