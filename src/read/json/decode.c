/*
 * cJSON rounds integers above 2^53, ends a string at \u0000, and rejects the lone surrogates and
 * the NaN that Python writes. So these are rewritten before cJSON sees them, with bytes that valid
 * UTF-8 never holds, and restored afterwards. For a conversion, so are floating-point numbers.
 */
#include "read/json/decode.h"

#include "base/bounds.h"
#include "base/utf8.h"
#include "read/json/members.h"

#include <cJSON.h>
#include <errno.h>

#define NUMBER_MARK '\xFF' /* Begins a string that stands for a number. */
#define NUL_MARK '\xFE'

enum {
    SAFE_DIGITS = 15,
    ESCAPE_LENGTH = 6,
    QUOTED_BYTES = 24
};

static bool read_unicode_escape(struct slice text, uint32_t *ret)
{
    return slice_starts_with(text, "\\u") && utf8_parse_escape(slice_from(text, 2), 4, ret);
}

/** Each rewrite_ function copies what `text` begins with, and returns its length. */
static size_t rewrite_escape(struct buffer *out, struct slice text)
{
    uint32_t unit, low;
    if (!read_unicode_escape(text, &unit)) {
        size_t length = MIN(text.length, (size_t)2);
        buffer_add(out, slice_until(text, length));
        return length;
    }

    bool is_pair = (unit & 0xFC00) == 0xD800 &&
                   read_unicode_escape(slice_from(text, ESCAPE_LENGTH), &low) &&
                   (low & 0xFC00) == 0xDC00;
    size_t length = is_pair ? 2 * ESCAPE_LENGTH : ESCAPE_LENGTH;
    if (unit == 0)
        buffer_add_byte(out, NUL_MARK);
    else if (!is_pair && (unit & 0xF800) == 0xD800)
        utf8_encode(out, unit);
    else
        buffer_add(out, slice_until(text, length));
    return length;
}

static bool is_plain_in_string(char c)
{
    return c != '"' && c != '\\' && c != NUMBER_MARK && c != NUL_MARK && c != '\0';
}

static size_t rewrite_string(struct buffer *out, struct slice text)
{
    size_t copied = 0;
    size_t at = 1;
    for (;;) {
        while (at < text.length && is_plain_in_string(text.data[at]))
            at++;
        if (at == text.length || text.data[at] == '"')
            break;

        buffer_add(out, slice_from(slice_until(text, at), copied));
        if (text.data[at] == '\\')
            at += rewrite_escape(out, slice_from(text, at));
        else if (text.data[at++] == '\0')
            buffer_add_byte(out, NUL_MARK);
        else
            utf8_encode(out, REPLACEMENT_CHARACTER);
        copied = at;
    }

    size_t length = MIN(at + 1, text.length);
    buffer_add(out, slice_from(slice_until(text, length), copied));
    return length;
}

static bool is_in_word(char c)
{
    return is_digit(c) || c == '-' || c == '+' || c == '.' || (unsigned)((c | 0x20) - 'a') < 26;
}

static size_t rewrite_word(struct buffer *out, struct slice text, bool keeps_reals)
{
    struct slice word = slice_until(text, 0);
    while (word.length < text.length && is_in_word(text.data[word.length]))
        word.length++;

    struct slice magnitude = slice_from(word, word.data[0] == '-');
    size_t digits = slice_count_leading_digits(magnitude);
    bool is_named = !digits && (slice_is(magnitude, "NaN") || slice_is(magnitude, "Infinity"));
    if (digits == magnitude.length ? digits > SAFE_DIGITS : keeps_reals && (digits || is_named)) {
        buffer_add_byte(out, '"');
        buffer_add_byte(out, NUMBER_MARK);
        buffer_add(out, word);
        buffer_add_byte(out, '"');
    } else if (is_named) {
        buffer_add_text(out, "1e999");
    } else {
        buffer_add(out, word);
    }
    return word.length;
}

static size_t rewrite_punctuation(struct buffer *out, struct slice text)
{
    size_t length = 1;
    while (length < text.length && text.data[length] != '"' && !is_in_word(text.data[length]))
        length++;
    buffer_add(out, slice_until(text, length));
    return length;
}

static void rewrite(struct buffer *out, struct slice text, bool keeps_reals)
{
    while (text.length) {
        size_t length = text.data[0] == '"'        ? rewrite_string(out, text)
                        : is_in_word(text.data[0]) ? rewrite_word(out, text, keeps_reals)
                                                   : rewrite_punctuation(out, text);
        text = slice_from(text, length);
    }
}

