/* Storage for objects that are freed together. A zeroed arena is empty. Objects never move. */
#pragma once

#include "base/error.h"
#include "base/slice.h"

struct arena {
    struct arena_chunk *newest;
    size_t used; /* Bytes given out from the newest chunk. */
};

/** Returns uninitialised memory aligned to 8 bytes, or NULL when there is none. */
void *arena_allocate(struct arena *arena, size_t size);
/** The copy is followed by a NUL. */
MUST_CHECK struct error *arena_copy_text(struct arena *arena, struct slice text, struct slice *ret);
/** Frees every object, but keeps a chunk for the next ones. */
void arena_reset(struct arena *arena);
void arena_deinit(struct arena *arena);
