/* What each key does to the browser. help.c says the same to the user. */
#pragma once

#include "cli/options/options.h"
#include "commands/browse/state.h"

/** Such a key needs none of the analysis's answers. */
bool only_moves_in_time(const struct browser *browser, int key);

/** For any other, the browser must be up to date. Only an error that ends it is returned. */
MUST_CHECK struct error *press_key(struct browser *browser, const struct options *options, int key);
