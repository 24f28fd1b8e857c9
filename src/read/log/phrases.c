#include "read/log/phrases.h"

#include "base/utf8.h"

enum {
    LONGEST_COLOR = 40,
    MOST_BACKSLASHES = 8, /* Text that was escaped three times has four. */
    LONGEST_NUMBER = 30,
    PHRASE_REACH = 160, /* How much text may hold a short phrase, with its colours. */
};

static size_t count_backslashes(struct slice text)
{
    size_t count = 0;
    while (count < MIN(text.length, (size_t)MOST_BACKSLASHES) && text.data[count] == '\\')
        count++;
    return count;
}

/** The length of the escape character, as it is or as JSON, Python or syslog spell it; or 0. */
static size_t escape_length(struct slice text)
{
    static const char *const SPELLINGS[] = {"u001b", "u001B", "x1b", "033"};
    if (text.data[0] == '\033')
        return 1;

    size_t lead = text.data[0] == '#' ? 1 : count_backslashes(text);
    for (size_t i = 0; lead && i < COUNT_OF(SPELLINGS); i++) {
        if (slice_starts_with(slice_from(text, lead), SPELLINGS[i]))
            return lead + strlen(SPELLINGS[i]);
    }
    return 0;
}

/** The length of the colour code that `text`, which is not empty, begins with; or 0. */
static size_t color_length(struct slice text)
{
    size_t at = escape_length(text), end = MIN(text.length, (size_t)LONGEST_COLOR);
    if (!at || at >= end || text.data[at++] != '[')
        return 0;
    while (at < end && text.data[at] >= '0' && text.data[at] <= '?')
        at++;
    return at < end && text.data[at] >= '@' && text.data[at] <= '~' ? at + 1 : 0;
}

/** The same for all that counts for nothing. */
static size_t filler_length(struct slice text)
{
    if (is_space(text.data[0]))
        return 1;
    if (text.data[0] == '\xC2')
        return slice_starts_with(text, "\xC2\xA0") ? 2 : 0;

    size_t lead = count_backslashes(text);
    if (lead && lead < text.length && text.data[lead] && strchr("nrt", text.data[lead]))
        return lead + 1;
    return color_length(text);
}

static struct slice skip_filler(struct slice text)
{
    for (size_t length; text.length && (length = filler_length(text));)
        text = slice_from(text, length);
    return text;
}

bool take_phrase(struct slice *text, const char *phrase)
{
    struct slice rest = *text;
    for (; *phrase; phrase++) {
        if (*phrase == ' ')
            continue;
        rest = skip_filler(rest);
        if (!rest.length || rest.data[0] != *phrase)
            return false;
        rest = slice_from(rest, 1);
    }
    *text = rest;
    return true;
}

/** Copies digits, and points if `has_point`. A terminal may have wrapped the line among them. */
static struct slice take_digits(struct slice *text, bool has_point, char room[LONGEST_NUMBER])
{
    size_t length = 0;
    for (struct slice rest = skip_filler(*text); length < LONGEST_NUMBER && rest.length;) {
        if (!is_digit(rest.data[0]) && !(has_point && rest.data[0] == '.'))
            break;
        room[length++] = rest.data[0];
        *text = slice_from(rest, 1);
        rest = slice_starts_with(*text, " ") ? *text : skip_filler(*text);
    }
    return (struct slice){room, length};
}

bool take_number(struct slice *text, uint64_t *ret)
{
    char room[LONGEST_NUMBER];
    struct slice rest = *text;
    struct integer number;
    if (!integer_parse(take_digits(&rest, false, room), &number))
        return false;
    *text = rest;
    *ret = number.bits;
    return true;
}

static bool take_unit(struct slice *text, uint64_t *ret)
{
    static const char *const UNITS[] = {"bytes", "KiB", "MiB", "GiB", "TiB"};
    for (size_t i = 0; i < COUNT_OF(UNITS); i++) {
        *ret = (uint64_t)1 << (10 * i);
        if (take_phrase(text, UNITS[i]))
            return true;
    }
    return false;
}

bool take_size(struct slice *text, struct rounded *ret)
{
    char room[LONGEST_NUMBER];
    struct slice rest = *text, digits = take_digits(&rest, true, room);
    struct amount amount;
    uint64_t unit, bytes;
    if (!amount_parse(digits, &amount) || !take_unit(&rest, &unit))
        return false;

    /* Half of the last digit. */
    uint64_t error = unit / 2;
    slice_split(&digits, '.');
    for (size_t i = 0; i < digits.length; i++)
        error = (error + 9) / 10;

    bool is_known = amount_scale(amount, unit, &bytes) && bytes < LARGEST_FIGURE;
    *ret = is_known ? (struct rounded){bytes, error + (unit > 1), true} : (struct rounded){0};
    *text = rest;
    return true;
}

bool take_control_character(struct slice *text, uint64_t *ret)
{
    if (!text->length)
        return false;

    size_t lead = count_backslashes(*text), length = 1;
    struct slice escape = slice_from(*text, lead);
    uint32_t code = (uint8_t)text->data[0];
    if (lead) {
        size_t digits = slice_starts_with(escape, "u") ? 4 : slice_starts_with(escape, "x") ? 2 : 0;
        if (!digits || !utf8_parse_escape(slice_from(escape, 1), digits, &code))
            return false;
        length = lead + 1 + digits;
    }
    if (code >= ' ' || color_length(*text))
        return false;

    *text = slice_from(*text, length);
    *ret = code;
    return true;
}

/** Consumes an escape, and returns its character. Others than these three stay as they are. */
static char take_escape(struct slice *text, size_t backslashes)
{
    size_t lead = count_backslashes(*text);
    if (lead >= 2 * backslashes) {
        *text = slice_from(*text, 2 * backslashes);
        return '\\';
    }

    struct slice rest = slice_from(*text, lead);
    bool is_quote = slice_starts_with(rest, "\"");
    bool is_break = slice_starts_with(rest, "n") || slice_starts_with(rest, "r");
    *text = slice_from(rest, is_quote || is_break);
    if (is_quote)
        return '"';
    return is_break ? '\n' : '\\';
}

void add_plain_text(struct buffer *out, struct slice text, size_t backslashes)
{
    while (text.length) {
        size_t color = color_length(text), run = 1;
        if (color) {
            text = slice_from(text, color);
        } else if (backslashes && text.data[0] == '\\') {
            buffer_add_byte(out, take_escape(&text, backslashes));
        } else {
            while (run < text.length && text.data[run] != '\033' && text.data[run] != '\\' &&
                   text.data[run] != '#')
                run++;
            buffer_add(out, slice_until(text, run));
            text = slice_from(text, run);
        }
    }
}

bool ends_with_phrase(struct slice text, const char *phrase)
{
    for (size_t back = 1; back <= MIN(text.length, (size_t)PHRASE_REACH); back++) {
        struct slice rest = slice_from(text, text.length - back);
        if (rest.data[0] == phrase[0] && take_phrase(&rest, phrase))
            return !skip_filler(rest).length;
    }
    return false;
}
