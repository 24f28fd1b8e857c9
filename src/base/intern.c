#include "base/intern.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    FIRST_SLOT_COUNT = 64,
    MAX_KEYS = 1 << 30
};

struct intern_slot {
    uint32_t hash;
    uint32_t number; /* The key's id plus one; 0 in an empty slot. */
};

void intern_deinit(struct intern_table *table)
{
    VEC_DEINIT(&table->keys);
    free(table->slots);
    arena_deinit(&table->arena);
    *table = (struct intern_table){0};
}

static uint32_t hash_of(struct slice key)
{
    return (uint32_t)XXH3_64bits(key.data, key.length);
}

static bool is_same_key(struct slice a, struct slice b)
{
    if (a.length != b.length)
        return false;

    /* With a constant length, the comparison of an address or a pair of ids is one instruction. */
    if (a.length == sizeof(uint64_t))
        return memcmp(a.data, b.data, sizeof(uint64_t)) == 0;
    return a.length == 0 || memcmp(a.data, b.data, a.length) == 0;
}

/** The slot that holds `key`, or the empty one where it belongs. */
static struct intern_slot *find_slot(const struct intern_table *table, struct slice key,
                                     uint32_t hash)
{
    size_t mask = table->slot_count - 1;
    for (size_t at = hash & mask;; at = (at + 1) & mask) {
        struct intern_slot *slot = &table->slots[at];
        if (!slot->number ||
            (slot->hash == hash && is_same_key(intern_key(table, slot->number - 1), key)))
            return slot;
    }
}

static struct error *grow(struct intern_table *table)
{
    if (intern_count(table) >= MAX_KEYS)
        return error_no_memory();

    size_t slot_count = table->slot_count ? 2 * table->slot_count : FIRST_SLOT_COUNT;
    struct intern_slot *slots;
    TRY(ALLOCATE(&slots, slot_count));

    for (size_t i = 0; i < table->slot_count; i++) {
        if (!table->slots[i].number)
            continue;
        size_t at = table->slots[i].hash & (slot_count - 1);
        while (slots[at].number)
            at = (at + 1) & (slot_count - 1);
        slots[at] = table->slots[i];
    }

    free(table->slots);
    table->slots = slots;
    table->slot_count = slot_count;
    return NULL;
}

static struct error *store_key(struct intern_table *table, struct slice key)
{
    char *copy = arena_allocate(&table->arena, key.length + 1);
    if (!copy)
        return error_no_memory();

    if (key.length)
        memcpy(copy, key.data, key.length);
    copy[key.length] = '\0';
    return VEC_PUSH(&table->keys, (struct slice){copy, key.length});
}

struct error *intern(struct intern_table *table, struct slice key, uint32_t *ret)
{
    if (2 * intern_count(table) >= table->slot_count)
        TRY(grow(table));

    uint32_t hash = hash_of(key);
    struct intern_slot *slot = find_slot(table, key, hash);
    if (!slot->number) {
        TRY(store_key(table, key));
        *slot = (struct intern_slot){hash, (uint32_t)intern_count(table)};
    }
    *ret = slot->number - 1;
    return NULL;
}

struct error *intern_repeated(struct intern_table *table, struct slice key, uint32_t *ret)
{
    if (!intern_count(table) || !is_same_key(intern_key(table, table->latest), key))
        TRY(intern(table, key, &table->latest));
    *ret = table->latest;
    return NULL;
}

bool intern_find(const struct intern_table *table, struct slice key, uint32_t *ret)
{
    if (!table->slot_count)
        return false;

    uint32_t number = find_slot(table, key, hash_of(key))->number;
    if (number)
        *ret = number - 1;
    return number != 0;
}

void intern_prefetch(const struct intern_table *table, struct slice key)
{
    if (table->slot_count)
        __builtin_prefetch(&table->slots[hash_of(key) & (table->slot_count - 1)]);
}
