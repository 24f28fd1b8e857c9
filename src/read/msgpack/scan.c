/* Finds where MessagePack values end, by reading their headers. */
#include "base/bounds.h"
#include "read/msgpack/decode.h"

enum {
    FIRST_LONG_TYPE = 0xC0,
    LAST_LONG_TYPE = 0xDF,
    NEVER_USED = 0xC1,
    MAX_HEADER = 5
};

struct header {
    enum shape shape;
    bool is_text;
    size_t size;     /* Of the header itself. */
    uint64_t length; /* Bytes of a scalar, items of a list, or members of a map. */
};

/** The types that do not carry their length or value in their first byte. */
static const struct long_type {
    uint8_t shape;
    uint8_t length_bytes;
    uint8_t fixed_bytes;
    bool is_text;
} LONG_TYPES[] = {
    {SHAPE_SCALAR, 0, 0, false},  /* nil */
    {SHAPE_SCALAR, 0, 0, false},  /* never used */
    {SHAPE_SCALAR, 0, 0, false},  /* false */
    {SHAPE_SCALAR, 0, 0, false},  /* true */
    {SHAPE_SCALAR, 1, 0, true},   /* bin 8 */
    {SHAPE_SCALAR, 2, 0, true},   /* bin 16 */
    {SHAPE_SCALAR, 4, 0, true},   /* bin 32 */
    {SHAPE_SCALAR, 1, 1, false},  /* ext 8 */
    {SHAPE_SCALAR, 2, 1, false},  /* ext 16 */
    {SHAPE_SCALAR, 4, 1, false},  /* ext 32 */
    {SHAPE_SCALAR, 0, 4, false},  /* float 32 */
    {SHAPE_SCALAR, 0, 8, false},  /* float 64 */
    {SHAPE_SCALAR, 0, 1, false},  /* uint 8 */
    {SHAPE_SCALAR, 0, 2, false},  /* uint 16 */
    {SHAPE_SCALAR, 0, 4, false},  /* uint 32 */
    {SHAPE_SCALAR, 0, 8, false},  /* uint 64 */
    {SHAPE_SCALAR, 0, 1, false},  /* int 8 */
    {SHAPE_SCALAR, 0, 2, false},  /* int 16 */
    {SHAPE_SCALAR, 0, 4, false},  /* int 32 */
    {SHAPE_SCALAR, 0, 8, false},  /* int 64 */
    {SHAPE_SCALAR, 0, 2, false},  /* fixext 1 */
    {SHAPE_SCALAR, 0, 3, false},  /* fixext 2 */
    {SHAPE_SCALAR, 0, 5, false},  /* fixext 4 */
    {SHAPE_SCALAR, 0, 9, false},  /* fixext 8 */
    {SHAPE_SCALAR, 0, 17, false}, /* fixext 16 */
    {SHAPE_SCALAR, 1, 0, true},   /* str 8 */
    {SHAPE_SCALAR, 2, 0, true},   /* str 16 */
    {SHAPE_SCALAR, 4, 0, true},   /* str 32 */
    {SHAPE_LIST, 2, 0, false},    /* array 16 */
    {SHAPE_LIST, 4, 0, false},    /* array 32 */
    {SHAPE_MAP, 2, 0, false},     /* map 16 */
    {SHAPE_MAP, 4, 0, false},     /* map 32 */
};

static inline struct header short_header(uint8_t type)
{
    if ((type & 0xE0) == 0xA0)
        return (struct header){SHAPE_SCALAR, true, 1, type & 0x1FU};
    if ((type & 0xE0) == 0x80)
        return (struct header){type & 0x10 ? SHAPE_LIST : SHAPE_MAP, false, 1, type & 0x0FU};
    return (struct header){SHAPE_SCALAR, false, 1, 0};
}

