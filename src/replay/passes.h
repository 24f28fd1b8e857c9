/* The passes of replay_init(), in order. */
#pragma once

#include "allocator/sizing.h"
#include "replay/replay.h"
#include "replay/slots.h"

/** Pairs allocs with frees and with the final blocks. */
MUST_CHECK struct error *find_lifetimes(struct replay *replay, struct early_pairing *early,
                                        struct slots *ret);
/** Drops the stacks of frees if they are only copies of their allocations'. */
MUST_CHECK struct error *check_free_stacks(struct replay *replay);
struct sizing find_sizing(const struct replay *replay);
/** Works out the reserved ranges and the size of each block, and settles overlaps. */
MUST_CHECK struct error *find_extents(struct replay *replay, struct slots *slots);

void replay_contradict(struct replay *replay, int32_t event, const char *what);
