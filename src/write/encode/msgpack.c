#include "base/utf8.h"
#include "write/encode/encode.h"

#include <msgpack.h>

static struct error *refuse(struct datum datum, bool is_key)
{
    (void)is_key;
    if (datum.kind != DATUM_DIGITS)
        return NULL;
    return error_advise(
        error_create(ERROR_INVALID, "MessagePack cannot hold an integer of more than 64 bits"),
        "convert to JSON instead");
}

/** A buffer remembers its own failure. */
static int add_bytes(void *buffer, const char *bytes, size_t length)
{
    buffer_add(buffer, (struct slice){bytes, length});
    return 0;
}

/** Python's reader would refuse the whole file for one string that is not UTF-8. */
static void add_text(msgpack_packer *packer, struct slice text)
{
    if (utf8_is_valid(text))
        msgpack_pack_str(packer, text.length);
    else
        msgpack_pack_bin(packer, text.length);
    msgpack_pack_bin_body(packer, text.data, text.length);
}

static void add_scalar(struct buffer *out, const struct plain_data *data, struct datum datum)
{
    msgpack_packer packer = {out, add_bytes};
    if (datum.kind == DATUM_TEXT)
        add_text(&packer, plain_data_text(data, datum));
    else if (datum.kind == DATUM_NATURAL)
        msgpack_pack_uint64(&packer, datum.bits);
    else if (datum.kind == DATUM_NEGATIVE)
        msgpack_pack_int64(&packer, (int64_t)datum.bits);
    else if (datum.kind == DATUM_REAL)
        msgpack_pack_double(&packer, datum_real(datum));
    else if (datum.kind == DATUM_NULL)
        msgpack_pack_nil(&packer);
    else
        (datum.bits ? msgpack_pack_true : msgpack_pack_false)(&packer);
}

static void begin(struct buffer *out, enum datum_kind kind, size_t item_count)
{
    msgpack_packer packer = {out, add_bytes};
    if (kind == DATUM_MAP)
        msgpack_pack_map(&packer, item_count / 2);
    else
        msgpack_pack_array(&packer, item_count);
}

const struct encoding MSGPACK_ENCODING = {refuse, false, add_scalar, begin, false};
