/* Divides a range of a log into a timeline with a fixed number of buckets. */
#pragma once

#include "analysis/analysis.h"
#include "model/timeline.h"

struct timeline_options {
    struct event_range range;
    size_t bucket_count; /* On an axis of events, at most one for each. */
    bool by_event;       /* Even if the log has times. */
};

/** Its series are by the query's dimension. `ret` borrows their names from the analysis. */
MUST_CHECK struct error *make_timeline(struct analysis *analysis,
                                       const struct timeline_options *options,
                                       struct timeline *ret);

/** The last part of make_timeline(): marks the buckets in which the longest annotations are open.
 */
MUST_CHECK struct error *mark_bands(const struct event_range *range, struct timeline *timeline);
