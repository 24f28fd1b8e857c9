/*
 * A whole file as plain lists, maps and scalars, with no meaning put on any key. Equal containers
 * are stored once, so it takes room in proportion to what is distinct in the file.
 */
#pragma once

#include "base/intern.h"

enum datum_kind {
    DATUM_NULL,
    DATUM_BOOL,
    DATUM_NATURAL,
    DATUM_NEGATIVE, /* In two's complement. */
    DATUM_REAL,     /* The bits of a double. */
    DATUM_DIGITS,   /* An integer beyond 64 bits, as a string id. */
    DATUM_TEXT,     /* A string id. */
    DATUM_LIST,     /* A container id, as is the next. */
    DATUM_MAP,
    DATUM_TOO_LARGE, /* An integer whose digits would take too long to work out. */
    DATUM_OTHER,     /* Bytes, a set, an instance of a class: its contents are not kept. */
};

struct __attribute__((packed)) datum {
    uint8_t kind; /* An enum datum_kind. */
    uint64_t bits;
};

/** In a map, keys and values take turns and both count. */
struct data_items {
    const struct datum *of;
    size_t count;
};

struct container_facts {
    uint64_t size; /* Its values and the bytes of its text, were nothing shared. It saturates. */
    uint8_t depth; /* 1 if it holds no container. */
    bool is_shared;
};

/** A container's id is higher than those of the containers in it. */
struct plain_data {
    struct intern_table strings;
    struct intern_table containers; /* A key is the container's own datum kind, and its items. */
    VEC(struct container_facts) facts;
    struct datum root;
};

void plain_data_deinit(struct plain_data *data);

static inline bool datum_is_container(struct datum datum)
{
    return datum.kind == DATUM_LIST || datum.kind == DATUM_MAP;
}

static inline double datum_real(struct datum datum)
{
    uint64_t bits = datum.bits;
    double number;
    memcpy(&number, &bits, sizeof(number));
    return number;
}

static inline struct slice plain_data_text(const struct plain_data *data, struct datum datum)
{
    return intern_key(&data->strings, (uint32_t)datum.bits);
}

static inline struct data_items plain_data_items(const struct plain_data *data,
                                                 struct datum container)
{
    struct slice key = intern_key(&data->containers, (uint32_t)container.bits);
    return (struct data_items){(const void *)(key.data + 1), key.length / sizeof(struct datum)};
}

static inline struct datum plain_data_container(const struct plain_data *data, uint32_t id)
{
    return (struct datum){(uint8_t)intern_key(&data->containers, id).data[0], id};
}

/** The value under a key of a map, or null. */
struct datum plain_data_member(const struct plain_data *data, struct datum map, const char *key);
