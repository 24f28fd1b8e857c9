/* Saves the flame graph as it is on the screen: its moment, frames, grouping and zoom. */
#pragma once

#include "cli/options/options.h"
#include "commands/browse/state.h"

/** Such as "snapshot-187.svg". */
void suggest_svg_name(const struct browser *browser, char name[TYPED_SIZE]);

/** Writes all or nothing. It replaces any file of that name, other than an input. */
MUST_CHECK struct error *save_svg(struct browser *browser, const struct options *options,
                                  const char *path);
