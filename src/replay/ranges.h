/* The address ranges that the allocator has reserved. A zeroed set is empty. */
#pragma once

#include "base/vec.h"

#include <stdbool.h>

/** Why a range went back to the driver, which hints at its pool. */
enum __attribute__((packed)) release_kind {
    RELEASE_UNKNOWN,
    RELEASE_OF_CACHE, /* By empty_cache() or a retry, so it was probably the ordinary pool's. */
    RELEASE_OF_POOL,  /* By another call, which probably deleted a MemPool. */
};

struct range {
    uint64_t start, end;
    uint64_t stream;
    uint64_t pool[2];
    uint32_t stack; /* Of the request that made it, or that last made it grow. */
    bool is_expandable;
    bool is_small;
    bool is_made_up; /* Around a block for which the log has no segment. */

    /* These are nonzero only if it was gone by the dump, and its events name no pool. */
    enum release_kind release;
    uint32_t unknown_pool; /* Ranges with the same number are known to share their pool. */
};

/** A few neighbours, so that a change moves only those. It is never empty. */
struct range_group {
    VEC(struct range) ranges;
    uint64_t end; /* Of the last. */
};

struct range_set {
    VEC(struct range_group) groups; /* The ranges are in address order, and disjoint. */
    size_t count;
    uint64_t bytes;
};

void range_set_deinit(struct range_set *set);
/** Replaces the contents of `ret`. */
MUST_CHECK struct error *range_set_copy(const struct range_set *set, struct range_set *ret);

/** The range that holds `address`, or NULL. It is valid until the set changes. */
const struct range *range_set_find(const struct range_set *set, uint64_t address);
/** The same, but quick if the set has changed little since a call set `hint`. Any hint will do. */
const struct range *range_set_find_again(const struct range_set *set, uint64_t address,
                                         uint32_t *hint);
/** The same, or else the first range above `address`. */
const struct range *range_set_from(const struct range_set *set, uint64_t address);
/** The last range that begins below `address`, or NULL. */
const struct range *range_set_below(const struct range_set *set, uint64_t address);

/** NULL if the set is empty. */
const struct range *range_set_last(const struct range_set *set);

/** Visits the ranges in order. The set must not change meanwhile. */
#define FOR_EACH_RANGE(name, set)                                                                  \
    for (const struct range *(name) = range_set_from(set, 0); (name);                              \
         (name) = range_set_from(set, (name)->end))

/** Replaces whatever it overlaps. Expandable neighbours of one stream and pool are joined. */
MUST_CHECK struct error *range_set_add(struct range_set *set, struct range range);
/** May cut a hole in a range. */
MUST_CHECK struct error *range_set_remove(struct range_set *set, uint64_t start, uint64_t end);
