/* The line in which the user types a search, a moment or a file's name. */
#pragma once

#include "cli/options/options.h"
#include "commands/browse/state.h"

void prompt_open(struct browser *browser, enum prompt prompt);
MUST_CHECK struct error *prompt_press_key(struct browser *browser, const struct options *options,
                                          int key);
