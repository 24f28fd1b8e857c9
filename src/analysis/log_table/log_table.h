/*
 * One device's log as plain tables, from which the report's script works out any moment. Limits
 * make them smaller, and every total stays exact at each of the table's moments.
 */
#pragma once

#include "analysis/log_table/origins.h"

/** SIZE_MAX is no limit. */
struct log_table_limits {
    size_t single_rows; /* The smaller allocations are merged. */
    size_t times;       /* Those of the other moments are left to be interpolated. */
    size_t moments;     /* It also limits the segments, and each kind of mark. */
};

struct table_moment {
    int32_t event;
    uint64_t reserved;
};

/** An allocation, or several of one origin, category and phase that are live at the same moments.
 */
struct table_row {
    const struct allocation *single; /* NULL if it is merged. */
    uint64_t size;
    int32_t born, released;
    uint32_t count;
    uint32_t origin;
    uint8_t category, phase;
};

/** It is reserved while born <= event < released. One that grows or shrinks is a new one. */
struct table_segment {
    uint64_t start, end;
    uint64_t stream;
    int32_t born, released;
    bool is_expandable, is_small, is_private;
};

struct table_mark {
    struct span events;
    uint64_t value;  /* A step's number, a phase, an annotation's name or an OOM's request. */
    uint32_t origin; /* Only of an OOM. */
};

enum mark_kind {
    MARK_STEP,
    MARK_PHASE,
    MARK_ANNOTATION,
    MARK_OOM,
    MARK_KIND_COUNT,
};

/** By their first events. */
struct table_marks {
    VEC(struct table_mark) list;
    size_t left_out;
};

/** It borrows from the device and the origins. */
struct log_table {
    const struct analysed_device *device;
    const struct origins *origins;
    struct log_table_limits limits;
    bool is_peak_before_log;

    VEC(struct table_moment) moments; /* In order, from LOG_START to the dump. */
    size_t time_stride;               /* Each such moment has its time, and so has the last. */
    VEC(struct table_row) rows;       /* In order of birth. */
    uint64_t merged_count, largest_merged;
    VEC(struct table_segment) segments; /* In order of birth. */
    size_t segments_left_out;

    struct table_marks marks[MARK_KIND_COUNT];
    struct intern_table annotation_names;
};

/** The device must have its spans and categories. */
MUST_CHECK struct error *log_table_init(struct log_table *table,
                                        const struct analysed_device *device,
                                        const struct origins *origins,
                                        struct log_table_limits limits);
void log_table_deinit(struct log_table *table);

static inline bool has_every_event(const struct log_table *table)
{
    return table->moments.count == (size_t)table->device->replay.event_count + 2;
}

/** The event of the first moment that is not before `event`, or NEVER. */
int32_t moment_from(const struct log_table *table, int32_t event);

/* The steps of log_table_init() that follow the moments. */
MUST_CHECK struct error *add_table_rows(struct log_table *table);
MUST_CHECK struct error *add_table_segments(struct log_table *table);
MUST_CHECK struct error *add_table_marks(struct log_table *table);
