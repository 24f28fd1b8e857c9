#include "base/utf8.h"
#include "write/chart/chart.h"
#include "write/short_label.h"

enum {
    ROWS = 16,
    LABEL_EVERY = 4,
    LABEL_CELLS = CHART_MARGIN_COLUMNS - 2
};

/** The height of `bytes` in eighths of a row, rounded up so that nothing vanishes. */
static uint64_t eighths_of(uint64_t bytes, uint64_t top)
{
    double height = top ? (double)bytes / (double)top * ROWS * 8 : 0;
    return (uint64_t)height + ((double)(uint64_t)height < height);
}

static bool is_in_row(uint64_t bytes, uint64_t top, uint64_t row)
{
    return (eighths_of(bytes, top) + 7) / 8 == row + 1;
}

struct series_symbol series_symbol(const struct timeline *timeline, size_t series, bool use_color)
{
    /* By the colour's number. Each symbol differs from the others without any colour. */
    static const char *const SYMBOLS[MAX_SERIES + 1] = {"█", "▒", "#", "▓", "+", "%", "=",
                                                        "o", "&", "x", "~", ":", "░"};
    static const int COLORS[MAX_SERIES + 1] = {32,  214, 36, 218, 166, 117, 98,
                                               185, 162, 71, 137, 244, 247};

    size_t color = series_color(timeline, series);
    struct series_symbol symbol;
    if (use_color)
        snprintf(symbol.text, sizeof(symbol.text), "\033[38;5;%dm%s\033[0m", COLORS[color],
                 SYMBOLS[color]);
    else
        snprintf(symbol.text, sizeof(symbol.text), "%s", SYMBOLS[color]);
    return symbol;
}

/** The series that has the most of the bytes from `low` to `high`. */
static size_t series_between(const struct bucket *bucket, double low, double high)
{
    size_t best = 0;
    double start = 0, most = 0;
    for (size_t series = 0; series < MAX_SERIES; series++) {
        double end = start + (double)bucket->series[series];
        if (MIN(end, high) - MAX(start, low) > most) {
            best = series;
            most = MIN(end, high) - MAX(start, low);
        }
        start = end;
    }
    return best;
}

/** A cell that is less than half full is a low block. An empty one gives empty text. */
static struct series_symbol glyph_of(const struct timeline *timeline, const struct bucket *bucket,
                                     uint64_t row, bool use_color)
{
    static const struct series_symbol LOW_BLOCKS[] = {{"▁"}, {"▂"}, {"▃"}};

    uint64_t top = chart_top(timeline), allocated = eighths_of(bucket->peak_allocated, top);
    double row_bytes = (double)top / ROWS;
    if (allocated > 8 * row + COUNT_OF(LOW_BLOCKS))
        return series_symbol(
            timeline,
            series_between(bucket, row_bytes * (double)row, row_bytes * (double)(row + 1)),
            use_color);
    if (allocated > 8 * row)
        return LOW_BLOCKS[allocated - 8 * row - 1];
    if (is_in_row(bucket->peak_reserved, top, row))
        return (struct series_symbol){"·"};
    bool is_limit_here = has_limit_line(timeline) && is_in_row(timeline->limit.bytes, top, row);
    return is_limit_here ? (struct series_symbol){"╌"} : (struct series_symbol){""};
}

/** Writes `glyph` after the spaces that wait, or else adds to them, so that no line ends in any. */
static void put(struct output *out, const char *glyph, size_t *spaces)
{
    if (glyph[0]) {
        output_repeat(out, " ", *spaces);
        output_text(out, glyph);
    }
    *spaces = glyph[0] ? 0 : *spaces + 1;
}

static void write_plot(struct output *out, const struct timeline *timeline, bool use_color)
{
    uint64_t top = chart_top(timeline);
    for (uint64_t row = ROWS; row-- > 0;) {
        bool has_label = (row + 1) % LABEL_EVERY == 0;
        uint64_t level = row + 1 == ROWS ? top : top / ROWS * (row + 1);
        output_format(out, "%*s %s", LABEL_CELLS, has_label ? size_format(level).text : "",
                      has_label ? "┤" : "│");

        size_t spaces = 0;
        for (size_t i = 0; i < timeline->buckets.count; i++)
            put(out, glyph_of(timeline, &timeline->buckets.items[i], row, use_color).text, &spaces);
        output_text(out, "\n");
    }
}

static void write_axis(struct output *out, const struct timeline *timeline)
{
    output_format(out, "%*s └", LABEL_CELLS, "0");
    for (size_t i = 0; i < timeline->buckets.count; i++)
        output_text(out, timeline->buckets.items[i].mark_count ? "X"
                         : i == timeline->peak_bucket          ? "^"
                                                               : "─");

    struct number_text start = axis_format(timeline, timeline->start);
    struct number_text end = axis_format(timeline, timeline->end - !timeline->is_in_seconds);
    size_t used = strlen(start.text) + 1;
    output_format(out, "\n%*s  %s %*s\n", LABEL_CELLS, timeline->is_in_seconds ? "" : "event",
                  start.text, (int)(timeline->buckets.count - MIN(timeline->buckets.count, used)),
                  end.text);
}

static bool has_band(const struct timeline *timeline, size_t bucket, size_t band)
{
    return timeline->buckets.items[bucket].bands & BIT(band);
}

/** The name is above the bar, where that begins, unless it would then pass the right edge. */
static void write_band(struct output *out, const struct timeline *timeline, size_t band)
{
    size_t count = timeline->buckets.count, spaces = CHART_MARGIN_COLUMNS;
    struct short_label name = short_label_of(timeline->bands[band]);
    struct slice fitted = utf8_fit(slice_of(name.text), spaces + count);
    output_repeat(out, " ",
                  MIN(spaces + band_start(timeline, band), spaces + count - utf8_width(fitted)));
    output_begin_line(out, fitted);
    output_text(out, "\n");

    for (size_t i = 0; i < count; i++)
        put(out, has_band(timeline, i, band) ? "━" : "", &spaces);
    output_text(out, "\n");
}

void write_chart_text(struct output *out, const struct timeline *timeline, bool use_color)
{
    if (timeline->limit.bytes)
        output_format(out, "%*s%s%s\n", CHART_MARGIN_COLUMNS, "",
                      has_limit_line(timeline) ? "╌ " : "", describe_limit(timeline).text);
    write_plot(out, timeline, use_color);
    write_axis(out, timeline);
    for (size_t band = 0; band < timeline->band_count; band++)
        write_band(out, timeline, band);
}
