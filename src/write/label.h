/* The ways to write a node's name, for when there is little room. */
#pragma once

#include "model/flame_tree.h"

#define ELLIPSIS "\xE2\x80\xA6"

struct label_forms {
    struct slice name;      /* In full. */
    struct slice shortened; /* Without what nobody reads: C++ parameters, an unknown file. */
    struct slice core;      /* The end of `shortened` that says the most. */
    const char *hint;       /* What a label that is not a frame means. Else "". */
};

/** `ret` borrows from the tree, and from `scratch` until that next changes. */
MUST_CHECK struct error *label_forms(const struct flame_tree *tree, size_t node,
                                     struct buffer *scratch, struct label_forms *ret);

/** The same for a label on its own. Within free memory, `drawn_kind` is KIND_FREE. */
MUST_CHECK struct error *label_forms_of(struct slice name, enum label_kind own_kind,
                                        enum label_kind drawn_kind, struct buffer *scratch,
                                        struct label_forms *ret);

/**
 * The form that says the most in `cells`, cut if need be. A shorter form is taken if that leaves
 * `spare` cells. `ret` borrows from `out`.
 */
MUST_CHECK struct error *label_fit(const struct label_forms *forms, size_t cells, size_t spare,
                                   struct buffer *out, struct slice *ret);

/** What people see in place of a label that stands for a missing stack or file. Else the label
 * itself. */
struct slice label_in_words(struct slice label);
