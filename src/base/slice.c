#include "base/slice.h"

#include "base/common.h"

int slice_compare(struct slice a, struct slice b)
{
    size_t shared = MIN(a.length, b.length);
    int order = shared ? memcmp(a.data, b.data, shared) : 0;
    return order ? order : COMPARE(a.length, b.length);
}

bool slice_is(struct slice text, const char *word)
{
    return text.length == strlen(word) && slice_starts_with(text, word);
}

bool slice_starts_with(struct slice text, const char *prefix)
{
    size_t length = strlen(prefix);
    return length == 0 || (text.length >= length && memcmp(text.data, prefix, length) == 0);
}

bool slice_ends_with(struct slice text, const char *suffix)
{
    size_t length = strlen(suffix);
    return text.length >= length && slice_is(slice_from(text, text.length - length), suffix);
}

bool slice_contains(struct slice text, const char *word)
{
    return slice_find(text, word) != SLICE_NOT_FOUND;
}

size_t slice_find(struct slice text, const char *word)
{
    size_t length = strlen(word);
    if (length == 0)
        return 0;

    for (size_t at = 0; at + length <= text.length; at++) {
        const char *first = memchr(text.data + at, word[0], text.length - length - at + 1);
        if (!first)
            break;
        at = (size_t)(first - text.data);
        if (memcmp(first, word, length) == 0)
            return at;
    }
    return SLICE_NOT_FOUND;
}

size_t slice_find_last_of(struct slice text, const char *characters)
{
    for (size_t at = text.length; at-- > 0;) {
        if (text.data[at] && strchr(characters, text.data[at]))
            return at;
    }
    return SLICE_NOT_FOUND;
}

struct slice slice_after_last(struct slice text, const char *separators)
{
    size_t at = slice_find_last_of(text, separators);
    return at == SLICE_NOT_FOUND ? text : slice_from(text, at + 1);
}

struct slice slice_split(struct slice *rest, char separator)
{
    if (!rest->length)
        return *rest;

    const char *end = memchr(rest->data, separator, rest->length);
    struct slice field = end ? slice_until(*rest, (size_t)(end - rest->data)) : *rest;
    *rest = slice_from(*rest, end ? field.length + 1 : field.length);
    return field;
}

struct slice slice_trim(struct slice text)
{
    while (text.length && is_space(text.data[0]))
        text = slice_from(text, 1);
    while (text.length && is_space(text.data[text.length - 1]))
        text.length--;
    return text;
}

struct slice slice_skip_byte_order_mark(struct slice text)
{
    /* There can be two, if a tool read the first as text and then added its own. */
    while (slice_starts_with(text, "\xEF\xBB\xBF"))
        text = slice_from(text, 3);
    return text;
}

size_t slice_count_leading_digits(struct slice text)
{
    size_t count = 0;
    while (count < text.length && is_digit(text.data[count]))
        count++;
    return count;
}

bool slice_any(bool (*test)(struct slice, const char *), struct slice text,
               const char *const *words)
{
    for (; *words; words++) {
        if (test(text, *words))
            return true;
    }
    return false;
}

bool slice_is_among(struct slice text, const char *words)
{
    for (struct slice rest = slice_of(words); rest.length;) {
        if (!slice_compare(slice_split(&rest, ' '), text))
            return true;
    }
    return false;
}
