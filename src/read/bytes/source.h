/*
 * A stream of input bytes, seen through a window. The bytes come from a file descriptor, or from a
 * decoder (gzip, zstd, base64) that reads another source. Memory use follows the largest piece
 * that a reader asks to see at once, not the size of the input.
 */
#pragma once

#include "base/error.h"
#include "base/slice.h"

struct source;

struct decoder {
    /** Writes up to `room` bytes and sets `ret` to their number, which is 0 only at the end. */
    struct error *(*produce)(void *state, struct source *inner, uint8_t *out, size_t room,
                             size_t *ret);
    void (*destroy)(void *state);
};

struct source {
    /* The window. A reader consumes bytes by moving `at`. Filling moves the bytes. */
    const uint8_t *at;
    const uint8_t *end;
    bool finished; /* Nothing comes after `end`. */

    uint8_t *buffer;
    size_t capacity;
    uint64_t produced; /* The offset of `end` in the stream. */
    uint64_t limit;

    int fd;                                         /* Borrowed. Used only without a decoder. */
    uint64_t file_size;                             /* 0 unless `fd` is a regular file. */
    void (*progress)(uint64_t done, uint64_t size); /* Or NULL. */
    const struct decoder *decoder;
    void *state;
    struct source *inner;
};

/** More than `limit` bytes, before or after decoding, are an error. */
MUST_CHECK struct error *source_create(int fd, uint64_t limit, struct source **ret);
/** Refuses a file that is over the limit, without reading it first. */
MUST_CHECK struct error *source_check_size(const struct source *source);
/** For CLEANUP. Also destroys the sources that it reads from. */
void source_destroy_at(struct source **variable);

/** Replaces `*source` with its decoded form. It owns `state`, even on failure. */
MUST_CHECK struct error *source_decode(struct source **source, const struct decoder *decoder,
                                       void *state);

static inline size_t source_available(const struct source *source)
{
    return (size_t)(source->end - source->at);
}

static inline struct slice source_window(const struct source *source)
{
    return (struct slice){(const char *)source->at, source_available(source)};
}

static inline uint64_t source_offset(const struct source *source)
{
    return source->produced - source_available(source);
}

/** The slow path of source_fill(). */
MUST_CHECK struct error *source_refill(struct source *source, size_t wanted);

/** Makes the window `wanted` bytes long, or as long as the rest of the stream if that is less. */
MUST_CHECK static inline struct error *source_fill(struct source *source, size_t wanted)
{
    return source_available(source) >= wanted ? NULL : source_refill(source, wanted);
}

/* These three fail with source_cut_short() if the stream has fewer than `length` bytes left. */

MUST_CHECK struct error *source_require(struct source *source, size_t length);
/** Consumes bytes, which `ret` borrows until the next call on the source. */
MUST_CHECK struct error *source_take(struct source *source, size_t length, struct slice *ret);
MUST_CHECK struct error *source_skip(struct source *source, uint64_t length);

/** Consumes a line, which `ret` borrows without its newline. The last line needs none. */
MUST_CHECK struct error *source_take_line(struct source *source, struct slice *ret);

/** Gets the last bytes of a plain file that reaches beyond the window. False for other streams. */
bool source_peek_tail(const struct source *source, char *ret, size_t length);

/** Sets the place of `err` to "byte N", or to "unpacked byte N" in a decoded stream. */
struct error *source_error_at(const struct source *source, uint64_t offset, struct error *err);
/** The error for a stream that ends before its contents do. */
NEVER_NULL struct error *source_cut_short(const struct source *source);