static struct error *push_number(struct document *document, const char *text)
{
    struct value_store *store = &document->schema->store;
    const char *magnitude = text + (text[0] == '-');
    struct value value;
    char *end = NULL;
    if (magnitude[strspn(magnitude, "0123456789")])
        value = value_of_double(store, strtod(text, &end));
    else
        TRY(value_make_integer(store, slice_of(text), &value));

    if (end && *end)
        return advise_damaged(error_create(ERROR_INVALID, "invalid JSON near '%.24s'", text));
    return VEC_PUSH(&document->stack.values, value);
}

static struct error *push_string(struct document *document, char *string)
{
    struct slice text = slice_of(string);
    if (string[0] == NUMBER_MARK)
        return push_number(document, string + 1);

    for (char *mark = string; (mark = strchr(mark, NUL_MARK)); mark++)
        *mark = '\0';

    struct value value;
    TRY(value_make_text(&document->schema->store, text, &value));
    return VEC_PUSH(&document->stack.values, value);
}

/** In a conversion, only integers reach cJSON as numbers. */
static struct value value_of_number(const struct document *document, double number)
{
    const struct value_store *store = &document->schema->store;
    return store->literal && number > -1e15 && number < 1e15
               ? value_of_integer((struct integer){(uint64_t)(int64_t)number, number < 0})
               : value_of_double(store, number);
}

static struct error *push_children(struct document *document, const cJSON *parent);

static struct error *push_item(struct document *document, const cJSON *item)
{
    if (cJSON_IsString(item))
        return push_string(document, item->valuestring);
    if (cJSON_IsNumber(item))
        return VEC_PUSH(&document->stack.values, value_of_number(document, item->valuedouble));
    if (!cJSON_IsArray(item) && !cJSON_IsObject(item))
        return VEC_PUSH(&document->stack.values, cJSON_IsBool(item)
                                                     ? value_of_bool(cJSON_IsTrue(item))
                                                     : value_of_kind(VALUE_NULL));

    size_t base = document->stack.values.count;
    TRY(push_children(document, item));
    return value_stack_close(&document->stack, &document->schema->store,
                             cJSON_IsObject(item) ? VALUE_MAP : VALUE_LIST, base);
}

/** The scanner has already bounded the depth. */
static struct error *push_children(struct document *document, const cJSON *parent)
{
    for (const cJSON *child = parent->child; child; child = child->next) {
        if (cJSON_IsObject(parent))
            TRY(push_string(document, child->string));
        TRY(push_item(document, child));
    }
    return NULL;
}

static struct error *syntax_error(struct slice text, const char *stop)
{
    size_t at = MIN((size_t)(stop - text.data), text.length);
    size_t start = at - MIN(at, (size_t)QUOTED_BYTES / 2);
    int length = (int)MIN(text.length - start, (size_t)QUOTED_BYTES);
    return advise_damaged(
        error_create(ERROR_INVALID, "invalid JSON near '%.*s'", length, text.data + start));
}

static struct error *decode_with_library(struct document *document, struct slice raw)
{
    if (raw.length > MAX_VALUE_PARTS && json_size_of(raw).parts > MAX_VALUE_PARTS)
        return error_value_too_large();

    struct slice text;
    buffer_truncate(&document->scratch, 0);
    rewrite(&document->scratch, raw, document->schema->store.literal);
    TRY(buffer_finish(&document->scratch, &text));

    const char *stop = text.data;
    errno = 0;
    cJSON *item = cJSON_ParseWithLengthOpts(text.data, text.length + 1, &stop, true);
    if (!item)
        return errno == ENOMEM ? error_no_memory() : syntax_error(text, stop);

    struct error *err = push_item(document, item);
    cJSON_Delete(item);
    return err;
}

static bool is_plain_string(struct slice raw)
{
    size_t at = 1;
    while (at < raw.length && is_plain_in_string(raw.data[at]))
        at++;
    return raw.data[0] == '"' && at + 1 == raw.length;
}

/* An event is mostly integers and words, and a call to cJSON costs more than all the rest of it. */
struct error *json_decode(struct document *document, struct slice raw)
{
    struct integer number;
    if (integer_parse(raw, &number))
        return VEC_PUSH(&document->stack.values, value_of_integer(number));
    if (!is_plain_string(raw))
        return decode_with_library(document, raw);

    struct value text;
    TRY(value_make_text(&document->schema->store, (struct slice){raw.data + 1, raw.length - 2},
                        &text));
    return VEC_PUSH(&document->stack.values, text);
}
