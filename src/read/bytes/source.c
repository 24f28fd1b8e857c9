#include "read/bytes/source.h"

#include "base/bounds.h"
#include "base/number.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FIRST_CAPACITY = 128 * 1024,
    MAX_READ = 1 << 30
};

static struct error *too_large(uint64_t limit)
{
    return error_advise(error_create(ERROR_LIMIT, "the data is larger than the limit of %s",
                                     size_format(limit).text),
                        "raise the limit with --max-input");
}

static struct source *allocate_source(uint64_t limit)
{
    struct source *source = malloc(sizeof(*source));
    uint8_t *buffer = malloc(FIRST_CAPACITY);
    if (!source || !buffer) {
        free(source);
        free(buffer);
        return NULL;
    }

    *source = (struct source){
        .at = buffer, .end = buffer, .buffer = buffer, .capacity = FIRST_CAPACITY, .limit = limit};
    return source;
}

struct error *source_create(int fd, uint64_t limit, struct source **ret)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return error_from_errno("read", errno);
    if (S_ISDIR(status.st_mode))
        return error_advise(error_create(ERROR_USAGE, "this is a directory"), "name a file in it");

    *ret = allocate_source(limit);
    if (!*ret)
        return error_no_memory();
    (*ret)->fd = fd;
    (*ret)->file_size = S_ISREG(status.st_mode) ? (uint64_t)status.st_size : 0;
    return NULL;
}

struct error *source_check_size(const struct source *source)
{
    while (source->inner)
        source = source->inner;
    return source->file_size > source->limit ? too_large(source->limit) : NULL;
}

void source_destroy_at(struct source **variable)
{
    for (struct source *source = *variable; source;) {
        struct source *inner = source->inner;
        if (source->decoder)
            source->decoder->destroy(source->state);
        free(source->buffer);
        free(source);
        source = inner;
    }
}

struct error *source_decode(struct source **source, const struct decoder *decoder, void *state)
{
    struct source *outer = allocate_source((*source)->limit);
    if (!outer) {
        decoder->destroy(state);
        return error_no_memory();
    }

    outer->decoder = decoder;
    outer->state = state;
    outer->inner = *source;
    *source = outer;
    return NULL;
}

static struct error *produce(struct source *source, uint8_t *out, size_t room, size_t *ret)
{
    room = MIN(room, (size_t)MAX_READ);
    if (source->decoder)
        return source->decoder->produce(source->state, source->inner, out, room, ret);

    ssize_t count;
    do
        count = read(source->fd, out, room);
    while (count < 0 && errno == EINTR);

    *ret = (size_t)count;
    return count < 0 ? error_from_errno("read", errno) : NULL;
}

/** Grows the buffer only when it is full, so that a wrong length in a file allocates nothing. */
static struct error *make_room(struct source *source)
{
    size_t kept = source_available(source);
    memmove(source->buffer, source->at, kept);

    if (kept == source->capacity) {
        if (kept >= MAX_VALUE_BYTES)
            return source_error_at(source, source_offset(source), error_value_too_large());

        size_t capacity = MAX(2 * kept, (size_t)FIRST_CAPACITY);
        uint8_t *buffer = capacity > kept ? realloc(source->buffer, capacity) : NULL;
        if (!buffer)
            return error_no_memory();
        source->buffer = buffer;
        source->capacity = capacity;
    }

    source->at = source->buffer;
    source->end = source->buffer + kept;
    return NULL;
}

/** Always fills the whole buffer, so that the window does not depend on a pipe's timing. */
static struct error *fill_buffer(struct source *source)
{
    while (!source->finished && source_available(source) < source->capacity) {
        size_t used = source_available(source);
        size_t count;
        TRY(produce(source, source->buffer + used, source->capacity - used, &count));

        source->end += count;
        source->produced += count;
        source->finished = count == 0;
        if (source->produced > source->limit)
            return too_large(source->limit);
    }
    return NULL;
}

struct error *source_refill(struct source *source, size_t wanted)
{
    while (!source->finished && source_available(source) < wanted) {
        TRY(make_room(source));
        TRY(fill_buffer(source));
        if (source->progress)
            source->progress(source->produced, source->file_size);
    }
    return NULL;
}

struct error *source_require(struct source *source, size_t length)
{
    TRY(source_fill(source, length));
    return source_available(source) < length ? source_cut_short(source) : NULL;
}

struct error *source_take(struct source *source, size_t length, struct slice *ret)
{
    TRY(source_require(source, length));
    *ret = slice_until(source_window(source), length);
    source->at += length;
    return NULL;
}

struct error *source_skip(struct source *source, uint64_t length)
{
    while (length > source_available(source)) {
        length -= source_available(source);
        source->at = source->end;
        TRY(source_require(source, 1));
    }
    source->at += length;
    return NULL;
}

struct error *source_take_line(struct source *source, struct slice *ret)
{
    const uint8_t *newline;
    size_t searched = 0;
    while (!(newline = memchr(source->at + searched, '\n', source_available(source) - searched)) &&
           !source->finished) {
        searched = source_available(source);
        TRY(source_fill(source, searched + 1));
    }

    *ret = source_window(source);
    if (newline)
        ret->length = (size_t)(newline - source->at);
    source->at = newline ? newline + 1 : source->end;
    return NULL;
}

bool source_peek_tail(const struct source *source, char *ret, size_t length)
{
    return !source->finished && source->file_size >= length &&
           pread(source->fd, ret, length, (off_t)(source->file_size - length)) == (ssize_t)length;
}

struct error *source_error_at(const struct source *source, uint64_t offset, struct error *err)
{
    return error_at(err, source->decoder ? "unpacked byte" : "byte", offset);
}

struct error *source_cut_short(const struct source *source)
{
    struct error *err = error_create(ERROR_CUT_SHORT, "the file is cut short");
    return error_advise(source_error_at(source, source->produced, err),
                        "copy it again, or dump it again and let the job finish writing");
}
