/* Numbers a workload's pools, and each stream's part of them. */
#include "analysis/whatif/builder.h"

struct error *find_pool(struct workload_builder *builder, const uint64_t pool[2], uint32_t *ret)
{
    struct workload *workload = builder->workload;
    TRY(intern_repeated(&builder->pools, (struct slice){(const char *)pool, 2 * sizeof(*pool)},
                        ret));
    if (*ret == workload->pools.count)
        TRY(VEC_PUSH(&workload->pools,
                     (struct pool_rules){.never_expands = *ret && !builder->pools_expand,
                                         .may_retry = *ret == 0}));
    return NULL;
}

struct error *find_queue(struct workload_builder *builder, const uint64_t pool[2], uint64_t stream,
                         uint32_t *ret)
{
    bool is_captured = stream && stream == builder->capture_stream && !pool[0] && !pool[1];
    uint64_t key[] = {is_captured ? UINT64_MAX : pool[0], pool[1], stream};
    TRY(intern_repeated(&builder->queues, KEY_OF(key), ret));
    if (*ret < builder->workload->pool_of_queue.count)
        return NULL;

    uint32_t id;
    TRY(find_pool(builder, key, &id));
    return VEC_PUSH(&builder->workload->pool_of_queue, id);
}
