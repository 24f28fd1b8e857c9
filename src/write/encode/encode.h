/* Writes plain data as JSON or as MessagePack. */
#pragma once

#include "base/buffer.h"
#include "base/warnings.h"
#include "model/plain_data.h"
#include "write/compress.h"

/** How a format writes each piece. */
struct encoding {
    /** What is wrong with a datum in this format, as a new error. Or NULL. */
    struct error *(*refuse)(struct datum datum, bool is_key);
    bool has_only_text_keys; /* So others are written as text. */

    void (*add_scalar)(struct buffer *out, const struct plain_data *data, struct datum datum);
    void (*begin)(struct buffer *out, enum datum_kind kind, size_t item_count);
    bool has_punctuation; /* JSON's commas, colons and closing brackets. */
};

extern const struct encoding JSON_ENCODING;
extern const struct encoding MSGPACK_ENCODING;

/** Fails, with its path, at the first thing that the format cannot hold. */
MUST_CHECK struct error *check_encodable(const struct plain_data *data,
                                         const struct encoding *encoding,
                                         struct warnings *warnings);

/** The data must have passed check_encodable(). Stops early if a write to `out` fails. */
MUST_CHECK struct error *encode_plain_data(const struct plain_data *data,
                                           const struct encoding *encoding,
                                           struct compressor *compressor, const struct output *out);
