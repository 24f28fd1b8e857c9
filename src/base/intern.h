/*
 * The hash table: it gives each distinct run of bytes an id, counting from 0 in order of arrival.
 * To map keys to values, keep the values in a vector indexed by id. A zeroed table is empty.
 *
 * A struct used as a key must have no padding.
 */
#pragma once

#include "base/arena.h"
#include "base/slice.h"
#include "base/vec.h"

struct intern_table {
    VEC(struct slice) keys;
    struct intern_slot *slots;
    size_t slot_count; /* A power of two, or 0. */
    struct arena arena;
    uint32_t latest; /* The id that intern_repeated() gave last. */
};

#define KEY_OF(object) ((struct slice){(const char *)&(object), sizeof(object)})

/** Leaves the table empty and usable. */
void intern_deinit(struct intern_table *table);

/** Finds or adds `key`, which is copied. A new key's id is the previous intern_count(). */
MUST_CHECK struct error *intern(struct intern_table *table, struct slice key, uint32_t *ret);
/** The same, but faster if `key` is often the one that it was given last. */
MUST_CHECK struct error *intern_repeated(struct intern_table *table, struct slice key,
                                         uint32_t *ret);
bool intern_find(const struct intern_table *table, struct slice key, uint32_t *ret);
/** A hint that `key` will be looked up after some other work, which helps in a huge table. */
void intern_prefetch(const struct intern_table *table, struct slice key);

static inline size_t intern_count(const struct intern_table *table)
{
    return table->keys.count;
}

/** The stored key: aligned to 8 bytes, followed by a NUL, and valid as long as the table. */
static inline struct slice intern_key(const struct intern_table *table, uint32_t id)
{
    return table->keys.items[id];
}

/** A borrowed array of ids, which can itself be a key. */
struct id_list {
    const uint32_t *ids;
    size_t count;
};

static inline struct slice key_of_ids(struct id_list list)
{
    return (struct slice){(const char *)list.ids, list.count * sizeof(uint32_t)};
}

MUST_CHECK static inline struct error *intern_ids(struct intern_table *table, struct id_list list,
                                                  uint32_t *ret)
{
    return intern(table, key_of_ids(list), ret);
}

static inline struct id_list intern_key_ids(const struct intern_table *table, uint32_t id)
{
    struct slice key = intern_key(table, id);
    return (struct id_list){(const void *)key.data, key.length / sizeof(uint32_t)};
}
