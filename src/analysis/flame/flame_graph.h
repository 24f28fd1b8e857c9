/* Works out all that a flame graph shows. */
#pragma once

#include "analysis/flame/listing.h"

/** For the frames of an SVG that are too thin to draw, or belong to another frame choice. */
enum {
    SVG_LISTING_BYTES = 2 << 20
};

/** `listing` is NULL for a graph without a script. `ret` borrows the profile. */
MUST_CHECK struct error *flame_graph_build(const struct profile *profile,
                                           const struct merge_options *merge,
                                           const struct listing_options *listing,
                                           struct flame_graph *ret);
