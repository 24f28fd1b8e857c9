#include "analysis/query.h"

#include <stdio.h>

const char *dimension_name(enum dimension dimension)
{
    static const char *const NAMES[] = {DIMENSIONS(AS_TEXT)};
    return NAMES[dimension];
}

enum granularity dimension_granularity(enum dimension dimension)
{
    if (dimension == BY_FILE)
        return GRANULARITY_FILE;
    return dimension == BY_FUNCTION ? GRANULARITY_FUNCTION : GRANULARITY_LINE;
}

bool query_has_level(const struct query *query, enum dimension dimension)
{
    for (size_t i = 0; i < query->level_count; i++) {
        if (query->levels[i] == dimension)
            return true;
    }
    return false;
}

bool query_uses(const struct query *query, enum dimension dimension)
{
    return query->by == dimension || query_has_level(query, dimension);
}

bool query_needs_spans(const struct query *query)
{
    for (enum dimension dimension = BY_CATEGORY; dimension < BY_STREAM; dimension++) {
        if (query_uses(query, dimension))
            return true;
    }
    return moment_needs_spans(&query->at) || moment_needs_spans(&query->from) ||
           moment_needs_spans(&query->to);
}

bool query_needs_history(const struct query *query)
{
    return query->at.kind != MOMENT_END || query_needs_spans(query);
}

static struct error *check_dimension(const struct query *query, enum dimension dimension,
                                     const struct snapshot *snapshot)
{
    char option[32];
    snprintf(option, sizeof(option), "%s %s", query->by == dimension ? "--by" : "--group-by",
             dimension_name(dimension));
    return query_uses(query, dimension) ? require_layout(snapshot, option) : NULL;
}

struct error *query_check(const struct query *query, const struct snapshot *snapshot)
{
    TRY(check_dimension(query, BY_STREAM, snapshot));
    TRY(check_dimension(query, BY_POOL, snapshot));
    return query->selection.has_stream ? require_layout(snapshot, "--stream") : NULL;
}
