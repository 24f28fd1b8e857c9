#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>

void buffer_deinit(struct buffer *buffer)
{
    VEC_DEINIT(&buffer->bytes);
}

void buffer_add(struct buffer *buffer, struct slice text)
{
    if (text.length == 0)
        return;
    if (VEC_RESERVE(&buffer->bytes, text.length)) {
        buffer->failed = true;
        return;
    }
    memcpy(buffer->bytes.items + buffer->bytes.count, text.data, text.length);
    buffer->bytes.count += text.length;
}

void buffer_add_text(struct buffer *buffer, const char *text)
{
    buffer_add(buffer, slice_of(text));
}

void buffer_format(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);

    buffer->failed =
        buffer->failed || length == SIZE_MAX || VEC_RESERVE(&buffer->bytes, length + 1);
    if (buffer->failed)
        return;

    va_start(arguments, format);
    vsnprintf(buffer->bytes.items + buffer->bytes.count, length + 1, format, arguments);
    va_end(arguments);
    buffer->bytes.count += length;
}

struct error *buffer_finish(struct buffer *buffer, struct slice *ret)
{
    if (buffer->failed)
        return error_no_memory();

    TRY(VEC_RESERVE(&buffer->bytes, 1));
    buffer->bytes.items[buffer->bytes.count] = '\0';
    *ret = (struct slice){buffer->bytes.items, buffer->bytes.count};
    return NULL;
}
