/* What Python's tracemalloc.Snapshot.dump() writes, as host memory. */
#pragma once

#include "read/schema.h"

#define TRACEMALLOC_CLASS "tracemalloc.Snapshot"

/** False for an allocator's snapshot that only holds such an object under some key. */
bool is_tracemalloc_state(const struct schema *schema, const struct value *root);

/** `root` is the Snapshot's state, in which each object is also replaced by its state. */
MUST_CHECK struct error *schema_add_tracemalloc(struct schema *schema, const struct value *root);
