/* Finds the frames, or the rows of a table, that match a regular expression. */
#pragma once

#include "commands/browse/state.h"

/** Begins a search, and selects its first match. Empty text ends the search. */
MUST_CHECK struct error *search_for(struct browser *browser, const char *expression);
/** Selects the next match, or with a `direction` of -1 the one before. */
MUST_CHECK struct error *search_again(struct browser *browser, int direction);

/* These give false if there is no search. */
MUST_CHECK struct error *frame_matches(const struct browser *browser, size_t node, bool *ret);
MUST_CHECK struct error *row_matches(const struct browser *browser, size_t row, bool *ret);
