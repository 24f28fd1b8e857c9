/* The ways to write a node's name, for when there is little room. */
#pragma once

#include "model/flame_tree.h"

#define ELLIPSIS "\xE2\x80\xA6"

struct label_forms {
    struct slice name;  /* In full. */
    struct slice brief; /* Without what nobody reads: C++ parameters, an unknown file. */
    struct slice core;  /* The end of `brief` that says the most. */
    const char *hint;   /* What a label that is not a frame means. Else "". */
};

/** `ret` borrows from the tree, and from `scratch` until that next changes. */
MUST_CHECK struct error *label_forms(const struct flame_tree *tree, size_t node,
                                     struct buffer *scratch, struct label_forms *ret);

/** The same for a label on its own. Within free memory, `drawn_kind` is KIND_FREE. */
MUST_CHECK struct error *label_forms_of(struct slice name, enum label_kind own_kind,
                                        enum label_kind drawn_kind, struct buffer *scratch,
                                        struct label_forms *ret);

/** The longest form that fits in `cells`. If `*is_cut`, a cell is left for an ellipsis. */
struct slice label_fit(const struct label_forms *forms, size_t cells, bool *is_cut);
