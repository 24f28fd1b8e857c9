#include "commands/oom/cures.h"

static const char *module_of(const struct oom *oom)
{
    return backend_names(oom->backend)->module;
}

/** What holds the rest of the device, unless that is known to be nothing or of no help. */
static void advise_on_rest(struct advice *advice, const struct oom *oom)
{
    const struct backend_names *names = backend_names(oom->backend);
    uint64_t reserved = oom->totals.reserved, size = oom->recorded.size;
    uint64_t room = reserved + MIN(oom->device_free, UINT64_MAX - reserved);

    if (!oom->recorded.has_size) {
        remark(
            advice,
            "The allocator could have %s in all. If the device has much more, another process or a "
            "library such as %s holds the rest: see %s.",
            size_in_prose(room).text, names->library, names->monitor);
        return;
    }
    if (room >= size || oom->request > size)
        return;

    /* The driver's own share is small, and cannot be had. */
    if (size - room >= size / 4)
        advise(advice, ADVICE_LIMIT, size - room,
               "Free the memory outside the allocator, or use another device. A library such as %s "
               "or another process held that much of the device's %s: see %s.",
               names->library, size_in_prose(size).text, names->monitor);
    else
        remark(
            advice,
            "%s of the device's %s was held outside the allocator: by the driver, a library such "
            "as %s, or another process.",
            size_in_prose(size - room).text, size_in_prose(size).text, names->library);
}

static void cure_full(struct advice *advice, const struct oom *oom)
{
    const struct backend_names *names = backend_names(oom->backend);
    if (oom_exceeds_device(oom))
        advise(advice, ADVICE_REQUEST, oom->request,
               "Check the shape of the tensor, or compute it in parts. It alone is larger than all "
               "that the process had or could get.");
    if (oom->is_capture)
        advise(advice, ADVICE_POOLS, oom->private_reserved,
               "Capture fewer or smaller graphs, or let them share one pool "
               "(%s.graph_pool_handle()). This request was in a capture.",
               names->module);
    advise_on_rest(advice, oom);
}

/** A setting that helps closes the same gaps, with no change to the code. */
static void cure_pieces(struct advice *advice, const struct oom *oom)
{
    for (size_t i = 0; i < advice->count; i++) {
        if (advice->lines[i].kind == ADVICE_SETTING)
            return;
    }
    advise(
        advice, ADVICE_LAYOUT, oom->own.bytes,
        "Close the gaps between live blocks: make long-lived tensors before short-lived ones, and "
        "keep shapes the same from step to step.");
}

static void cure_capture_cache(struct advice *advice, const struct oom *oom)
{
    advise(
        advice, ADVICE_POOLS, oom->own.idle + oom->other_streams.idle,
        "Make the largest tensors first in a capture, and where graphs share a pool, capture the "
        "largest first, so that smaller ones reuse its segments.");
}

static void cure_pool_cache(struct advice *advice, const struct oom *oom)
{
    advise(advice, ADVICE_POOLS, oom->own.idle + oom->other_streams.idle,
           "Make short-lived tensors outside the use_mem_pool() block, or make the pool's largest "
           "tensors first. empty_cache() frees nothing of a pool that is in use.");
}

static void cure_other_streams(struct advice *advice, const struct oom *oom)
{
    advise(advice, ADVICE_STREAMS, oom->other_streams.bytes,
           "Allocate on one stream, and hand tensors to the others; or free what keeps the other "
           "streams' segments in use: memviz allocations --pins --at oom lists it.");
}

static void cure_record_stream(struct advice *advice, const struct oom *oom)
{
    if (oom->is_capture)
        advise(
            advice, ADVICE_STREAMS, oom->held_back,
            "Make the streams wait for each other in place of record_stream(), whose blocks stay "
            "held until a capture ends.");
    else
        advise(
            advice, ADVICE_STREAMS, oom->held_back,
            "Synchronise the other stream before this request. Or drop record_stream(), and make "
            "the tensor's own stream wait for the other before it is freed.");
}

