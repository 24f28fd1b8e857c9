/* The timeline's cursor, and the range of events that its columns show. */
#pragma once

#include "analysis/usage_curve.h"

/** Its moments go from LOG_START to `end`, the dump. The cursor is always among those shown. */
struct time_axis {
    struct usage_curve curve;
    int32_t end;
    int32_t cursor;
    struct span shown;
    int columns;
};

MUST_CHECK struct error *time_axis_init(struct time_axis *axis, const struct replay *replay);
void time_axis_deinit(struct time_axis *axis);

/** Never empty: with more columns than events, neighbours have the same. */
struct span time_axis_events(const struct time_axis *axis, int column);
/** `event` must be shown. Of several columns, it gives the middle one. */
int time_axis_column(const struct time_axis *axis, int32_t event);
bool time_axis_shows(const struct time_axis *axis, int32_t event);
bool time_axis_is_zoomed(const struct time_axis *axis);

/** Moves the cursor as near to `event` as there is one, and pans if need be. */
void time_axis_go(struct time_axis *axis, int64_t event);
/** Moves to the highest event of the next column. `direction` is 1 or -1. */
void time_axis_go_by_column(struct time_axis *axis, int direction);

/** Halves or doubles the range around the cursor. It stops at one event for each column. */
void time_axis_zoom(struct time_axis *axis, bool is_in);
void time_axis_show_all(struct time_axis *axis);
