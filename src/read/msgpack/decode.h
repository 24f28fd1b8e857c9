/* Decodes MessagePack values with msgpack-c. */
#pragma once

#include "read/document.h"

/**
 * Decodes values that follow one another, and pushes each one. They must have been scanned:
 * msgpack-c allocates whatever length a header claims.
 */
MUST_CHECK struct error *msgpack_decode(struct document *document, struct slice values);
