/* Finds where JSON values end. Inside a value it looks only at strings and brackets. */
#include "base/bounds.h"
#include "base/utf8.h"
#include "read/json/decode.h"

/** How far a scan has come, so that it can go on in the next window. */
struct extent {
    unsigned depth;
    unsigned max_depth;
    bool in_string;
    bool after_backslash;
    bool is_complete;
    uint8_t closers[MAX_NESTING];
};

static struct error *unexpected(const struct source *in, const uint8_t *at, const char *expected)
{
    struct slice rest = {(const char *)at, (size_t)(in->end - at)};
    struct error *err = error_create(ERROR_INVALID, "invalid JSON: expected %s, found %s", expected,
                                     utf8_name_character(rest).text);
    return advise_damaged(source_error_at(in, source_offset(in) + (uint64_t)(at - in->at), err));
}

/** Afterwards the window holds at least one byte. */
static inline struct error *skip_space(struct source *in)
{
    for (;; in->at++) {
        if (in->at == in->end)
            TRY(source_require(in, 1));
        if (!is_space((char)*in->at))
            return NULL;
    }
}

static inline struct error *expect(struct source *in, char wanted, const char *description)
{
    TRY(skip_space(in));
    if (*in->at != (uint8_t)wanted)
        return unexpected(in, in->at, description);
    in->at++;
    return NULL;
}

static const uint8_t *scan_string(struct extent *extent, const uint8_t *at, const uint8_t *end)
{
    while (at < end) {
        const uint8_t *quote = memchr(at, '"', (size_t)(end - at));
        const uint8_t *stop = quote ? quote : end;

        /* An odd run of backslashes escapes what follows it. The run may span two windows. */
        const uint8_t *run = stop;
        while (run > at && run[-1] == '\\')
            run--;
        bool is_escaped = ((stop - run) % 2 == 1) != (run == at && extent->after_backslash);

        extent->after_backslash = !quote && is_escaped;
        at = quote ? quote + 1 : end;
        if (quote && !is_escaped) {
            extent->in_string = false;
            break;
        }
    }
    return at;
}

static struct error *scan_bracket(struct extent *extent, const struct source *in, const uint8_t *at)
{
    if (*at == '[' || *at == '{') {
        if (extent->depth >= extent->max_depth)
            return source_error_at(in, source_offset(in) + (uint64_t)(at - in->at),
                                   error_too_deep());
        extent->closers[extent->depth++] = *at == '[' ? ']' : '}';
        return NULL;
    }

    uint8_t closer = extent->closers[--extent->depth];
    return *at == closer ? NULL : unexpected(in, at, closer == ']' ? "']'" : "'}'");
}

/** Scans a string, list or object from `*length` bytes into the window. */
static struct error *scan_nested(struct extent *extent, const struct source *in, size_t *length)
{
    static const bool MATTERS[256] = {['"'] = 1, ['['] = 1, [']'] = 1, ['{'] = 1, ['}'] = 1};

    const uint8_t *at = in->at + *length;
    while (at < in->end && !extent->is_complete) {
        if (extent->in_string) {
            at = scan_string(extent, at, in->end);
        } else if (!MATTERS[*at]) {
            at++;
            continue;
        } else if (*at == '"') {
            extent->in_string = true;
            at++;
        } else {
            TRY(scan_bracket(extent, in, at++));
        }
        extent->is_complete = extent->depth == 0 && !extent->in_string;
    }
    *length = (size_t)(at - in->at);
    return NULL;
}

static bool is_in_word(uint8_t byte)
{
    static const bool ENDS_WORD[256] = {
        [','] = 1, [':'] = 1, ['['] = 1, [']'] = 1, ['{'] = 1, ['}'] = 1, ['"'] = 1};
    return byte > ' ' && !ENDS_WORD[byte];
}

