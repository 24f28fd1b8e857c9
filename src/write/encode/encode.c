#include "write/encode/encode.h"

enum {
    FLUSH_BYTES = 256 << 10,
    /* A frame or a stack is encoded once and then copied, within these bounds. */
    LARGEST_CACHED = 64 << 10,
    CACHE_BYTES = 64 << 20,
};

struct cached {
    uint32_t start, length; /* In `cache`. A length of 0 means that it is not there. */
};

struct encoder {
    const struct plain_data *data;
    const struct encoding *encoding;
    struct compressor *compressor;
    const struct output *out;

    struct buffer pending;
    unsigned recording; /* How many containers that are to be cached are open. */
    struct buffer cache;
    struct cached *places; /* By container. */
};

static void encoder_deinit(struct encoder *encoder)
{
    free(encoder->places);
    buffer_deinit(&encoder->pending);
    buffer_deinit(&encoder->cache);
}

static struct error *flush(struct encoder *encoder, bool is_last)
{
    struct slice bytes;
    TRY(buffer_finish(&encoder->pending, &bytes));
    buffer_truncate(&encoder->pending, 0);
    return compressor_add(encoder->compressor, bytes, is_last);
}

static struct error *add_datum(struct encoder *encoder, struct datum datum);

static struct error *add_item(struct encoder *encoder, struct datum item, bool is_key)
{
    bool needs_quotes = is_key && encoder->encoding->has_only_text_keys && item.kind != DATUM_TEXT;
    if (needs_quotes)
        buffer_add_byte(&encoder->pending, '"');
    TRY(add_datum(encoder, item));
    if (needs_quotes)
        buffer_add_byte(&encoder->pending, '"');

    bool is_full = encoder->pending.bytes.count >= FLUSH_BYTES || encoder->pending.failed;
    return is_full && !encoder->recording ? flush(encoder, false) : NULL;
}

static struct error *add_container(struct encoder *encoder, struct datum container)
{
    const struct encoding *encoding = encoder->encoding;
    struct data_items items = plain_data_items(encoder->data, container);
    bool is_map = container.kind == DATUM_MAP;

    encoding->begin(&encoder->pending, container.kind, items.count);
    for (size_t i = 0; i < items.count && !encoder->out->failure; i++) {
        if (i && encoding->has_punctuation)
            buffer_add_byte(&encoder->pending, is_map && i % 2 ? ':' : ',');
        TRY(add_item(encoder, items.of[i], is_map && i % 2 == 0));
    }
    if (encoding->has_punctuation)
        buffer_add_byte(&encoder->pending, is_map ? '}' : ']');
    return NULL;
}

static struct error *add_and_cache(struct encoder *encoder, struct datum container)
{
    size_t start = encoder->pending.bytes.count;
    encoder->recording++;
    TRY(add_container(encoder, container));
    encoder->recording--;

    struct slice bytes;
    TRY(buffer_finish(&encoder->pending, &bytes));
    encoder->places[container.bits] =
        (struct cached){(uint32_t)encoder->cache.bytes.count, (uint32_t)(bytes.length - start)};
    buffer_add(&encoder->cache, slice_from(bytes, start));
    return buffer_finish(&encoder->cache, &bytes);
}

static struct error *add_datum(struct encoder *encoder, struct datum datum)
{
    if (!datum_is_container(datum)) {
        encoder->encoding->add_scalar(&encoder->pending, encoder->data, datum);
        return NULL;
    }

    struct cached place = encoder->places[datum.bits];
    if (place.length) {
        buffer_add(&encoder->pending,
                   (struct slice){encoder->cache.bytes.items + place.start, place.length});
        return NULL;
    }

    const struct container_facts *facts = &encoder->data->facts.items[datum.bits];
    bool is_worth_caching = facts->is_shared && facts->size <= LARGEST_CACHED &&
                            encoder->cache.bytes.count < CACHE_BYTES;
    return is_worth_caching ? add_and_cache(encoder, datum) : add_container(encoder, datum);
}

struct error *encode_plain_data(const struct plain_data *data, const struct encoding *encoding,
                                struct compressor *compressor, const struct output *out)
{
    CLEANUP(encoder_deinit) struct encoder encoder = {data, encoding, compressor, .out = out};
    TRY(ALLOCATE(&encoder.places, data->facts.count));
    TRY(add_container(&encoder, data->root));
    if (encoding->has_punctuation)
        buffer_add_byte(&encoder.pending, '\n');
    return flush(&encoder, true);
}
