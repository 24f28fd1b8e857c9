#include "commands/browse/time_axis.h"

struct error *time_axis_init(struct time_axis *axis, const struct replay *replay)
{
    *axis = (struct time_axis){.end = replay->event_count, .columns = 1};
    time_axis_show_all(axis);
    return usage_curve_init(&axis->curve, replay);
}

void time_axis_deinit(struct time_axis *axis)
{
    usage_curve_deinit(&axis->curve);
}

static int64_t shown_count(const struct time_axis *axis)
{
    return (int64_t)axis->shown.last - axis->shown.first + 1;
}

struct span time_axis_events(const struct time_axis *axis, int column)
{
    int64_t first = axis->shown.first + column * shown_count(axis) / axis->columns;
    int64_t next = axis->shown.first + (column + 1) * shown_count(axis) / axis->columns;
    return (struct span){(int32_t)first, (int32_t)MAX(first, next - 1)};
}

int time_axis_column(const struct time_axis *axis, int32_t event)
{
    int64_t offset = (int64_t)event - axis->shown.first;
    int64_t first = (offset * axis->columns + shown_count(axis) - 1) / shown_count(axis);
    int64_t last = ((offset + 1) * axis->columns - 1) / shown_count(axis);
    return (int)((MIN(first, last) + last) / 2);
}

bool time_axis_shows(const struct time_axis *axis, int32_t event)
{
    return event >= axis->shown.first && event <= axis->shown.last;
}

bool time_axis_is_zoomed(const struct time_axis *axis)
{
    return axis->shown.first > LOG_START || axis->shown.last < axis->end;
}

static void show_around_cursor(struct time_axis *axis, int64_t count)
{
    count = MIN(count, (int64_t)axis->end - LOG_START + 1);
    int64_t first = MIN(MAX(axis->cursor - count / 2, LOG_START), axis->end - count + 1);
    axis->shown = (struct span){(int32_t)first, (int32_t)(first + count - 1)};
}

void time_axis_go(struct time_axis *axis, int64_t event)
{
    axis->cursor = (int32_t)MIN(MAX(event, LOG_START), axis->end);
    if (!time_axis_shows(axis, axis->cursor))
        show_around_cursor(axis, shown_count(axis));
}

void time_axis_go_by_column(struct time_axis *axis, int direction)
{
    struct span left = time_axis_events(axis, time_axis_column(axis, axis->cursor));
    time_axis_go(axis, (int64_t)(direction > 0 ? left.last : left.first) + direction);

    /* After a pan, the column can also have events that lie the other way. */
    struct span reached = time_axis_events(axis, time_axis_column(axis, axis->cursor));
    *(direction > 0 ? &reached.first : &reached.last) = axis->cursor;
    axis->cursor = usage_curve_highest(&axis->curve, reached).event;
}

void time_axis_zoom(struct time_axis *axis, bool is_in)
{
    int64_t count = shown_count(axis);
    show_around_cursor(axis, is_in ? MIN(MAX((count + 1) / 2, axis->columns), count) : count * 2);
}

void time_axis_show_all(struct time_axis *axis)
{
    axis->shown = (struct span){LOG_START, axis->end};
}
