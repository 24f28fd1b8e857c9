/* Decodes MessagePack values with msgpack-c. */
#pragma once

#include "read/document.h"

/** Pushes one value. It must have been scanned: msgpack-c allocates whatever length it claims. */
MUST_CHECK struct error *msgpack_decode(struct document *document, struct slice raw);
