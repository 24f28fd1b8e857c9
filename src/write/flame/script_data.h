/* What the flame graph's script needs to know. script/data.js reads it, and describes it. */
#pragma once

#include "write/flame/graph.h"

/** Writes JSON that can stand as it is inside an element of XML or HTML. It needs the listing. */
MUST_CHECK struct error *write_script_data(struct output *out, const struct graph *graph);