static void cure_other_pools(struct advice *advice, const struct oom *oom)
{
    advise(
        advice, ADVICE_POOLS, oom->other_pools.bytes,
        "Delete the graphs and MemPools that are no longer used, with their tensors; until then, "
        "empty_cache() frees nothing of theirs. Or let graphs share one pool "
        "(%s.graph_pool_handle()), and keep short-lived tensors out of a MemPool.",
        module_of(oom));
}

static void cure_ordinary_pool(struct advice *advice, const struct oom *oom)
{
    const struct free_blocks *ordinary = &oom->ordinary_pool;
    if (ordinary->idle >= oom_driver_shortfall(oom))
        advise(advice, ADVICE_POOLS, ordinary->idle,
               "Call %s.empty_cache() just before the capture or the use_mem_pool() block, which "
               "cannot give the cache back itself.",
               module_of(oom));
    else
        advise(advice, ADVICE_POOLS, ordinary->bytes,
               "Free the live blocks that keep the ordinary pool's free memory from the driver, or "
               "make them earlier in the job (memviz allocations --pins --at oom lists them). Then "
               "call %s.empty_cache() before the capture or the use_mem_pool() block.",
               module_of(oom));
}

static void cure_unnamed_pool(struct advice *advice, const struct oom *oom)
{
    advise(
        advice, ADVICE_POOLS, oom->unnamed_pools.bytes,
        "Call %s.empty_cache() just before a capture or a use_mem_pool() block, and keep "
        "short-lived tensors out of a pool. Delete the pools and graphs that are no longer used.",
        module_of(oom));
}

static void cure_not_retried(struct advice *advice, const struct oom *oom)
{
    advise(advice, ADVICE_POOLS, oom->released,
           "Catch the error and make the request again, or make the tensor outside the pool.");
}

static void cure_limit(struct advice *advice, const struct oom *oom)
{
    if (oom->has_memory_fraction)
        advise(advice, ADVICE_LIMIT, oom->device_free,
               "Raise or remove per_process_memory_fraction:%s in %s.",
               real_format(oom->memory_fraction, 9).text, backend_names(oom->backend)->variable);
    else if (oom->has_recorded_cap)
        advise(advice, ADVICE_LIMIT, oom->device_free,
               "Raise or remove the job's call of %s.set_per_process_memory_fraction(%s).",
               module_of(oom), real_format(oom->recorded.memory_fraction, 9).text);
    else
        advise(
            advice, ADVICE_LIMIT, oom->device_free,
            "Look for %s.set_per_process_memory_fraction(), or a limit on the process's share of "
            "the GPU, and raise it. The snapshot records neither.",
            module_of(oom));
}

static void cure_unexplained(struct advice *advice, const struct oom *oom)
{
    advise(advice, ADVICE_LIMIT, oom->largest_usable_free,
           "Check whether max_split_size_mb was set at that moment. The snapshot records only the "
           "last settings, if any.");
}

static void cure_unknown(struct advice *advice, const struct oom *oom)
{
    remark(advice, "For a verdict, record a snapshot with %s.memory._record_memory_history().",
           module_of(oom));
}

void advise_on_cause(struct advice *advice, const struct oom *oom)
{
    static void (*const CURES[])(struct advice *, const struct oom *) = {
        [CAUSE_FULL] = cure_full,
        [CAUSE_PIECES] = cure_pieces,
        [CAUSE_CAPTURE_CACHE] = cure_capture_cache,
        [CAUSE_OTHER_STREAMS] = cure_other_streams,
        [CAUSE_RECORD_STREAM] = cure_record_stream,
        [CAUSE_OTHER_POOLS] = cure_other_pools,
        [CAUSE_ORDINARY_POOL] = cure_ordinary_pool,
        [CAUSE_POOL_CACHE] = cure_pool_cache,
        [CAUSE_UNNAMED_POOL] = cure_unnamed_pool,
        [CAUSE_NOT_RETRIED] = cure_not_retried,
        [CAUSE_LIMIT] = cure_limit,
        [CAUSE_UNEXPLAINED] = cure_unexplained,
        [CAUSE_UNKNOWN] = cure_unknown,
    };
    CURES[oom->cause](advice, oom);
}
