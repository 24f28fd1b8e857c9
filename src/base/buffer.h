/*
 * Text that is being put together. A zeroed buffer is empty. A failed allocation is remembered,
 * so a run of appends needs one check: buffer_finish().
 */
#pragma once

#include "base/slice.h"
#include "base/vec.h"

struct buffer {
    VEC(char) bytes;
    bool failed;
};

void buffer_deinit(struct buffer *buffer);

void buffer_add(struct buffer *buffer, struct slice text);
void buffer_add_text(struct buffer *buffer, const char *text);
PRINTF_LIKE(2) void buffer_format(struct buffer *buffer, const char *format, ...);

static inline void buffer_add_byte(struct buffer *buffer, char byte)
{
    if (buffer->bytes.count < buffer->bytes.capacity)
        buffer->bytes.items[buffer->bytes.count++] = byte;
    else
        buffer_add(buffer, (struct slice){&byte, 1});
}

/** Shortens the buffer to `length`, which must not exceed its present length. */
static inline void buffer_truncate(struct buffer *buffer, size_t length)
{
    buffer->bytes.count = length;
}

/** `ret` borrows the contents, followed by a NUL, until the buffer next changes. */
MUST_CHECK struct error *buffer_finish(struct buffer *buffer, struct slice *ret);
