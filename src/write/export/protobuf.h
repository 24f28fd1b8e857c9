/* The part of the protocol buffer wire format that pprof needs. A message is a buffer. */
#pragma once

#include "base/buffer.h"

#include <stdint.h>

/** An item of a packed list. */
void proto_add_varint(struct buffer *list, uint64_t number);

/** A field of 0 is left out, as it is the default. */
void proto_add_number(struct buffer *message, unsigned field, uint64_t number);
void proto_add_bytes(struct buffer *message, unsigned field, struct slice bytes);
/** Adds a message or a packed list, and empties it for its next use. */
void proto_move_in(struct buffer *message, unsigned field, struct buffer *inner);
