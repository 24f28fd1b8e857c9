/* The cells of the three tables, as text. */
#pragma once

#include "commands/browse/state.h"
#include "write/short_label.h"

enum field {
    FIELD_SIZE,
    FIELD_SHARE,
    FIELD_BAR,
    FIELD_BLOCKS,
    FIELD_PINNED,
    FIELD_SEGMENT_SIZE,
    FIELD_ADDRESS,
    FIELD_EVENT,
    FIELD_FREED_EVENT,
    FIELD_CATEGORY,

    /* These are names, which share the room that the others leave. */
    FIELD_OWNER,
    FIELD_SITE,
    FIELD_VIA,
    FIELD_FREED_SITE,
    FIELD_SEGMENT_SITE,
    FIELD_COUNT,
};

struct table_column {
    enum field field;
    int narrowest;       /* The columns that a screen needs to show it. */
    const char *heading; /* NULL for the name of the grouping. */
};

/** Those of a pane that is a table. They end with FIELD_COUNT. */
const struct table_column *table_columns(enum pane pane);

/** Of the browser's pane. */
MUST_CHECK struct error *table_cell(const struct browser *browser, size_t row, enum field field,
                                    struct short_label *ret);
