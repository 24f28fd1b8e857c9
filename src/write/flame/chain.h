/* Writes a run of only children on one line, keeping the frames that say the most. */
#pragma once

#include "write/label.h"

/** The nodes `first` to `last` of a tree, each the parent of the next. */
struct chain {
    const struct flame_tree *tree;
    size_t first;
    size_t last;
};

/**
 * The longest chain from `first` that loses no more weight on its way than `slack`. A level of
 * --group-by is a chain of its own, so that it is never left out.
 */
struct chain chain_from(const struct flame_tree *tree, size_t first, double slack);

/** Appends printable text of at most `cells`, with ANSI colours if `use_color`. */
MUST_CHECK struct error *chain_format(const struct chain *chain, size_t cells, bool use_color,
                                      struct buffer *out);
