/* A flame graph as SVG, with zoom and search. */
#pragma once

#include "write/flame/graph.h"

MUST_CHECK struct error *write_svg(struct output *out, const struct graph *graph);
