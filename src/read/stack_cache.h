/*
 * Remembers which stack a run of encoded bytes decoded to. Nearly all of a large snapshot is the
 * same few thousand stacks, so most of it is never decoded. A zeroed cache is empty.
 */
#pragma once

#include "base/intern.h"

enum {
    SUCCESSORS = 2
};

struct cached_stack {
    uint32_t stack;
    uint32_t successors[SUCCESSORS]; /* The entries that came next the last times, latest first. */
};

struct stack_cache {
    struct intern_table encodings;
    VEC(struct cached_stack) entries;
    size_t bytes;
    uint32_t latest; /* The entry that was used last, if there are any. */
};

/** Leaves the cache empty and usable. */
void stack_cache_deinit(struct stack_cache *cache);

/**
 * A job repeats its stacks in the same order, so the next one can often be guessed and compared,
 * without finding its end first. Returns its length if `input` begins with a guess, and else 0.
 * No encoding may be the start of another.
 */
size_t stack_cache_guess(struct stack_cache *cache, struct slice input, uint32_t *ret);
bool stack_cache_find(struct stack_cache *cache, struct slice encoding, uint32_t *ret);
/** `encoding` must not be in the cache. A full cache keeps what it has. */
MUST_CHECK struct error *stack_cache_add(struct stack_cache *cache, struct slice encoding,
                                         uint32_t stack);
