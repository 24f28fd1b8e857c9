/* The style sheet of a flame graph. It applies inside an element of the class "flame". */
#pragma once

#include "write/flame/graph.h"

/* Free memory is hatched, so that it stands out without any colour vision. */
#define HATCH_PATTERN                                                                              \
    "<pattern id=\"hatch\" width=\"8\" height=\"8\" patternUnits=\"userSpaceOnUse\">"              \
    "<path class=\"hatch-ground\" d=\"M0 0h8v8h-8z\"/>"                                            \
    "<path class=\"hatch-line\" d=\"M-1 1l2-2M0 8l8-8M7 9l2-2\"/></pattern>\n"

/** These write a <style> element. */
void write_flame_style(struct output *out, const struct graph *graph);
void write_flame_style_for_page(struct output *out);
