#include "write/timeline/chart.h"

enum {
    ROWS = 12,
    LABEL_EVERY = 4,
    LABEL_CELLS = CHART_MARGIN_COLUMNS - 2
};

/** The height of `bytes` in eighths of a row, rounded up so that nothing vanishes. */
static uint64_t eighths_of(uint64_t bytes, uint64_t top)
{
    double height = top ? (double)bytes / (double)top * ROWS * 8 : 0;
    return (uint64_t)height + ((double)(uint64_t)height < height);
}

static const char *glyph_of(const struct bucket *bucket, uint64_t top, uint64_t row)
{
    static const char *const BLOCKS[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};

    uint64_t allocated = eighths_of(bucket->peak_allocated, top);
    if (allocated > 8 * row)
        return BLOCKS[MIN(allocated - 8 * row, (uint64_t)8) - 1];
    return (eighths_of(bucket->peak_reserved, top) + 7) / 8 == row + 1 ? "·" : NULL;
}

/** Writes `glyph` after the spaces that wait, or else adds to them, so that no line ends in any. */
static void put(struct output *out, const char *glyph, size_t *spaces)
{
    if (glyph) {
        output_repeat(out, " ", *spaces);
        output_text(out, glyph);
    }
    *spaces = glyph ? 0 : *spaces + 1;
}

static void write_plot(struct output *out, const struct timeline *timeline)
{
    uint64_t top = MAX(timeline->peak_reserved, peak_of(timeline)->peak_allocated);
    for (uint64_t row = ROWS; row-- > 0;) {
        bool has_label = (row + 1) % LABEL_EVERY == 0;
        uint64_t level = row + 1 == ROWS ? top : top / ROWS * (row + 1);
        output_format(out, "%*s %s", LABEL_CELLS, has_label ? size_format(level).text : "",
                      has_label ? "┤" : "│");

        size_t spaces = 0;
        for (size_t i = 0; i < timeline->buckets.count; i++)
            put(out, glyph_of(&timeline->buckets.items[i], top, row), &spaces);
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

static void write_band(struct output *out, const struct timeline *timeline, size_t band)
{
    size_t spaces = CHART_MARGIN_COLUMNS - 1;
    output_format(out, "%c", (char)('a' + band));
    for (size_t i = 0; i < timeline->buckets.count; i++)
        put(out, timeline->buckets.items[i].bands & BIT(band) ? "━" : NULL, &spaces);
    output_text(out, "\n");
}

void write_chart_text(struct output *out, const struct timeline *timeline)
{
    write_plot(out, timeline);
    write_axis(out, timeline);
    for (size_t band = 0; band < timeline->band_count; band++)
        write_band(out, timeline, band);
}
