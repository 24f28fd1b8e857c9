/* The first few of some keys, for a message: those of a dict that is no snapshot, say. */
#pragma once

#include "read/value.h"

enum {
    LISTED_KEYS = 6,
    LISTED_KEY_BYTES = 32
};

/** Zeroed, it has none. */
struct root_keys {
    char text[LISTED_KEYS * (LISTED_KEY_BYTES + 8) + 32];
    size_t count; /* Listed or not. */
};

void root_keys_add_text(struct root_keys *keys, struct slice key);
void root_keys_add_value(struct root_keys *keys, const struct value_store *store,
                         const struct value *key);

/** Gives "'a', 'b' and 3 more". Call it once, after the last key. */
const char *root_keys_finish(struct root_keys *keys);
