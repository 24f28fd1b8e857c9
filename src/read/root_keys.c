#include "read/root_keys.h"

#include <stdio.h>

static void add_key(struct root_keys *keys, const char *quote, struct slice key)
{
    if (keys->count++ >= LISTED_KEYS)
        return;

    /* Cut between two characters. */
    size_t length = MIN(key.length, (size_t)LISTED_KEY_BYTES);
    while (length && length < key.length && (key.data[length] & 0xC0) == 0x80)
        length--;

    size_t used = strlen(keys->text);
    snprintf(keys->text + used, sizeof(keys->text) - used, "%s%s%.*s%s%s", used ? ", " : "", quote,
             (int)length, key.data, length < key.length ? "..." : "", quote);
}

void root_keys_add_text(struct root_keys *keys, struct slice key)
{
    add_key(keys, "'", key);
}

void root_keys_add_value(struct root_keys *keys, const struct value_store *store,
                         const struct value *key)
{
    if (key->kind == VALUE_TEXT)
        root_keys_add_text(keys, intern_key(&store->stacks->strings, key->id));
    else if (key->kind == VALUE_INTEGER)
        add_key(keys, "",
                slice_of(integer_format((struct integer){key->bits, key->negative}).text));
    else
        add_key(keys, "", slice_of(value_describe(key)));
}

const char *root_keys_finish(struct root_keys *keys)
{
    size_t used = strlen(keys->text);
    if (keys->count > LISTED_KEYS)
        snprintf(keys->text + used, sizeof(keys->text) - used, " and %zu more",
                 keys->count - LISTED_KEYS);
    return keys->text;
}
