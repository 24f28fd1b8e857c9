/* What is asked of a snapshot: a moment or a range, a filter, and what to group by. */
#pragma once

#include "analysis/selection.h"
#include "replay/moment.h"
#include "stacks/stack_filter.h"

/**
 * Those before BY_CATEGORY come from a block's stack, those from BY_STREAM on from its segment, and
 * the others from its allocation. The order is that of --by.
 */
#define DIMENSIONS(X)                                                                              \
    X(BY_SITE, "site")                                                                             \
    X(BY_FILE, "file")                                                                             \
    X(BY_FUNCTION, "function")                                                                     \
    X(BY_CATEGORY, "category")                                                                     \
    X(BY_PHASE, "phase")                                                                           \
    X(BY_STEP, "step")                                                                             \
    X(BY_ANNOTATION, "annotation")                                                                 \
    X(BY_LABEL, "label")                                                                           \
    X(BY_STREAM, "stream")                                                                         \
    X(BY_DEVICE, "device")                                                                         \
    X(BY_POOL, "pool")

enum dimension {
    DIMENSIONS(AS_ENUMERATOR) DIMENSION_COUNT,
};

/** A zeroed query is the default: every block at the end, by site. */
struct query {
    struct moment at;
    struct moment from, to;
    bool has_from; /* Otherwise the range begins before the first event. */
    bool has_to;

    struct selection selection;
    struct stack_options stacks;

    enum dimension by;                      /* The rows of a table, or the series of a chart. */
    enum dimension levels[DIMENSION_COUNT]; /* At the root of a flame graph, outermost first. */
    size_t level_count;
};

const char *dimension_name(enum dimension dimension);
/** How much of a frame tells two owners apart. */
enum granularity dimension_granularity(enum dimension dimension);

bool query_has_level(const struct query *query, enum dimension dimension);
bool query_uses(const struct query *query, enum dimension dimension);
bool query_needs_spans(const struct query *query);
/** Whether the snapshot must be read with its log to give the heap that the query is of. */
bool query_needs_history(const struct query *query);
/** Refuses a filter or a dimension that the file says nothing of. */
MUST_CHECK struct error *query_check(const struct query *query, const struct snapshot *snapshot);
