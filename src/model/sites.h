/*
 * Bytes by call site, as text, so that they outlive their snapshot and can be compared with those
 * of another. An arena owns all of it. Every text is followed by a NUL.
 */
#pragma once

#include "base/arena.h"

enum {
    MAX_VIAS = 3
};

struct via {
    struct slice name;
    uint64_t bytes;
};

struct site {
    struct slice name;
    struct slice path; /* Of its source file; empty if it has none. */
    uint64_t line;
    uint64_t bytes;
    uint64_t count;
    struct via *vias; /* The largest, largest first. */
    size_t via_count;
};

struct sites {
    struct site *items; /* Largest first. */
    size_t count;
    uint64_t total, total_blocks;

    /* Those that were too small to be kept. */
    uint64_t other, other_blocks;
    size_t other_count;
};

/** The most that a site which is not listed can hold. */
static inline uint64_t sites_unlisted_at_most(const struct sites *sites)
{
    return sites->count ? MIN(sites->other, sites->items[sites->count - 1].bytes) : sites->other;
}

/** NULL if there is none. */
const struct site *largest_site_with_stack(const struct sites *sites);
uint64_t bytes_without_stack(const struct sites *sites);
