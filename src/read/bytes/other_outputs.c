#include "read/bytes/other_outputs.h"

#include "base/number.h"

enum {
    RAW_EVENT_FIELDS = 4, /* A time, an action, bytes and a category. */
    LAST_RAW_ACTION = 4,
    FEWEST_CATEGORIES = 8,
    TIME_DIGITS = 16, /* Of a Unix time in microseconds. */
};

/** Consumes any space and then `wanted`, if that comes next. */
static bool take(struct slice *text, char wanted)
{
    *text = slice_trim(*text);
    bool is_next = text->length && text->data[0] == wanted;
    *text = slice_from(*text, is_next);
    return is_next;
}

bool is_python_text(struct slice start)
{
    static const char *const KEYS[] = {
        "'device_traces':", "'total_size':", "'allocated_size':", NULL};
    struct slice text = slice_skip_byte_order_mark(start);
    take(&text, '[');
    return take(&text, '{') && take(&text, '\'') && slice_any(slice_contains, start, KEYS);
}

bool is_memory_summary(struct slice start)
{
    /* A snapshot in JSON may have the table under a key of its own. */
    struct slice text = slice_skip_byte_order_mark(start);
    take(&text, '[');
    return !(take(&text, '{') && take(&text, '"')) && slice_contains(start, "|  ") &&
           slice_contains(start, " memory summary, device ID ");
}

/** The first few integers of a list, and how many it has. */
struct integers {
    struct slice first[RAW_EVENT_FIELDS];
    size_t count;
};

/** Consumes integers and the commas between them. */
static struct integers take_integers(struct slice *text)
{
    struct integers found = {0};
    do {
        take(text, '-');
        struct slice digits = slice_until(*text, slice_count_leading_digits(*text));
        if (!digits.length)
            break;
        if (found.count < RAW_EVENT_FIELDS)
            found.first[found.count] = digits;
        found.count++;
        *text = slice_from(*text, digits.length);
    } while (take(text, ','));
    return found;
}

/** Memory that is older than the profile has the time -1. */
static bool is_raw_event(const struct integers *event)
{
    struct integer action;
    return event->count == RAW_EVENT_FIELDS &&
           (slice_is(event->first[0], "1") || event->first[0].length >= TIME_DIGITS) &&
           integer_parse(event->first[1], &action) && action.bits && action.bits <= LAST_RAW_ACTION;
}

bool is_memory_timeline(struct slice start)
{
    struct slice text = slice_skip_byte_order_mark(start);
    if (take(&text, '<'))
        return slice_contains(start, "<title>GPU Memory Timeline HTML</title>");

    bool is_list = take(&text, '[');
    if (!is_list || !take(&text, '['))
        return false;

    /* The totals are a list of times, which may go on beyond `start`, and a list of rows. */
    struct integers first = take_integers(&text);
    if (!text.length)
        return first.count && first.first[0].length >= TIME_DIGITS;
    if (!take(&text, ']'))
        return false;
    if (is_raw_event(&first))
        return true;
    if (!take(&text, ',') || !take(&text, '['))
        return false;
    if (!first.count)
        return take(&text, ']');
    return take(&text, '[') && (take_integers(&text).count >= FEWEST_CATEGORIES || !text.length);
}
