/*
 * Makes lists and maps. Frames, stacks and events are recognised by their shape and reduced to an
 * id or to nothing. That is why no document tree is ever built: only the segments remain.
 */
#pragma once

#include "read/value.h"

/** Both copy `items`, so `ret` may be one of them. */
MUST_CHECK struct error *value_make_list(struct value_store *store, const struct value *items,
                                         size_t count, struct value *ret);
MUST_CHECK struct error *value_make_map(struct value_store *store, const struct value *items,
                                        size_t count, struct value *ret);

/** The items of unfinished lists and maps, for decoders that read one item at a time. */
struct value_stack {
    VEC(struct value) values;
};

/** Replaces the values from `base` up with one list, or one map, of them. */
MUST_CHECK struct error *value_stack_close(struct value_stack *stack, struct value_store *store,
                                           enum value_kind kind, size_t base);
