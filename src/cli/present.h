/* The last step of every flame graph command: a profile goes out in the requested format. */
#pragma once

#include "cli/request.h"

/** `caption` is a graph with all but its tree and style. */
MUST_CHECK struct error *present_profile(const struct request *request,
                                         const struct profile *profile, const struct graph *caption,
                                         struct output *out);
