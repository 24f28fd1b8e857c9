/* The memory and segments views: a snapshot's blocks as weighted stacks. */
#pragma once

#include "analysis/heap_view.h"
#include "stacks/stack_filter.h"

enum view_kind {
    VIEW_MEMORY,
    VIEW_SEGMENTS,
    VIEW_OWNERS, /* Whole blocks by stack alone, which is all that two runs have in common. */
};

enum group {
    GROUP_DEVICE,
    GROUP_POOL,
    GROUP_CATEGORY,
    GROUP_COUNT,
};

/** Zeroed options are the defaults. Free them with stack_options_deinit(). */
struct view_options {
    enum view_kind kind;
    struct stack_options stacks;
    enum group groups[GROUP_COUNT]; /* Extra levels at the root, outermost first. */
    size_t group_count;
};

bool view_groups_by(const struct view_options *options, enum group group);
/** Refuses a view that needs what the snapshot lacks. */
MUST_CHECK struct error *view_check(const struct view_options *options,
                                    const struct snapshot *snapshot);
const char *view_title(enum view_kind kind);

/** Adds a sample to `profile` for each line of the view, in the order of the scene's heap. */
MUST_CHECK struct error *view_build(const struct stack_table *stacks, const struct scene *scene,
                                    const struct view_options *options, struct profile *profile,
                                    struct warnings *warnings);
