/*
 * Reads the members of a record, with errors that name the key. An optional member that is absent
 * leaves `ret` as it was.
 */
#pragma once

#include "read/added_frames.h"

enum presence {
    OPTIONAL,
    REQUIRED,
};

/** Adds the advice that suits any damaged snapshot. `err` must not be NULL. */
NEVER_NULL struct error *advise_damaged(struct error *err);
NEVER_NULL struct error *error_mistyped(const char *expected, const struct value *found);
NEVER_NULL struct error *error_in_field(enum key key, struct error *err);

/** The slow path of check_field(). `value` is NULL if it is missing. */
NEVER_NULL struct error *error_wrong_field(enum key key, const struct value *value,
                                           enum value_kind kind);

MUST_CHECK static inline struct error *check_field(const struct fields *fields, enum key key,
                                                   enum presence presence, enum value_kind kind)
{
    const struct value *value = fields->of[key];
    bool is_fine = value ? value->kind == kind : presence == OPTIONAL;
    return is_fine ? NULL : error_wrong_field(key, value, kind);
}
MUST_CHECK struct error *get_integer(const struct fields *fields, enum key key,
                                     enum presence presence, struct integer *ret);
/** From 0 to 2^63 - 1. */
MUST_CHECK struct error *get_size(const struct fields *fields, enum key key, enum presence presence,
                                  uint64_t *ret);

/** Adds the record's forward lines to `*stack`, if it has any. */
MUST_CHECK static inline struct error *
get_forward_lines(struct value_store *store, const struct fields *fields, uint32_t *stack)
{
    return fields_hold(fields, KEY_FORWARD_FRAMES, VALUE_TRACEBACK)
               ? join_forward_lines(store->added, fields->of[KEY_FORWARD_FRAMES]->id, stack)
               : NULL;
}

/* These three are optional. A stack includes the forward lines. */
MUST_CHECK struct error *get_stack(struct value_store *store, const struct fields *fields,
                                   uint32_t *ret);
MUST_CHECK struct error *get_device(const struct fields *fields, int32_t *ret);
MUST_CHECK struct error *get_pool(const struct value_store *store, const struct fields *fields,
                                  enum key key, uint64_t ret[2]);
