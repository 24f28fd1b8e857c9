/* Two snapshots side by side, each at its own moment. */
#pragma once

#include "analysis/diff/changes.h"
#include "analysis/memory_profile.h"

struct side {
    struct analysis *analysis;
    struct heap_view view;
};

/** Start with the two sides, whose analyses share their paths. */
struct difference {
    struct side before, after;
    struct line_mapping mapping;

    struct arena arena;
    struct sites before_sites, after_sites;
    struct changes changes;
};

void difference_deinit(struct difference *difference);

/** Fills `mapping`, from every stack that the snapshots have. Without this, no line has moved. */
MUST_CHECK struct error *difference_map_lines(struct difference *difference);
/** Fills `changes`, in the query's dimension. */
MUST_CHECK struct error *difference_rank(struct difference *difference);

/** Makes an empty profile differential, with one sample for each stack of either side. */
MUST_CHECK struct error *profile_difference(const struct difference *difference,
                                            struct profile *ret);
/** Fills an empty profile with the segments that only one side has, by address and size. */
MUST_CHECK struct error *profile_unshared_segments(const struct difference *difference,
                                                   struct profile *ret);
