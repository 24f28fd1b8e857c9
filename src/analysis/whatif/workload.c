#include "analysis/whatif/workload.h"

#include "analysis/oom_events.h"
#include "analysis/whatif/builder.h"

enum {
    MOST_REQUESTS_OF_HANDLER = 32
};

static void workload_builder_deinit(struct workload_builder *builder)
{
    intern_deinit(&builder->pools);
    intern_deinit(&builder->queues);
}

void workload_deinit(struct workload *workload)
{
    VEC_DEINIT(&workload->calls);
    VEC_DEINIT(&workload->requests);
    VEC_DEINIT(&workload->pools);
    VEC_DEINIT(&workload->pool_of_queue);
    VEC_DEINIT(&workload->start_segments);
    free(workload->start_blocks);
}

/* A handler may allocate a little on its way out. A job that goes on soon asks for more. */
int32_t find_final_oom(const struct replay *replay)
{
    int32_t oom = replay->last_oom;
    if (oom == NEVER)
        return NEVER;

    uint64_t bytes_left = replay->events[oom].size, requests_left = MOST_REQUESTS_OF_HANDLER;
    for (int32_t event = oom + 1; bytes_left && requests_left && event < replay->event_count;
         event++) {
        if (replay->events[event].action != ACTION_ALLOC)
            continue;
        bytes_left -= MIN(bytes_left, replay->events[event].size);
        requests_left--;
    }
    return bytes_left && requests_left ? oom : NEVER;
}

static struct error *add_last_oom(struct workload_builder *builder)
{
    struct workload *workload = builder->workload;
    const struct oom *oom = &workload->oom;
    workload->last_oom =
        workload->final_oom == NEVER ? workload->replay->last_oom : workload->final_oom;
    if (workload->last_oom == NEVER)
        return NULL;

    CLEANUP(running_heap_deinit) struct running_heap heap = running_heap_of(workload->replay);
    TRY(running_heap_move(&heap, workload->last_oom));
    workload->oom = oom_explain(&heap);
    if (oom->is_capture && !oom->context.pool[0] && !oom->context.pool[1])
        builder->capture_stream = oom->context.stream;
    return NULL;
}

static struct error *add_requests(struct workload_builder *builder)
{
    struct workload *workload = builder->workload;
    const struct replay *replay = workload->replay;
    TRY(VEC_RESERVE(&workload->requests, replay->allocations.count));

    for (size_t i = 0; i < replay->allocations.count; i++) {
        const struct allocation *allocation = &replay->allocations.items[i];
        struct request request = {.size = allocation->requested,
                                  .address =
                                      allocation->is_logged ? allocation->address : NO_ADDRESS};
        TRY(find_queue(builder, replay_pool(replay, allocation), allocation->stream,
                       &request.queue));
        TRY(VEC_PUSH(&workload->requests, request));
        if (!allocation->pool)
            continue;

        uint64_t rounded = sizing_round(&replay->sizing, request.size);
        workload->pools.items[workload->pool_of_queue.items[request.queue]].never_splits |=
            allocation->size > rounded &&
            should_split(&workload->settings, allocation->size, rounded);
    }
    return NULL;
}

static bool is_expandable_in(const struct range *range, bool is_private)
{
    return range->is_expandable && (range->pool[0] || range->pool[1]) == is_private;
}

static bool has_expandable_range(const struct replay *replay, bool is_private)
{
    FOR_EACH_RANGE (range, &replay->end_ranges) {
        if (is_expandable_in(range, is_private))
            return true;
    }
    for (size_t i = 0; i < replay->changes.count; i++) {
        if (is_expandable_in(&replay->changes.items[i].range, is_private))
            return true;
    }
    return false;
}

struct error *workload_init(struct workload *workload, struct analysed_device *device,
                            int32_t final_oom)
{
    const struct replay *replay = &device->replay;
    *workload = (struct workload){replay,
                                  platform_of(replay),
                                  replay->snapshot->settings,
                                  .final_oom = final_oom,
                                  .least_cap = replay->start.of[RESERVED],
                                  .least_retried = NO_LIMIT};
    if (!workload->settings.is_recorded)
        workload->settings.expandable_segments = has_expandable_range(replay, false);
    TRY(find_driver_addresses(replay, &workload->addresses));

    uint32_t ordinary_pool;
    CLEANUP(workload_builder_deinit) struct workload_builder builder = {.workload = workload};
    builder.pools_expand =
        workload->settings.may_have_no_split_pools || has_expandable_range(replay, true);
    TRY(find_pool(&builder, (uint64_t[2]){0}, &ordinary_pool));
    TRY(add_last_oom(&builder));
    TRY(add_requests(&builder));
    TRY(add_start_heap(&builder, &device->seeker));
    return add_calls(&builder);
}

static struct error *mark_if_ignored(struct workload *workload, struct owner_names *names,
                                     uint32_t stack, size_t request)
{
    struct owner_name site;
    TRY(name_site(names, stack, &site));
    workload->requests.items[request].is_ignored = !site.is_selected;
    workload->ignored_count += !site.is_selected;
    return NULL;
}

struct error *mark_ignored_requests(struct workload *workload, struct analysis *analysis)
{
    const struct replay *replay = workload->replay;
    struct owner_names *names;
    if (patterns_are_empty(&analysis->query.stacks.ignore))
        return NULL;

    TRY(analysis_names(analysis, BY_SITE, &names));
    for (size_t i = 0; i < replay->allocations.count; i++)
        TRY(mark_if_ignored(workload, names, replay->allocations.items[i].stack, i));
    for (size_t i = 0; i < workload->calls.count; i++) {
        const struct call *call = &workload->calls.items[i];
        if (call->kind == CALL_FAILED)
            TRY(mark_if_ignored(workload, names, call_stack(workload, call), call->subject));
    }
    return NULL;
}
