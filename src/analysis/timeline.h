/* Thins a stretch of a replay into a timeline of a fixed size. */
#pragma once

#include "analysis/owners.h"
#include "analysis/selection.h"
#include "model/timeline.h"

struct timeline_options {
    int32_t from, to;    /* Both are included. `from` may be LOG_START. */
    size_t bucket_count; /* On an axis of events, at most one for each. */
    bool by_event;       /* Even if the log has times. */
    const struct selection *selection;
};

/** `ret` borrows names from the attribution. Call timeline_deinit() even if this fails. */
MUST_CHECK struct error *make_timeline(const struct replay *replay, struct attribution *attribution,
                                       const struct timeline_options *options,
                                       struct timeline *ret);

/** The last part of make_timeline(): marks the buckets in which the longest annotations are open.
 */
MUST_CHECK struct error *mark_bands(const struct replay *replay,
                                    const struct timeline_options *options,
                                    struct timeline *timeline);
