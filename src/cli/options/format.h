/* Which format to write. */
#pragma once

#include "cli/options/table.h"
#include "cli/options/values.h"

/** Sets the options's format: from --format, else the -o extension, else where the output goes. */
MUST_CHECK struct error *choose_format(struct options *options);

/** Whether an SVG is to go under the name of a PNG or the like, which no viewer would open. */
bool misnames_svg(const struct options *options);

/** "svg|folded|tree" */
struct choice_list formats_of(const struct command *command);
