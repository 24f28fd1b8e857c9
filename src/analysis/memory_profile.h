/* The memory and segments views: a heap's blocks as weighted stacks. */
#pragma once

#include "analysis/heap_view.h"

enum view_kind {
    VIEW_MEMORY,
    VIEW_SEGMENTS,
    VIEW_OWNERS, /* Whole blocks by stack alone, which is all that two runs have in common. */
};

const char *view_title(enum view_kind kind);
/** A bit for each level of a prefix that the view adds for a stream, a segment or a free block. */
unsigned view_place_levels(const struct query *query, enum view_kind kind);
/** Refuses a view that needs what the snapshot lacks. */
MUST_CHECK struct error *check_view(enum view_kind kind, const struct snapshot *snapshot);

/** Adds a sample to `profile` for each line of the view, in the order of the heap. */
MUST_CHECK struct error *profile_heap(struct analysis *analysis, const struct heap_view *view,
                                      enum view_kind kind, struct profile *profile);
