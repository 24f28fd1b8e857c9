/* Conversion to UTF-8. glibc's would load the machine's modules, and with them a second glibc. */
#include "static/tables.h"

#include <errno.h>
#include <iconv.h>
#include <string.h>
#include <strings.h>
#include <utf8proc.h>

enum {
    LONGEST_CHARACTER = 4
};

static const struct byte_encoding UTF8 = {"UTF-8", 0};

static const struct byte_encoding *find_encoding(const char *name)
{
    if (strcasecmp(name, "UTF-8") == 0 || strcasecmp(name, "UTF8") == 0)
        return &UTF8;
    for (size_t i = 0; i < BYTE_ENCODING_COUNT; i++) {
        if (strcasecmp(name, BYTE_ENCODINGS[i].name) == 0)
            return &BYTE_ENCODINGS[i];
    }
    return NULL;
}

/** Fails with ENOTSUP, as iconv itself may know the name. */
iconv_t __wrap_iconv_open(const char *to, const char *from)
{
    const struct byte_encoding *encoding = find_encoding(from);
    if (encoding && find_encoding(to) == &UTF8)
        return (iconv_t)encoding;

    errno = ENOTSUP;
    return (iconv_t)-1; /* NOLINT(performance-no-int-to-ptr): POSIX says so. */
}

int __wrap_iconv_close(iconv_t converter)
{
    (void)converter;
    return 0;
}

/** Returns how many bytes the first character has, or 0 if there is none. */
static size_t decode(const struct byte_encoding *encoding, const uint8_t *bytes, size_t length,
                     int32_t *ret)
{
    if (encoding == &UTF8) {
        utf8proc_ssize_t taken = utf8proc_iterate(bytes, (utf8proc_ssize_t)length, ret);
        return taken > 0 ? (size_t)taken : 0;
    }
    for (size_t i = 0, table = encoding->table; i < length; i++) {
        *ret = BYTE_TABLES[table][bytes[i]];
        table = (size_t)*ret - FIRST_TABLE;
        if (table >= MOST_TABLES)
            return *ret == NO_CHARACTER ? 0 : i + 1;
    }
    return 0;
}

size_t __wrap_iconv(iconv_t converter, char **in, size_t *in_left, char **out, size_t *out_left)
{
    while (in && *in && *in_left) {
        int32_t code_point;
        uint8_t encoded[LONGEST_CHARACTER];
        size_t taken = decode(converter, (const uint8_t *)*in, *in_left, &code_point);
        size_t length = taken ? (size_t)utf8proc_encode_char(code_point, encoded) : 0;
        if (!taken || length > *out_left) {
            errno = taken ? E2BIG : EILSEQ;
            return (size_t)-1;
        }

        memcpy(*out, encoded, length);
        *in += taken;
        *in_left -= taken;
        *out += length;
        *out_left -= length;
    }
    return 0;
}
