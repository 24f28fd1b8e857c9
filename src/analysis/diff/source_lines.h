/* Gathers the source lines of a snapshot: every frame of every stack, whether it is live or not. */
#pragma once

#include "analysis/heap_view.h"
#include "stacks/line_mapping.h"

struct snapshot_lines {
    struct source_lines source_lines;
    struct profile labels;
};

MUST_CHECK struct error *snapshot_lines_init(struct snapshot_lines *lines,
                                             const struct analysis *analysis,
                                             const struct heap_view *view);
void snapshot_lines_deinit(struct snapshot_lines *lines);