/** Reads the header that is `at` bytes into the window, without consuming anything. */
static inline struct error *read_header(struct source *in, size_t at, struct header *ret)
{
    *ret = (struct header){0};
    TRY(source_fill(in, at + MAX_HEADER));
    if (source_available(in) <= at)
        return source_cut_short(in);

    uint8_t type = in->at[at];
    if (type < FIRST_LONG_TYPE || type > LAST_LONG_TYPE) {
        *ret = short_header(type);
        return NULL;
    }
    if (type == NEVER_USED)
        return advise_damaged(source_error_at(in, source_offset(in) + at,
                                              error_create(ERROR_INVALID, "invalid MessagePack")));

    const struct long_type *form = &LONG_TYPES[type - FIRST_LONG_TYPE];
    *ret = (struct header){form->shape, form->is_text, 1U + form->length_bytes, 0};
    if (source_available(in) < at + ret->size)
        return source_cut_short(in);
    for (size_t i = 1; i < ret->size; i++)
        ret->length = ret->length << 8 | in->at[at + i];
    ret->length += form->fixed_bytes;
    return NULL;
}

static struct error *take_any(struct document *document, struct slice *ret)
{
    struct source *in = document->in;
    uint64_t left[MAX_NESTING + 1]; /* Values still to come, at each depth. */
    unsigned depth = 0;
    size_t length = 0, parts = 0;

    left[0] = 1;
    while (depth || left[0]) {
        struct header header;
        TRY(read_header(in, length, &header));
        length += header.size + (header.shape == SHAPE_SCALAR ? (size_t)header.length : 0);
        left[depth]--;
        if (ret && ++parts > MAX_VALUE_PARTS)
            return error_value_too_large();

        if (header.shape != SHAPE_SCALAR) {
            if (document->depth + depth >= MAX_NESTING)
                return source_error_at(in, source_offset(in) + length - header.size,
                                       error_too_deep());
            left[++depth] = header.shape == SHAPE_MAP ? 2 * header.length : header.length;
        }
        while (depth && !left[depth])
            depth--;

        if (!ret && length + MAX_HEADER > source_available(in)) {
            TRY(source_skip(in, length));
            length = 0;
        }
    }
    return ret ? source_take(in, length, ret) : source_skip(in, length);
}

static inline struct error *take(struct document *document, struct slice *ret)
{
    struct source *in = document->in;
    struct header header;
    TRY(read_header(in, 0, &header));
    if (header.shape != SHAPE_SCALAR || header.size + header.length > source_available(in))
        return take_any(document, ret);

    if (ret)
        *ret = slice_until(source_window(in), header.size + (size_t)header.length);
    in->at += header.size + header.length;
    return NULL;
}

static struct error *peek(struct document *document, enum shape *ret)
{
    struct header header;
    TRY(read_header(document->in, 0, &header));
    *ret = header.shape;
    return NULL;
}

static struct error *enter(struct document *document, struct container *container)
{
    struct header header;
    TRY(read_header(document->in, 0, &header));
    container->length = header.length;
    return source_skip(document->in, header.size);
}

static struct error *next(struct document *document, const struct container *container, bool *ret)
{
    (void)document;
    *ret = container->visited < container->length;
    return NULL;
}

static struct error *key(struct document *document, enum key *ret)
{
    if (!ret)
        return document_read_whole(document);

    struct header header;
    struct slice raw = slice_of("");
    TRY(read_header(document->in, 0, &header));
    TRY(take(document, &raw));
    *ret = header.is_text ? document_find_key(document, slice_from(raw, header.size)) : KEY_COUNT;
    return NULL;
}

static struct error *finish(struct document *document)
{
    struct source *in = document->in;
    TRY(source_fill(in, 1));
    if (in->at == in->end)
        return NULL;

    struct error *err = error_create(ERROR_INVALID, "more data follows the MessagePack document");
    return error_advise(source_error_at(in, source_offset(in), err),
                        "keep one snapshot in each file");
}

const struct syntax MSGPACK_SYNTAX = {peek, enter, next, key, take, msgpack_decode, finish};
