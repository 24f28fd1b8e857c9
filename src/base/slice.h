/* A borrowed run of bytes. It may hold NULs and invalid UTF-8, and needs no terminator. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

struct slice {
    const char *data;
    size_t length;
};

#define SLICE_NOT_FOUND ((size_t)-1)

static inline struct slice slice_of(const char *text)
{
    return (struct slice){text, strlen(text)};
}

/** The bytes from `start` on, and the bytes before `end`. Both must lie within the slice. */
static inline struct slice slice_from(struct slice text, size_t start)
{
    return (struct slice){text.data + start, text.length - start};
}

static inline struct slice slice_until(struct slice text, size_t end)
{
    return (struct slice){text.data, end};
}

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool is_space(char c)
{
    return c == ' ' || c == '\t' || c == '\n' || c == '\r';
}

/** Makes the first letter upper case. */
static inline void capitalise(char *text)
{
    if (text[0] >= 'a' && text[0] <= 'z')
        text[0] = (char)(text[0] - 'a' + 'A');
}

/** Orders bytewise, as strcmp() does. */
int slice_compare(struct slice a, struct slice b);
bool slice_is(struct slice text, const char *word);
bool slice_starts_with(struct slice text, const char *prefix);
bool slice_ends_with(struct slice text, const char *suffix);
bool slice_contains(struct slice text, const char *word);

/** These give an index, or SLICE_NOT_FOUND. */
size_t slice_find(struct slice text, const char *word);
size_t slice_find_last_of(struct slice text, const char *characters);

/** What follows the last of any of `separators`; all of `text` if it has none. */
struct slice slice_after_last(struct slice text, const char *separators);
/** The length of a path up to and including its last '/'. */
static inline size_t directory_length(struct slice path)
{
    return path.length - slice_after_last(path, "/").length;
}

static inline struct slice slice_common_start(struct slice a, struct slice b)
{
    size_t same = 0;
    while (same < a.length && same < b.length && a.data[same] == b.data[same])
        same++;
    return slice_until(a, same);
}

/** Removes the first field and its separator from `rest`, and returns the field. */
struct slice slice_split(struct slice *rest, char separator);
struct slice slice_trim(struct slice text);
struct slice slice_skip_byte_order_mark(struct slice text);
size_t slice_count_leading_digits(struct slice text);

/** Whether `text` is one of `words`, which are joined by spaces. */
bool slice_is_among(struct slice text, const char *words);

/** Whether `test(text, word)` holds for any of `words`, which end with NULL. */
bool slice_any(bool (*test)(struct slice, const char *), struct slice text,
               const char *const *words);
