/* The last step of every flame graph command: a profile goes out in the requested format. */
#pragma once

#include "cli/destination.h"
#include "cli/table.h"

/**
 * Writes `profile`, commits or abandons `destination`, and reports any error. `caption` is a graph
 * with all but its tree and style.
 */
enum status present_profile(const struct request *request, const struct profile *profile,
                            const struct graph *caption, struct destination *destination);
