/* What rank_blocks() gives by site, kept up to date beside a running heap. */
#pragma once

#include "analysis/owners.h"
#include "analysis/running_heap.h"
#include "base/priority_queue.h"
#include "model/sites.h"

/** Start with `{.names = those by site}`. */
struct running_sites {
    struct owner_names *names;

    /* The rest is private. */
    uint64_t bytes, block_count;
    struct priority_queue largest;
    struct held_block *blocks;      /* By allocation. */
    VEC(struct held_site *) sites;  /* By name, or NULL. */
    struct intern_table share_keys; /* (name, via), whose id is an index of the next. */
    VEC(struct held_share *) shares;
    VEC(struct held_share *) changed; /* They are out of their queues, and so are their sites. */
    struct arena arena;
};

void running_sites_deinit(struct running_sites *sites);

/** Call it after every move of the heap. */
MUST_CHECK struct error *running_sites_follow(struct running_sites *sites,
                                              const struct running_heap *heap);
/** Copies the `most` largest into the arena. */
MUST_CHECK struct error *running_sites_rank(struct running_sites *sites, size_t most,
                                            struct arena *arena, struct sites *ret);
