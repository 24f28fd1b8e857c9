/* Goes through the events of a range that the query selects, with their sites and the totals. */
#pragma once

#include "analysis/analysis.h"

struct event_row {
    int32_t index;
    const struct event *event;
    const struct allocation *allocation; /* The one that it is about, or NULL. */
    uint64_t size;                       /* Of its block, if it has one. */
    uint64_t stream;
    struct counters counters; /* Afterwards. */

    /* Empty if unknown. Those of a free are its block's, wherever the event itself happened. */
    struct slice site, freed_site;
};

struct event_rows {
    struct analysis *analysis;
    struct event_range range;
    uint64_t min_size; /* Smaller events are left out, but no OOM is. */
    struct replay_cursor cursor;
};

struct event_rows event_rows_begin(struct analysis *analysis, struct event_range range,
                                   uint64_t min_size);
/** After the last row, `ret->event` is NULL. */
MUST_CHECK struct error *next_event_row(struct event_rows *rows, struct event_row *ret);

bool log_has_several_streams(const struct replay *replay);
