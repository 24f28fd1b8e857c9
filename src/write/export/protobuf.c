#include "write/export/protobuf.h"

enum wire_type {
    WIRE_VARINT = 0,
    WIRE_BYTES = 2,
};

void proto_add_varint(struct buffer *list, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        buffer_add_byte(list, (char)(number | 0x80));
    buffer_add_byte(list, (char)number);
}

void proto_add_number(struct buffer *message, unsigned field, uint64_t number)
{
    if (!number)
        return;
    proto_add_varint(message, field << 3 | WIRE_VARINT);
    proto_add_varint(message, number);
}

void proto_add_bytes(struct buffer *message, unsigned field, struct slice bytes)
{
    proto_add_varint(message, field << 3 | WIRE_BYTES);
    proto_add_varint(message, bytes.length);
    buffer_add(message, bytes);
}

void proto_move_in(struct buffer *message, unsigned field, struct buffer *inner)
{
    proto_add_bytes(message, field, (struct slice){inner->bytes.items, inner->bytes.count});
    message->failed = message->failed || inner->failed;
    buffer_truncate(inner, 0);
}
