/*
 * PyTorch's caching allocator for one device, on a pretended driver. It makes the same decisions
 * for the same calls. Allocations, pools and queues are numbers that the caller chooses.
 */
#pragma once

#include "allocator/address_space.h"
#include "allocator/block_bins.h"
#include "allocator/sizing.h"

/** More than any device has, and little enough that sums cannot overflow. */
#define NO_LIMIT ((uint64_t)1 << 56)

/** How free blocks of one size are told apart. */
enum block_order {
    ORDER_FALLING, /* By address, from a driver that hands them out downward, as on Linux. */
    ORDER_RISING,
    ORDER_OLDEST, /* By the age of their segments, as from PyTorch 2.13. */
    ORDER_COUNT,
};

struct device_limits {
    uint64_t capacity;   /* What the driver grants. */
    uint64_t cap;        /* What a memory fraction allows; or NO_LIMIT. */
    uint64_t range_size; /* Of the addresses that an expandable segment reserves. */
};

/** Number 0 is the ordinary pool. */
struct pool_rules {
    bool never_splits;
    bool never_expands; /* As no private pool does in PyTorch 2.3. */
    bool may_retry; /* No capture may give the cache back, nor in most versions any private pool. */
};

struct simulator_options {
    struct sizing sizing;
    struct device_limits limits;
    enum block_order order;
    uint64_t first_address;

    size_t allocation_count, pool_count, queue_count;
    const struct pool_rules *pools;
    const uint32_t *pool_of_queue; /* A queue is one stream's part of one pool. */
};

struct simulated_pool {
    struct pool_rules rules;
    bool has_ended;
    struct simulated_block *idle; /* The free blocks of which the driver could have something. */
};

/** The blocks of one queue and size class that no allocation has. */
struct block_cache {
    struct block_bins *free; /* NULL until the cache's first request, as the bins are large. */
    struct block_set unmapped;
    struct simulated_pool *pool;
    bool is_small;
};

struct simulator {
    struct sizing sizing;
    struct device_limits limits; /* The caller may change them between calls. */

    uint64_t allocated, reserved;
    uint64_t peak_allocated, peak_reserved;
    uint64_t retries;
    uint64_t stalls;        /* The retries, and the releases of oversize blocks that saved one. */
    uint64_t least_refused; /* The lowest total that the driver refused; or NO_LIMIT. */

    /* The rest is private. */
    struct address_space addresses;
    struct simulated_pool *pools;
    struct block_cache *caches;
    struct simulated_block **blocks; /* By allocation; NULL unless it is active. */
    VEC(uint32_t) deferred, ended_pools;
    bool counts_segments;
    uint64_t segment_count, clock;
    struct arena arena;
    struct simulated_block *spare;
};

/** Borrows the settings. */
MUST_CHECK struct error *simulator_init(struct simulator *simulator,
                                        const struct simulator_options *options);
void simulator_deinit(struct simulator *simulator);

struct simulated_request {
    uint32_t allocation, queue;
    uint64_t size;
    uint64_t segment_address; /* For a new segment, if it is free; or NO_ADDRESS. */
};

/** `ret` is the block's address, or NO_ADDRESS if memory ran out. */
MUST_CHECK struct error *simulator_allocate(struct simulator *simulator,
                                            struct simulated_request request, uint64_t *ret);
/** A free that waits for another stream: until simulator_free(), or until the cache is emptied. */
MUST_CHECK struct error *simulator_defer_free(struct simulator *simulator, uint32_t allocation);
/** It does nothing unless the allocation is active. */
void simulator_free(struct simulator *simulator, uint32_t allocation);

MUST_CHECK struct error *simulator_empty_cache(struct simulator *simulator);
/** From now on, emptying the cache gives back this private pool's idle memory too. */
MUST_CHECK struct error *simulator_end_pool(struct simulator *simulator, uint32_t pool);
/** Gives back the idle memory of the pools that have ended, and no other. */
MUST_CHECK struct error *simulator_empty_ended_pools(struct simulator *simulator);

/** A block of a heap that was there before the first call. */
struct restored_block {
    uint64_t address, size;
    uint32_t allocation; /* NO_INDEX if it is free. */
};

/** An ordinary segment, or all that is mapped of an expandable one. */
struct restored_segment {
    uint32_t queue;
    bool is_small, is_expandable;
    uint64_t address;
    const struct restored_block *blocks; /* At least one, in order. Gaps are not mapped. */
    size_t block_count;
};

MUST_CHECK struct error *simulator_restore(struct simulator *simulator,
                                           const struct restored_segment *segment);
