/*
 * Remembers which stack a run of encoded bytes decoded to. Nearly all of a large snapshot is the
 * same few thousand stacks, so most of it is never decoded. A zeroed cache is empty.
 */
#pragma once

#include "base/intern.h"

struct stack_cache {
    struct intern_table encodings;
    VEC(uint32_t) stacks;
    size_t bytes;
};

/** Leaves the cache empty and usable. */
void stack_cache_deinit(struct stack_cache *cache);

bool stack_cache_find(const struct stack_cache *cache, struct slice encoding, uint32_t *ret);
/** `encoding` must not be in the cache. A full cache keeps what it has. */
MUST_CHECK struct error *stack_cache_add(struct stack_cache *cache, struct slice encoding,
                                         uint32_t stack);
