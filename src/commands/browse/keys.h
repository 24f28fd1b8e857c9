/* What each key does to the browser. help.c says the same to the user. */
#pragma once

#include "cli/options/options.h"
#include "commands/browse/state.h"

/** The browser must be up to date. Only an error that ends the program is returned. */
MUST_CHECK struct error *press_key(struct browser *browser, const struct options *options, int key);
