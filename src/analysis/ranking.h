/* Adds up blocks by their owner's name, and sorts the names by size. */
#pragma once

#include "analysis/owners.h"
#include "analysis/selection.h"
#include "model/sites.h"

struct share {
    uint32_t name;
    uint64_t bytes;
};

struct ranked {
    uint32_t name;
    uint64_t bytes;
    uint64_t count;
    struct share vias[MAX_VIAS]; /* The largest, largest first. */
    size_t via_count;
    struct slice text;
};

/** Start with `{.attribution = attribution}`. */
struct ranking {
    struct attribution *attribution;
    uint64_t total; /* Stops at 2^64 - 1, which only the churn of a forged log can reach. */
    uint64_t count;
    VEC(struct ranked) rows; /* By name, until they are sorted. */

    struct intern_table via_keys; /* (name, via), whose id is an index of `via_bytes`. */
    VEC(uint64_t) via_bytes;
};

void ranking_deinit(struct ranking *ranking);

/* These three add only what --focus and --ignore select. */

/** The selected blocks, or the allocated ones if the selection names no state. */
MUST_CHECK struct error *ranking_add_heap(struct ranking *ranking, const struct heap *heap,
                                          const struct selection *selection);
/** Every allocation that the log records. */
MUST_CHECK struct error *ranking_add_churn(struct ranking *ranking, const struct replay *replay,
                                           const struct selection *selection);
/** Each segment's trapped bytes, shared equally among the live blocks that keep it. */
MUST_CHECK struct error *ranking_add_pins(struct ranking *ranking, const struct heap *heap,
                                          const struct selection *selection);

/** A site with the name and the source file of `name`, and no bytes. */
MUST_CHECK struct error *site_from_name(const struct attribution *attribution, uint32_t name,
                                        struct arena *arena, struct site *ret);
/** Copies the `most` largest rows. Nothing may be added afterwards. */
MUST_CHECK struct error *ranking_to_sites(struct ranking *ranking, size_t most, struct arena *arena,
                                          struct sites *ret);
