/* The last step of every flame graph command: a profile goes out in the requested format. */
#pragma once

#include "cli/options/options.h"

/** `caption` is a graph with all but its tree and style. */
MUST_CHECK struct error *write_profile(const struct options *options, const struct profile *profile,
                                       const struct graph *caption, struct output *out);
