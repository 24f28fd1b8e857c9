/* Two snapshots side by side, each at its own moment. */
#pragma once

#include "analysis/diff/changes.h"
#include "analysis/memory_profile.h"
#include "analysis/owners.h"

struct side {
    const struct stack_table *stacks;
    const struct scene *scene;
    struct warnings *warnings;
};

/** Start with the two sides. */
struct difference {
    struct side before, after;
    struct line_mapping mapping;

    struct arena arena;
    struct sites before_sites, after_sites;
    struct changes changes;
};

void difference_deinit(struct difference *difference);

/** Fills `mapping`, from every stack that the snapshots have. Without this, lines are as they are.
 */
MUST_CHECK struct error *difference_map_lines(struct difference *difference,
                                              const struct stack_options *options);

/** Fills `changes`. */
MUST_CHECK struct error *difference_rank(struct difference *difference,
                                         const struct stack_options *options, enum dimension by);

/** Makes an empty profile differential, with one sample for each stack of either side. */
MUST_CHECK struct error *difference_profile(const struct difference *difference,
                                            const struct view_options *options,
                                            struct profile *ret);

/** Fills an empty profile with the segments that only one side has, by address and size. */
MUST_CHECK struct error *compare_segments(const struct side *before, const struct side *after,
                                          const struct view_options *options, struct profile *ret);
