/* A flame graph as a tree for the terminal. */
#pragma once

#include "write/flame/graph.h"

/** `style->width` must be set. `use_color` adds ANSI colours. */
MUST_CHECK struct error *write_tree(struct output *out, const struct graph *graph, bool use_color);
