/* The chart with its axis and marks, and two lines about the moment at the cursor. */
#include "base/utf8.h"
#include "commands/browse/draw.h"
#include "replay/lifetime_peaks.h"
#include "write/short_label.h"

enum {
    SCALE_CELLS = 10, /* "1023.9 MiB" */
    MARGIN_CELLS = SCALE_CELLS + 1,
    EIGHTHS = 8,
    FEWEST_COLUMNS_PER_STEP = 3, /* With fewer, their marks would be the whole axis. */
};

static void put(int row, int column, enum style style, const char *text)
{
    struct pen pen = {row, MARGIN_CELLS + column, screen_columns()};
    pen_text(&pen, style, text);
}

/** Rounded up, so that nothing vanishes. */
static int eighths_of(uint64_t bytes, uint64_t top, int rows)
{
    double height = share_of(bytes, top) * rows * EIGHTHS;
    return (int)height + ((int)height < height);
}

static void draw_column(struct area chart, int column, struct usage usage, uint64_t top,
                        bool has_cursor)
{
    static const char *const BLOCKS[EIGHTHS] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    int allocated = eighths_of(usage.allocated, top, chart.rows);
    int reserved_level = (eighths_of(usage.reserved, top, chart.rows) + EIGHTHS - 1) / EIGHTHS - 1;

    for (int level = 0; level < chart.rows; level++) {
        int row = chart.top + chart.rows - 1 - level;
        int filled = MIN(allocated - level * EIGHTHS, EIGHTHS);
        if (has_cursor && (filled <= 0 || !screen_has_color()))
            put(row, column, STYLE_CURSOR, "│");
        else if (filled > 0)
            put(row, column, has_cursor ? STYLE_CURSOR : STYLE_CHART, BLOCKS[filled - 1]);
        else if (level == reserved_level)
            put(row, column, STYLE_MUTED, "·");
    }
}

/** The margin also serves as the legend. */
static void draw_scale(struct area chart, uint64_t top)
{
    for (int i = 0; i < chart.rows; i++) {
        struct pen pen = pen_for_row(chart.top + i);
        if (i == 0)
            pen_format(&pen, STYLE_PLAIN, "%*s", SCALE_CELLS, size_format(top).text);
        else if (i == chart.rows - 1)
            pen_format(&pen, STYLE_CHART, "%*s", SCALE_CELLS, "allocated");
        else if (i == chart.rows - 2)
            pen_text(&pen, STYLE_MUTED, "· reserved");
        pen_fill(&pen, STYLE_PLAIN, SCALE_CELLS);
        pen_text(&pen, STYLE_MUTED, i ? "│" : "┐");
    }
}

static struct error *draw_chart(const struct time_axis *axis, struct area chart)
{
    AUTO_FREE struct usage *usages = NULL;
    TRY(ALLOCATE(&usages, (size_t)axis->columns));
    uint64_t top = 0;
    for (int column = 0; column < axis->columns; column++) {
        usages[column] = usage_curve_highest(&axis->curve, time_axis_events(axis, column)).usage;
        top = MAX(top, MAX(usages[column].allocated, usages[column].reserved));
    }

    draw_scale(chart, top);
    for (int column = 0; column < axis->columns; column++)
        draw_column(chart, column, usages[column], top,
                    column == time_axis_column(axis, axis->cursor));
    return NULL;
}

/** The row below the axis. A label that would touch an earlier one is left out. */
struct labels {
    const struct time_axis *axis;
    int row;
    bool *is_taken; /* By column. */
};

static void put_label(const struct labels *labels, int column, enum style style, const char *text)
{
    int cells = (int)strlen(text), columns = labels->axis->columns;
    column = MAX(MIN(column, columns - cells), 0);
    for (int i = MAX(column - 1, 0); i <= column + cells && i < columns; i++) {
        if (labels->is_taken[i])
            return;
    }
    for (int i = column; i < column + cells && i < columns; i++)
        labels->is_taken[i] = true;
    put(labels->row, column, style, text);
}

