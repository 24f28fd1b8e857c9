/* Gathers the source_lines of a snapshot: every frame of every stack, whether it is live or not. */
#pragma once

#include "analysis/heap_view.h"
#include "stacks/line_mapping.h"
#include "stacks/stack_filter.h"

struct snapshot_lines {
    struct source_lines source_lines;
    struct profile labels;
};

/** Call snapshot_lines_deinit() even if this fails. */
MUST_CHECK struct error *snapshot_lines_init(struct snapshot_lines *lines,
                                             const struct stack_table *stacks,
                                             const struct scene *scene,
                                             const struct stack_options *options);
void snapshot_lines_deinit(struct snapshot_lines *lines);
