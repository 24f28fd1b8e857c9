/*
 * Reads the first member of a zip file from the front, so that a pipe works too. torch.save() does
 * not compress it, and gives its length and checksum in a descriptor after it.
 */
#include "read/bytes/unpack.h"

#include "base/vec.h"

#include <zlib.h>

#define DESCRIPTOR_MARK "PK\7\10"

/* Offsets in a member's header, and in its descriptor. */
enum {
    HEADER_FLAGS = 6,
    HEADER_METHOD = 8,
    HEADER_CHECKSUM = 14,
    HEADER_LENGTH = 18,
    HEADER_NAME_LENGTH = 26,
    HEADER_EXTRA_LENGTH = 28,
    HEADER_END = 30,

    DESCRIPTOR_CHECKSUM = 4,
    DESCRIPTOR_LENGTH = 8,
    DESCRIPTOR_END = 12, /* Of what is needed. A length of 64 bits begins with its low half. */
};

enum {
    FLAG_ENCRYPTED = 1 << 0,
    FLAG_HAS_DESCRIPTOR = 1 << 3,
};

struct member {
    bool has_descriptor;
    uint32_t stated_length, stated_checksum;
    uint32_t length, checksum; /* Of the bytes so far. The length may wrap around. */
};

static uint32_t number_at(const uint8_t *bytes, size_t offset, size_t size)
{
    uint32_t number = 0;
    while (size--)
        number = number << 8 | bytes[offset + size];
    return number;
}

/** How many bytes of the window surely come before the descriptor. */
static size_t count_before_descriptor(const struct member *member, const struct source *inner)
{
    struct slice window = source_window(inner);
    size_t searched = window.length - (DESCRIPTOR_END - 1);
    for (size_t at = 0; at < searched; at++) {
        size_t found = slice_find(slice_from(window, at), DESCRIPTOR_MARK);
        if (found == SLICE_NOT_FOUND || at + found >= searched)
            break;

        /* The data may hold the mark by chance, but hardly with its own offset after it. */
        at += found;
        if (number_at(inner->at, at + DESCRIPTOR_LENGTH, 4) == (uint32_t)(member->length + at))
            return at;
    }
    return searched;
}

static struct error *count_next_bytes(struct member *member, struct source *inner, size_t *ret)
{
    if (!member->has_descriptor) {
        TRY(source_require(inner, member->length < member->stated_length));
        *ret = MIN(source_available(inner), (size_t)(member->stated_length - member->length));
        return NULL;
    }

    TRY(source_require(inner, DESCRIPTOR_END));
    *ret = count_before_descriptor(member, inner);
    if (!*ret)
        member->stated_checksum = number_at(inner->at, DESCRIPTOR_CHECKSUM, 4);
    return NULL;
}

static struct error *produce(void *state, struct source *inner, uint8_t *out, size_t room,
                             size_t *ret)
{
    struct member *member = state;
    size_t count;
    TRY(count_next_bytes(member, inner, &count));

    *ret = MIN(count, room);
    memcpy(out, inner->at, *ret);
    inner->at += *ret;
    member->length += (uint32_t)*ret;
    member->checksum = (uint32_t)crc32(member->checksum, out, (uInt)*ret);

    /* PyTorch can be told to write 0 in place of a checksum. */
    bool is_damaged =
        !count && member->stated_checksum && member->stated_checksum != member->checksum;
    return is_damaged ? unpack_damaged(inner, "zip", "its checksum is wrong") : NULL;
}

static struct error *error_is_repacked(void)
{
    return error_advise(
        error_create(ERROR_INVALID, "this zip file is not as torch.save() writes it"),
        "unpack it, and use the file data.pkl");
}

struct error *unpack_torch_zip(struct source **source)
{
    static const struct decoder DECODER = {produce, free};

    struct slice text;
    TRY(source_take(*source, HEADER_END, &text));
    const uint8_t *header = (const uint8_t *)text.data;
    uint32_t flags = number_at(header, HEADER_FLAGS, 2);
    uint32_t extra_length = number_at(header, HEADER_EXTRA_LENGTH, 2);
    struct member first = {.has_descriptor = flags & FLAG_HAS_DESCRIPTOR,
                           .stated_length = number_at(header, HEADER_LENGTH, 4),
                           .stated_checksum = number_at(header, HEADER_CHECKSUM, 4)};
    bool has_length = first.has_descriptor || first.stated_length != UINT32_MAX;
    if (flags & FLAG_ENCRYPTED || number_at(header, HEADER_METHOD, 2) || !has_length)
        return error_is_repacked();

    TRY(source_take(*source, number_at(header, HEADER_NAME_LENGTH, 2), &text));
    if (!slice_ends_with(text, "data.pkl"))
        return error_is_repacked();
    TRY(source_skip(*source, extra_length));

    struct member *member;
    TRY(ALLOCATE(&member, 1));
    *member = first;
    return source_decode(source, &DECODER, member);
}