static void put_mark(const struct time_axis *axis, int row, int32_t event, enum style style,
                     const char *mark)
{
    if (time_axis_shows(axis, event))
        put(row, time_axis_column(axis, event), style, mark);
}

/** The steps that begin among the shown events: every one, or every so many. */
struct shown_steps {
    size_t first, end, stride;
};

static struct shown_steps find_shown_steps(const struct time_axis *axis,
                                           const struct span_list *steps)
{
    size_t first = span_from(steps, axis->shown.first), end = first;
    while (end < steps->list.count && steps->list.items[end].first <= axis->shown.last)
        end++;

    size_t stride = 1, most = (size_t)MAX(axis->columns / FEWEST_COLUMNS_PER_STEP, 1);
    while ((end - first) / stride > most)
        stride *= 10;
    return (struct shown_steps){(first + stride - 1) / stride * stride, end, stride};
}

static void draw_lifetime(const struct time_axis *axis, int row,
                          const struct allocation *allocation)
{
    for (int column = 0; column < axis->columns; column++) {
        struct span events = time_axis_events(axis, column);
        if (allocation->born <= events.last && allocation->released > events.first)
            put(row, column, STYLE_CURSOR, "━");
    }
}

static void draw_axis(const struct browser *browser, int row)
{
    const struct time_axis *axis = browser->axis;
    struct pen pen = pen_for_row(row);
    pen_format(&pen, STYLE_MUTED, "%*s└", SCALE_CELLS, time_axis_is_zoomed(axis) ? "zoomed" : "0");
    while (pen_room(&pen))
        pen_text(&pen, STYLE_MUTED, "─");

    const struct allocation_row *selected = browser_allocation(browser);
    if (selected && (browser->page || !browser->is_on_timeline))
        draw_lifetime(axis, row, selected->allocation);

    const struct span_list *steps = &browser->device->spans->step_spans;
    struct shown_steps shown = find_shown_steps(axis, steps);
    for (size_t step = shown.first; step < shown.end; step += shown.stride)
        put_mark(axis, row, steps->list.items[step].first, STYLE_MUTED, "┬");

    put_mark(axis, row, browser->device->replay.peak_event[ALLOCATED], STYLE_STRONG, "^");
    for (size_t i = 0; i < axis->curve.ooms.count; i++)
        put_mark(axis, row, axis->curve.ooms.items[i], STYLE_ALERT, "X");
    put_mark(axis, row, axis->cursor, STYLE_CURSOR, "▲");
}

static void label_event(const struct labels *labels, int32_t event, enum style style,
                        const char *text)
{
    if (time_axis_shows(labels->axis, event))
        put_label(labels, time_axis_column(labels->axis, event), style, text);
}

static void label_ends(const struct labels *labels)
{
    const struct time_axis *axis = labels->axis;
    char text[32];
    snprintf(text, sizeof(text), "%d", (int)MIN(axis->shown.last, axis->end - 1));
    put_label(labels, axis->columns, STYLE_MUTED, text);

    struct pen pen = {labels->row, 0, MARGIN_CELLS};
    int first = MAX(axis->shown.first, 0);
    snprintf(text, sizeof(text), "%s%d", first < 10000 ? "event " : "", first);
    pen_format(&pen, STYLE_MUTED, "%*s", SCALE_CELLS, text);
}

static struct error *draw_labels(const struct browser *browser, int row)
{
    const struct time_axis *axis = browser->axis;
    AUTO_FREE bool *is_taken = NULL;
    TRY(ALLOCATE(&is_taken, (size_t)axis->columns));
    struct labels labels = {axis, row, is_taken};

    for (size_t i = axis->curve.ooms.count; i-- > 0;)
        label_event(&labels, axis->curve.ooms.items[i], STYLE_ALERT, "OOM");
    const struct replay *replay = &browser->device->replay;
    label_event(&labels, replay->peak_event[ALLOCATED], STYLE_STRONG,
                peak_before_log(replay) ? "highest" : "peak");
    label_ends(&labels);

    const struct span_list *steps = &browser->device->spans->step_spans;
    struct shown_steps shown = find_shown_steps(axis, steps);
    for (size_t step = shown.first; step < shown.end; step += shown.stride) {
        char text[32];
        snprintf(text, sizeof(text), "step %zu", step);
        label_event(&labels, steps->list.items[step].first, STYLE_MUTED, text);
    }
    return NULL;
}

