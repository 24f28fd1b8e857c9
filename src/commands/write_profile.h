/* The last step of every flame graph command: a profile goes out in the requested format. */
#pragma once

#include "commands/context.h"

/** `caption` is a graph with all but its tree and style. */
MUST_CHECK struct error *write_profile(struct command_context *context,
                                       const struct profile *profile, struct graph caption);
