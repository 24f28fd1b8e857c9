/*
 * Reading for a conversion. While a value store is literal, nothing is reduced or dropped: a list
 * or a map is the id of a container in the store's plain data, and a huge integer that of a string.
 */
#pragma once

#include "read/schema.h"

/** Makes a new store literal. `data` must be zeroed, and outlive the store. */
MUST_CHECK struct error *literal_begin(struct value_store *store, struct plain_data *data);

/** What value_make_list() and value_make_map() do in a literal store. */
MUST_CHECK struct error *literal_make_container(struct value_store *store, enum value_kind kind,
                                                const struct value *items, size_t count,
                                                struct value *ret);

/** Moves the store's strings to the plain data, and checks that the root is a snapshot. */
MUST_CHECK struct error *literal_finish(struct schema *schema, const struct value *root);
