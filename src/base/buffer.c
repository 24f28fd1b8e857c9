#include "base/buffer.h"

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

void buffer_add_byte(struct buffer *buffer, char byte)
{
    buffer_add(buffer, (struct slice){&byte, 1});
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
