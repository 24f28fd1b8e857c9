/* From a log's events to the job's calls. What the allocator did by itself is left out. */
#include "analysis/oom_events.h"
#include "analysis/whatif/builder.h"
#include "replay/releases.h"

struct call_reader {
    struct workload_builder *builder;
    struct workload *workload;
    const struct replay *replay;
    int32_t event;
    uint64_t reserved_before;       /* Before the present run of segment events. */
    bool has_new_segment, is_retry; /* Of the request that this run belongs to. */
};

static struct error *add_call(struct call_reader *reader, enum call_kind kind, uint32_t subject)
{
    return VEC_PUSH(&reader->workload->calls, (struct call){reader->event, subject, kind});
}

/** A retry waits for the frees that other streams hold back, so they come after its search. */
static void move_before_late_frees(struct call_reader *reader)
{
    int32_t first_event = find_late_frees(reader->replay, reader->event).first_event;
    struct call *first = reader->workload->calls.items, *call = &VEC_LAST(&reader->workload->calls);
    struct call request = *call;
    for (; call > first && call[-1].event >= first_event && call[-1].kind == CALL_FREE; call--)
        *call = call[-1];
    *call = request;
}

static struct error *add_request(struct call_reader *reader, enum call_kind kind, uint32_t index)
{
    struct workload *workload = reader->workload;
    struct request *request = &workload->requests.items[index];
    TRY(add_call(reader, kind, index));
    request->has_new_segment = reader->has_new_segment;
    workload->address_count += request->address != NO_ADDRESS;

    if (reader->is_retry || kind == CALL_FAILED)
        move_before_late_frees(reader);

    /* Garbage collection and the release of oversize blocks look just like a retry. */
    if (reader->is_retry && workload->settings.garbage_collection_threshold <= 0) {
        workload->retry_count++;
        workload->pools.items[workload->pool_of_queue.items[request->queue]].may_retry |=
            !workload->settings.max_split_size;
    }
    reader->has_new_segment = reader->is_retry = false;
    return NULL;
}

static struct error *add_failed_request(struct call_reader *reader, const struct event *event)
{
    struct workload *workload = reader->workload;
    const struct event_context *context =
        reader->event == workload->last_oom ? &workload->oom.context
                                            : event_context(&reader->replay->snapshot->log, event);

    /* The log has its rounded size, padding and all. */
    struct request request = {.size =
                                  event->size - MIN(event->size, reader->replay->sizing.padding),
                              .address = NO_ADDRESS};
    bool has_unnamed_pool = reader->event == workload->last_oom && workload->oom.is_private &&
                            !workload->oom.is_capture && !context->pool[0] && !context->pool[1];
    TRY(find_queue(reader->builder, has_unnamed_pool ? (uint64_t[]){0, UINT64_MAX} : context->pool,
                   context->stream, &request.queue));
    TRY(VEC_PUSH(&workload->requests, request));
    workload->caught_oom_count += reader->event != workload->final_oom;
    return add_request(reader, CALL_FAILED, (uint32_t)workload->requests.count - 1);
}

static struct error *add_change(struct call_reader *reader, uint32_t index)
{
    const struct allocation *allocation = &reader->replay->allocations.items[index];
    int32_t event = reader->event;
    if (allocation->done == event)
        return add_call(reader, CALL_FREE, index);
    if (allocation->born == event)
        return add_request(reader, CALL_ALLOCATE, index);
    if (allocation->released == event &&
        (allocation->done - 1 != event || late_free_at(reader->replay, allocation->done)))
        return add_call(reader, CALL_DEFER_FREE, index);
    return NULL;
}

/** The ordinary segment's size for the request that the run of events from `event` ends in. */
static uint64_t segment_size_wanted(const struct call_reader *reader, int32_t event)
{
    const struct replay *replay = reader->replay;
    while (event + 1 < replay->event_count && is_reserving(replay->events[event].action))
        event++;
    uint64_t size = replay->events[event].size;
    if (replay->events[event].action == ACTION_ALLOC)
        size = sizing_round(&replay->sizing, size);
    return segment_size_for(&reader->workload->settings, size, false);
}

