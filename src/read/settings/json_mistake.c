#include "read/settings/json_mistake.h"

#include "base/utf8.h"

#include <stdio.h>

#define NUMBER_CHARACTERS "0123456789+-.eE"
#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_" NUMBER_CHARACTERS

enum {
    QUOTED_CELLS = 30
};

struct proofreader {
    const char *start;
    struct slice rest;
    const char *comma; /* The last token, if it was one. */
    bool follows_value;
    size_t depth;
};

static bool is_any_of(char c, const char *characters)
{
    return c && strchr(characters, c);
}

static struct slice leading(struct slice text, const char *characters)
{
    size_t length = 0;
    while (length < text.length && is_any_of(text.data[length], characters))
        length++;
    return slice_until(text, length);
}

static struct error *mistake(const struct proofreader *reader, const char *place, const char *cause)
{
    uint64_t line = 1;
    for (const char *at = reader->start; at < place; at++)
        line += *at == '\n' || (*at == '\r' && (at + 1 == place || at[1] != '\n'));
    return error_at(error_create(ERROR_INVALID, "invalid JSON: %s", cause), "line", line);
}

static struct error *check_string(const struct proofreader *reader, size_t *length)
{
    struct slice text = reader->rest;
    for (size_t i = 1; i < text.length && text.data[i] != '\n'; i++) {
        if (text.data[i] == '"') {
            *length = i + 1;
            return NULL;
        }
        if (text.data[i] == '\\' && ++i < text.length && !is_any_of(text.data[i], "\"\\/bfnrtu"))
            return mistake(reader, text.data, "a backslash in a string must be doubled");
    }
    return mistake(reader, text.data, "a string lacks its closing quote");
}

static struct error *check_word(const struct proofreader *reader, struct slice word)
{
    static const char *const CONSTANTS[] = {"true", "false", "null", NULL};
    if (slice_any(slice_is, word, CONSTANTS) ||
        leading(word, NUMBER_CHARACTERS).length == word.length)
        return NULL;

    char cause[ERROR_PART_SIZE];
    snprintf(cause, sizeof(cause), "%.*s is no number, true, false or text in double quotes",
             (int)utf8_fit(word, QUOTED_CELLS).length, word.data);
    return mistake(reader, word.data, cause);
}

static struct error *stray_character(const struct proofreader *reader)
{
    static const char *const COMMENTS[] = {"#", "//", "/*", NULL};
    static const char *const QUOTES[] = {"'", "‘", "’", "“", "”", "„", "«", "`", NULL};
    if (slice_any(slice_starts_with, reader->rest, COMMENTS))
        return mistake(reader, reader->rest.data, "it can have no comments");

    char cause[ERROR_PART_SIZE];
    snprintf(cause, sizeof(cause),
             slice_any(slice_starts_with, reader->rest, QUOTES)
                 ? "text takes straight double quotes, not %s"
                 : "%s is out of place",
             utf8_name_character(reader->rest).text);
    return mistake(reader, reader->rest.data, cause);
}

static struct error *check_value(const struct proofreader *reader, size_t *length)
{
    const char *start = reader->rest.data;
    struct slice word = leading(reader->rest, WORD_CHARACTERS);
    if (!word.length && !is_any_of(*start, "\"{["))
        return stray_character(reader);
    if (reader->follows_value)
        return mistake(reader, start,
                       reader->depth ? "a comma or a colon is missing before this"
                                     : "more follows the last bracket");

    *length = MAX(word.length, (size_t)1);
    return *start == '"' ? check_string(reader, length) : check_word(reader, word);
}

static struct error *check_token(struct proofreader *reader)
{
    char first = reader->rest.data[0];
    bool closes = is_any_of(first, "}]"), opens = is_any_of(first, "{[");
    bool separates = is_any_of(first, ",:");
    size_t length = 1;
    if (closes && reader->comma)
        return mistake(reader, reader->comma, "the last item must have no comma after it");
    if (!closes && !separates)
        TRY(check_value(reader, &length));

    reader->comma = first == ',' ? reader->rest.data : NULL;
    reader->follows_value = !opens && !separates;
    reader->depth = reader->depth + opens - (closes && reader->depth);
    reader->rest = slice_trim(slice_from(reader->rest, length));
    return NULL;
}

struct error *json_mistake(struct slice text, const char *stop)
{
    struct proofreader reader = {.start = text.data, .rest = slice_trim(text)};
    while (reader.rest.length)
        TRY(check_token(&reader));
    if (reader.depth)
        return mistake(&reader, reader.rest.data, "a closing bracket is missing");
    return mistake(&reader, stop, "a key, a value or a bracket is missing or misplaced");
}