/** Scans a number or a word such as `true`. */
static void scan_word(struct extent *extent, const struct source *in, size_t *length)
{
    const uint8_t *at = in->at + *length;
    while (at != in->end && is_in_word(*at))
        at++;
    extent->is_complete = at < in->end;
    *length = (size_t)(at - in->at);
}

/** The length of the word, or of the string without escapes, that is whole in the window. Or 0. */
static inline size_t simple_length(const struct source *in)
{
    const uint8_t *at = in->at;
    if (*at != '"') {
        while (at != in->end && is_in_word(*at))
            at++;
        return at == in->end ? 0 : (size_t)(at - in->at);
    }

    for (at++; at != in->end && *at != '"' && *at != '\\';)
        at++;
    return at != in->end && *at == '"' ? (size_t)(at + 1 - in->at) : 0;
}

static struct error *take_any(struct document *document, struct slice *ret)
{
    struct source *in = document->in;
    bool is_nested = *in->at == '"' || *in->at == '[' || *in->at == '{';
    if (!is_nested && !is_in_word(*in->at))
        return unexpected(in, in->at, "a value");

    struct extent extent = {.max_depth = MAX_NESTING - document->depth};
    size_t length = 0;
    while (!extent.is_complete) {
        if (!ret) {
            in->at += length;
            length = 0;
        }
        TRY(source_require(in, length + 1));
        if (is_nested)
            TRY(scan_nested(&extent, in, &length));
        else
            scan_word(&extent, in, &length);
    }
    return ret ? source_take(in, length, ret) : source_skip(in, length);
}

static inline struct error *take(struct document *document, struct slice *ret)
{
    struct source *in = document->in;
    TRY(skip_space(in));
    size_t length = simple_length(in);
    if (!length)
        return take_any(document, ret);

    if (ret)
        *ret = slice_until(source_window(in), length);
    in->at += length;
    return NULL;
}

static struct error *peek(struct document *document, enum shape *ret)
{
    TRY(skip_space(document->in));
    uint8_t first = *document->in->at;
    *ret = first == '[' ? SHAPE_LIST : first == '{' ? SHAPE_MAP : SHAPE_SCALAR;
    return NULL;
}

static struct error *enter(struct document *document, struct container *container)
{
    (void)container;
    return source_skip(document->in, 1);
}

static struct error *next(struct document *document, const struct container *container, bool *ret)
{
    struct source *in = document->in;
    bool is_list = container->shape == SHAPE_LIST;
    TRY(skip_space(in));

    *ret = *in->at != (is_list ? ']' : '}');
    if (!*ret)
        return source_skip(in, 1);
    return container->visited ? expect(in, ',', is_list ? "',' or ']'" : "',' or '}'") : NULL;
}

static struct error *key(struct document *document, enum key *ret)
{
    struct source *in = document->in;
    TRY(skip_space(in));
    if (*in->at != '"')
        return unexpected(in, in->at, "a key in double quotes");

    struct slice quoted = slice_of("");
    TRY(take(document, &quoted));
    if (ret)
        *ret = document_find_key(document, (struct slice){quoted.data + 1, quoted.length - 2});

    bool may_be_escaped = ret && *ret == KEY_COUNT && memchr(quoted.data, '\\', quoted.length);
    if (!ret || may_be_escaped)
        TRY(json_decode(document, quoted));
    if (may_be_escaped) {
        struct value text = document_pop(document);
        *ret = text.kind == VALUE_TEXT && text.id < KEY_COUNT ? (enum key)text.id : KEY_COUNT;
    }
    return expect(in, ':', "':'");
}

static struct error *finish(struct document *document)
{
    struct source *in = document->in;
    for (;; in->at++) {
        TRY(source_fill(in, 1));
        if (in->at == in->end)
            return NULL;
        if (!is_space((char)*in->at))
            return error_advise(
                source_error_at(in, source_offset(in),
                                error_create(ERROR_INVALID, "more text follows the JSON document")),
                "keep one snapshot in each file");
    }
}

const struct syntax JSON_SYNTAX = {peek, enter, next, key, take, json_decode, finish};
