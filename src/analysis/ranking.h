/* Adds up blocks by their owner's name in the query's dimension, largest first. */
#pragma once

#include "analysis/heap_view.h"
#include "model/sites.h"

/* Each takes only what the query selects, and copies the `most` largest rows into the arena. */

MUST_CHECK struct error *rank_blocks(struct analysis *analysis, const struct heap_view *view,
                                     size_t most, struct arena *arena, struct sites *ret);
/** By the free memory that live blocks keep from the driver. */
MUST_CHECK struct error *rank_pins(struct analysis *analysis, const struct heap_view *view,
                                   size_t most, struct arena *arena, struct sites *ret);
/** Every allocation that the logs record. */
MUST_CHECK struct error *rank_churn(struct analysis *analysis, size_t most, struct arena *arena,
                                    struct sites *ret);

struct ranked_via {
    uint32_t name;
    uint64_t bytes;
};

/** A site whose names are still ids. */
struct ranked_site {
    uint32_t name;
    uint64_t bytes;
    uint64_t count;
    struct ranked_via vias[MAX_VIAS]; /* The largest, largest first. */
    size_t via_count;
    struct slice text; /* Only serves to sort. */
};

MUST_CHECK struct error *site_from_ranked(const struct owner_names *names,
                                          const struct ranked_site *row, struct arena *arena,
                                          struct site *ret);
/** A site with the name and the source file of `name`, and no bytes. */
MUST_CHECK struct error *site_from_name(const struct owner_names *names, uint32_t name,
                                        struct arena *arena, struct site *ret);
