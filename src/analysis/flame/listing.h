/* Chooses the frames that a flame graph's script gets, and adds up the samples by them. */
#pragma once

#include "analysis/flame/merge.h"
#include "model/flame_graph.h"

/** A `drawn_share` for a graph that only the script draws. */
#define NOTHING_DRAWN 2.0

struct listing_options {
    double drawn_share; /* Frames with this share of the drawn tree are always listed. */
    size_t budget;      /* About so many bytes of text for the others, which go largest first. */

    /* NULL, or gets the line of each sample that has a weight. The profile must have variants. */
    uint32_t *sample_lines;
};

/** Fills the `tree` and the `listing` of a zeroed graph. */
MUST_CHECK struct error *merge_and_list(const struct profile *profile,
                                        const struct merge_options *merge,
                                        const struct listing_options *options,
                                        struct flame_graph *ret);
