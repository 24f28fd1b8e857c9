/* The memory and segments views: a snapshot's blocks as weighted stacks. */
#pragma once

#include "analyze/selection.h"
#include "analyze/stack_filter.h"

enum view_kind {
    VIEW_MEMORY,
    VIEW_SEGMENTS,
};

enum group {
    GROUP_DEVICE,
    GROUP_POOL,
    GROUP_COUNT,
};

/** Zeroed options are the defaults. Free them with stack_options_deinit(). */
struct view_options {
    enum view_kind kind;
    struct selection selection;
    struct stack_options stacks;
    enum group groups[GROUP_COUNT]; /* Extra levels at the root, outermost first. */
    size_t group_count;
};

bool view_groups_by(const struct view_options *options, enum group group);
const char *view_title(enum view_kind kind);

/** What a view is of, for its caption. */
struct view_summary {
    struct selection selection; /* With the default device settled. */
    struct totals totals;       /* Of those devices, before any other filter. */
};

/** Adds a sample to `profile` for each line of the view, in file order. */
MUST_CHECK struct error *view_build(const struct snapshot *snapshot,
                                    const struct view_options *options, struct profile *profile,
                                    struct warnings *warnings, struct view_summary *ret);
