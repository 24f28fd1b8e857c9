/* The address ranges that the allocator has reserved. A zeroed set is empty. */
#pragma once

#include "base/vec.h"

#include <stdbool.h>

struct range {
    uint64_t start, end;
    uint64_t stream;
    uint64_t pool[2];
    uint32_t stack; /* Of the request that made it, or that last made it grow. */
    bool is_expandable;
    bool is_small;
    bool is_made_up; /* Around a block for which the log has no segment. */
};

struct range_set {
    VEC(struct range) ranges; /* In address order, and disjoint. */
    uint64_t bytes;
};

void range_set_deinit(struct range_set *set);
/** Replaces the contents of `ret`. */
MUST_CHECK struct error *range_set_copy(const struct range_set *set, struct range_set *ret);

/** The range that holds `address`, or NULL. It is valid until the set changes. */
const struct range *range_set_find(const struct range_set *set, uint64_t address);

/** Replaces whatever it overlaps. Expandable neighbours of one stream and pool are joined. */
MUST_CHECK struct error *range_set_add(struct range_set *set, struct range range);
/** May cut a hole in a range. */
MUST_CHECK struct error *range_set_remove(struct range_set *set, uint64_t start, uint64_t end);
