/* Takes apart a JSON list or object that is in memory, and whose brackets and quotes match. */
#pragma once

#include "base/error.h"
#include "base/slice.h"

struct json_members {
    struct slice rest;
    bool is_object;
    bool is_first;
    bool is_damaged; /* Set if the walk ended at something that is not JSON. */
};

/** Any other value has no members. */
struct json_members json_members_of(struct slice value);

/** `key` is without its quotes and keeps its escapes; in a list it is empty. */
bool json_members_next(struct json_members *members, struct slice *key, struct slice *value);

/** What is between the quotes of a string; any other value as it is. */
static inline struct slice json_unquoted(struct slice value)
{
    bool is_string = value.length >= 2 && value.data[0] == '"';
    return is_string ? (struct slice){value.data + 1, value.length - 2} : value;
}

struct json_size {
    size_t parts; /* Roughly the number of values. */
    size_t depth;
};

/** Measures text that may be invalid, to check the limits before cJSON builds a tree. */
struct json_size json_size_of(struct slice text);