static void draw_moment(const struct browser *browser, int row)
{
    const struct replay *replay = &browser->device->replay;
    int32_t event = browser->axis->cursor;
    uint32_t step = span_at(&browser->device->spans->step_spans, event);
    struct moment_text moment = describe_event(replay, event);
    capitalise(moment.text);

    struct pen pen = pen_for_row(row);
    enum style style = browser->is_on_timeline && !browser->page ? STYLE_SELECTED : STYLE_STRONG;
    pen_text(&pen, style, replay->event_count ? moment.text : "The end (there is no log)");
    if (step != NO_INDEX)
        pen_format(&pen, style, ", step %u", (unsigned)step);
    if (replay->event_count && event == replay->peak_event[ALLOCATED])
        pen_format(&pen, style, ", the %s", name_highest_point(peak_before_log(replay)));
    pen_format(&pen, STYLE_PLAIN, "  %s allocated, %s reserved",
               browser_size(browser, browser->view.totals.allocated).text,
               browser_size(browser, browser->view.totals.reserved).text);
}

static const char *verb_of(enum action action)
{
    static const char *const VERBS[ACTION_COUNT] = {
        [ACTION_ALLOC] = "This event allocated",
        [ACTION_FREE_REQUESTED] = "This event freed",
        [ACTION_FREE_COMPLETED] = "This event completed the free of",
        [ACTION_SEGMENT_ALLOC] = "This event reserved a segment of",
        [ACTION_SEGMENT_FREE] = "This event gave back a segment of",
        [ACTION_SEGMENT_MAP] = "This event grew a segment by",
        [ACTION_SEGMENT_UNMAP] = "This event shrank a segment by",
        [ACTION_OOM] = "OOM: failed to allocate"};
    return VERBS[action];
}

static struct error *draw_event(const struct browser *browser, int row)
{
    const struct replay *replay = &browser->device->replay;
    int32_t index = browser->axis->cursor;
    if (index == LOG_START || index == replay->event_count)
        return NULL;

    const struct event *event = &replay->events[index];
    struct pen pen = pen_for_row(row);
    if (!verb_of(event->action)) {
        pen_format(&pen, STYLE_PLAIN, "This event is of the kind %s", action_name(event->action));
        return NULL;
    }

    uint32_t id = replay->allocation_of_event[index];
    const struct allocation *allocation = id == NO_INDEX ? NULL : &replay->allocations.items[id];
    bool is_free = allocation && event->action != ACTION_ALLOC;
    struct owner_names *names;
    struct slice site;
    TRY(analysis_names(browser->analysis, BY_SITE, &names));
    TRY(site_text(names, is_free ? allocation->freed_stack : event->stack, &site));

    pen_format(&pen, event->action == ACTION_OOM ? STYLE_ALERT : STYLE_PLAIN, "%s %s%s%s",
               verb_of(event->action),
               browser_size(browser, allocation ? allocation->size : event->size).text,
               site.length ? " at " : "", short_label_of(site).text);
    if (site.length && browser->page != PAGE_EVENT && pen_room(&pen) >= strlen("  e stack")) {
        pen_text(&pen, STYLE_CURSOR, "  e");
        pen_text(&pen, STYLE_MUTED, " stack");
    }
    return NULL;
}

struct error *draw_timeline(struct browser *browser, struct area area)
{
    browser->axis->columns = screen_columns() - MARGIN_CELLS;
    if (area.rows <= ROWS_BELOW_CHART) {
        draw_moment(browser, area.top);
        return NULL;
    }

    int axis_row = area.top + area.rows - ROWS_BELOW_CHART;
    TRY(draw_chart(browser->axis, (struct area){area.top, area.rows - ROWS_BELOW_CHART}));
    draw_axis(browser, axis_row);
    TRY(draw_labels(browser, axis_row + 1));
    draw_moment(browser, axis_row + 2);
    return draw_event(browser, axis_row + 3);
}