/** Some versions log a retry's frees with the stacks that made the segments. */
static bool is_retry(const struct call_reader *reader, int32_t last)
{
    const struct replay *replay = reader->replay;
    const struct event *event = &replay->events[last], *next = event + 1;
    if (last + 1 == replay->event_count ||
        (!is_reserving(next->action) && next->action != ACTION_OOM) ||
        stack_has_function(&replay->snapshot->stacks, event->stack, "empty_cache"))
        return false;
    if (next->action == ACTION_OOM || (event->stack == next->stack && event->stack != EMPTY_STACK))
        return true;
    return reader->reserved_before + segment_size_wanted(reader, last + 1) >
           replay->peak.of[RESERVED];
}

static bool is_releasing(const struct replay *replay, int32_t event)
{
    return event < replay->event_count && is_segment_event(replay->events[event].action) &&
           !is_reserving(replay->events[event].action);
}

static struct error *add_release(struct call_reader *reader, const struct event *event)
{
    const struct replay *replay = reader->replay;
    struct workload *workload = reader->workload;
    int32_t index = reader->event;

    uint32_t pool;
    TRY(find_pool(reader->builder, event_context(&replay->snapshot->log, event)->pool, &pool));
    if (pool)
        TRY(add_call(reader, CALL_END_POOL, pool));
    if (is_releasing(replay, index + 1))
        return NULL;

    reader->is_retry = is_retry(reader, index);
    if (reader->is_retry) {
        workload->least_retried =
            MIN(workload->least_retried,
                reader->reserved_before + segment_size_wanted(reader, index + 1));
        return NULL;
    }
    bool is_of_pool = pool && release_ending_at(replay, index).kind == RELEASE_OF_POOL;
    return add_call(reader, is_of_pool ? CALL_EMPTY_ENDED_POOLS : CALL_EMPTY_CACHE, 0);
}

static void note_new_segment(struct call_reader *reader, uint64_t reserved)
{
    struct workload *workload = reader->workload;
    if (!reader->has_new_segment)
        workload->least_cap =
            MAX(workload->least_cap, reserved + segment_size_wanted(reader, reader->event));
    reader->has_new_segment = true;
}

/** `reserved` is the total before the event. */
static struct error *add_event(struct call_reader *reader, uint64_t reserved)
{
    const struct replay *replay = reader->replay;
    int32_t index = reader->event;
    const struct event *event = &replay->events[index];
    if (replay->allocation_of_event[index] != NO_INDEX)
        return add_change(reader, replay->allocation_of_event[index]);
    if (index < replay->first_real_event)
        return NULL;

    if (!index || !is_segment_event(event[-1].action))
        reader->reserved_before = reserved;
    if (is_reserving(event->action))
        note_new_segment(reader, reserved);
    else if (is_segment_event(event->action))
        return add_release(reader, event);
    return event->action == ACTION_OOM ? add_failed_request(reader, event) : NULL;
}

struct error *add_calls(struct workload_builder *builder)
{
    struct workload *workload = builder->workload;
    const struct replay *replay = workload->replay;
    struct call_reader reader = {builder, workload, replay, .event = LOG_START};
    TRY(VEC_RESERVE(&workload->calls, 2 * replay->allocations.count));
    for (uint32_t i = 0; i < replay->allocations.count; i++) {
        if (replay->allocations.items[i].released == LOG_START)
            TRY(add_call(&reader, CALL_DEFER_FREE, i));
    }

    /* A replay_cursor would also keep the other counters, at several times the cost. */
    size_t correction = 0, change = 0;
    uint64_t reserved = replay->start.of[RESERVED];
    int32_t last = MIN(workload->final_oom, replay->event_count - 1);
    for (reader.event = 0; reader.event <= last; reader.event++) {
        while (correction < replay->corrections.count &&
               replay->corrections.items[correction].event == reader.event)
            TRY(add_change(&reader, replay->corrections.items[correction++].allocation));
        TRY(add_event(&reader, reserved));
        while (change < replay->changes.count &&
               replay->changes.items[change].event == reader.event)
            reserved = replay->changes.items[change++].reserved;
    }
    return NULL;
}
