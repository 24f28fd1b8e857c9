/* The calls that a job made to its allocator, as a log shows them, ready to be made again. */
#pragma once

#include "allocator/simulator.h"
#include "analysis/analysis.h"
#include "analysis/oom.h"
#include "analysis/whatif/driver_addresses.h"

enum __attribute__((packed)) call_kind {
    CALL_ALLOCATE,
    CALL_FAILED, /* A request that ran out of memory in the log. */
    CALL_DEFER_FREE,
    CALL_FREE,
    CALL_EMPTY_CACHE,
    CALL_END_POOL,
    CALL_EMPTY_ENDED_POOLS,
};

struct call {
    int32_t event;
    uint32_t subject; /* A request or a pool. */
    enum call_kind kind;
};

/** Those of the replay's allocations have their indices. The failed ones follow. */
struct request {
    uint64_t size;
    uint64_t address; /* In the log; NO_ADDRESS if it has none. */
    uint32_t queue;
    bool has_new_segment; /* In the log, it began a segment or made one grow. */
    bool is_ignored;
    bool scales; /* With the batch. Only after mark_scaling_requests(). */
};

struct workload {
    const struct replay *replay;
    struct platform platform;
    struct settings settings; /* The recorded ones, with what the segments add. */

    VEC(struct call) calls;
    VEC(struct request) requests;
    VEC(struct pool_rules) pools;
    VEC(uint32_t) pool_of_queue;
    VEC(struct restored_segment) start_segments; /* In order of address. */
    struct restored_block *start_blocks;

    int32_t final_oom;      /* The event of the failed request that ends the calls; or NEVER. */
    int32_t last_oom;       /* The same, or else one that the job caught; or NEVER. */
    struct oom oom;         /* That one's. */
    uint64_t address_count; /* Of the allocations that are among the calls and in the log. */
    uint64_t caught_oom_count, retry_count;
    uint64_t ignored_count;

    /* What the log shows of the driver. */
    struct driver_addresses addresses;
    uint64_t least_cap;     /* Any cap allowed this much, as the log reserved it. */
    uint64_t least_retried; /* The lowest total that led to a retry; or NO_LIMIT. */
};

/** The OOM that the job did not get over, or NEVER. */
int32_t find_final_oom(const struct replay *replay);

/**
 * Borrows the device, which must have a layout. The calls end with the OOM at `final_oom`, or with
 * the log if that is NEVER.
 */
MUST_CHECK struct error *workload_init(struct workload *workload, struct analysed_device *device,
                                       int32_t final_oom);
void workload_deinit(struct workload *workload);

/** Marks the requests that the query's --ignore drops. */
MUST_CHECK struct error *mark_ignored_requests(struct workload *workload,
                                               struct analysis *analysis);

/** The stack of the request that a call makes. */
static inline uint32_t call_stack(const struct workload *workload, const struct call *call)
{
    return workload->replay->events[call->event].stack;
}
