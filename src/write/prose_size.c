#include "write/prose_size.h"

#include <stdio.h>

/* A size is SIZE_START, any sign, its bytes, SIZE_SHOWN, what people see, and SIZE_END. */
#define SIZE_START "\x04"
#define SIZE_SHOWN "\x05"
#define SIZE_END "\x06"

static const char *sign_of(int64_t change)
{
    return change < 0 ? "-" : change > 0 ? "+" : "";
}

static struct number_text mark_size(const char *sign, uint64_t bytes, const char *shown)
{
    /* A change is below 2^63, so its sign takes the place of a twentieth digit. */
    char exact[24];
    snprintf(exact, sizeof(exact), "%.1s%.20s", sign,
             integer_format((struct integer){bytes, false}).text);

    struct number_text out;
    snprintf(out.text, sizeof(out.text), SIZE_START "%.20s" SIZE_SHOWN "%.24s" SIZE_END, exact,
             shown);
    return out;
}

struct number_text size_shown_as(uint64_t bytes, const char *shown)
{
    return mark_size("", bytes, shown);
}

struct number_text size_in_prose(uint64_t bytes)
{
    return size_shown_as(bytes, size_format(bytes).text);
}

struct number_text change_in_prose(int64_t bytes)
{
    return mark_size(sign_of(bytes), magnitude_of(bytes), change_format(bytes).text);
}

struct size_range size_range_in_prose(uint64_t low, uint64_t high)
{
    struct size_range out = {""};
    if (strcmp(size_format(low).text, size_format(high).text) != 0)
        snprintf(out.text, sizeof(out.text), "%s to %s", size_in_prose(low).text,
                 size_in_prose(high).text);
    return out;
}

static struct number_text spell_exactly(const char *sign, uint64_t bytes)
{
    struct number_text out;
    snprintf(out.text, sizeof(out.text), "%.1s%.30s byte%s", sign, count_format(bytes).text,
             plural(bytes));
    return out;
}

struct number_text exact_size_format(uint64_t bytes)
{
    return spell_exactly("", bytes);
}

struct number_text exact_change_format(int64_t bytes)
{
    return spell_exactly(sign_of(bytes), magnitude_of(bytes));
}

/** `text` follows a SIZE_START. It is left alone unless the rest of a size is there. */
static bool take_rest_of_size(struct slice *text, struct marked_size *ret)
{
    const char *sign = slice_starts_with(*text, "-")   ? "-"
                       : slice_starts_with(*text, "+") ? "+"
                                                       : "";
    struct slice rest = slice_from(*text, strlen(sign));
    struct slice digits = slice_split(&rest, SIZE_SHOWN[0]);
    struct integer bytes;
    if (!slice_contains(rest, SIZE_END) || !integer_parse(digits, &bytes) || bytes.negative)
        return false;

    ret->exact = spell_exactly(sign, bytes.bits);
    ret->shown = slice_split(&rest, SIZE_END[0]);
    *text = rest;
    return true;
}

bool take_marked_size(struct slice *prose, struct marked_size *ret)
{
    for (size_t at = 0; at < prose->length; at++) {
        struct slice rest = slice_from(*prose, at + 1);
        if (prose->data[at] == SIZE_START[0] && take_rest_of_size(&rest, ret)) {
            ret->before = slice_until(*prose, at);
            *prose = rest;
            return true;
        }
    }
    return false;
}

static char *move_text(char *to, struct slice text)
{
    memmove(to, text.data, text.length);
    return to + text.length;
}

void prose_unmark_sizes(char *prose)
{
    struct slice rest = slice_of(prose);
    for (struct marked_size size; take_marked_size(&rest, &size);)
        prose = move_text(move_text(prose, size.before), size.shown);
    *move_text(prose, rest) = '\0';
}
