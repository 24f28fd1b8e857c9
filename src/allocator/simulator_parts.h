/* What the simulator's files share. It is private to this folder. */
#pragma once

#include "allocator/simulator.h"

/** A request, once it is rounded. */
struct rounded_request {
    struct block_cache *cache;
    uint64_t size;
    uint64_t segment_address;
};

static inline const struct settings *settings_of(const struct simulator *simulator)
{
    return simulator->sizing.settings;
}

static inline uint64_t granule_of(const struct simulator *simulator,
                                  const struct block_cache *cache)
{
    return granule_size_under(settings_of(simulator)->large_segment_size, cache->is_small);
}

static inline bool is_in_state(const struct simulated_block *block, enum simulated_state state)
{
    return block && block->state == state;
}

static inline bool is_whole_segment(const struct simulated_block *block)
{
    return !block->before && !block->after;
}

/* simulated_blocks.c. A block that is "taken" is in no set, and its state is SIMULATED_LIVE. */

MUST_CHECK struct error *find_cache(struct simulator *simulator, uint32_t queue, bool is_small,
                                    struct block_cache **ret);
/** Reserves addresses, and gives them as one taken block, or NULL if there are none. */
MUST_CHECK struct error *take_addresses(struct simulator *simulator, struct rounded_request request,
                                        uint64_t size, struct simulated_block **ret);
/** The reverse, for a taken block that is a whole segment. */
MUST_CHECK struct error *give_back_addresses(struct simulator *simulator,
                                             struct simulated_block *block);
void take_block(struct simulated_block *block);
/** Cuts a taken block after `size` bytes. `ret` is the rest, which is taken too. */
MUST_CHECK struct error *split_block(struct simulator *simulator, struct simulated_block *block,
                                     uint64_t size, struct simulated_block **ret);
/** Puts a taken block in a set, after it has absorbed its neighbours in that state. */
void put_block(struct simulator *simulator, struct simulated_block *block,
               enum simulated_state state);
/** Puts all but the first `size` bytes of a taken block in a set. */
MUST_CHECK struct error *put_tail(struct simulator *simulator, struct simulated_block *block,
                                  uint64_t size, enum simulated_state state);
/** The whole granules of a block of an expandable segment. It is empty if there are none. */
struct address_gap whole_granules(const struct simulator *simulator,
                                  const struct simulated_block *block);
void make_live(struct simulator *simulator, struct simulated_block *block, uint32_t allocation);

/* reserve.c */

/** `ret` is a taken block of new memory, or NULL if that was refused. */
MUST_CHECK struct error *reserve_memory(struct simulator *simulator, struct rounded_request request,
                                        struct simulated_block **ret);

/* release.c */

MUST_CHECK struct error *collect_garbage(struct simulator *simulator);
/** `ret` is whether enough went that the request is worth trying again. */
MUST_CHECK struct error *release_oversize_blocks(struct simulator *simulator,
                                                 struct rounded_request request, bool *ret);
