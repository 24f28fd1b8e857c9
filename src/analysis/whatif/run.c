#include "analysis/whatif/run.h"

struct runner {
    const struct workload *workload;
    const struct run_options *options;
    struct simulator simulator;
    struct run_result *result;
};

static void runner_deinit(struct runner *runner)
{
    simulator_deinit(&runner->simulator);
}

static uint64_t size_of(const struct runner *runner, const struct request *request)
{
    struct batch_change batch = runner->options->batch;
    uint64_t size;
    if (!request->scales || !batch.from)
        return request->size;
    return __builtin_mul_overflow(request->size / batch.from, batch.to, &size) ? NO_LIMIT : size;
}

static bool uses_logged_address(const struct runner *runner, const struct request *request)
{
    enum logged_addresses use = runner->options->addresses;
    return request->has_new_segment &&
           (use == LOGGED_ADDRESSES_THROUGHOUT ||
            (use == LOGGED_ADDRESSES_WHILE_ALIKE && runner->result->first_difference == NEVER));
}

/** An ignored request counts as served. */
static struct error *allocate(struct runner *runner, uint32_t index, int32_t event, bool *ret)
{
    const struct request *request = &runner->workload->requests.items[index];
    const struct capacity *capacity = &runner->options->capacity;
    struct run_result *result = runner->result;
    *ret = true;
    if (request->is_ignored && runner->options->ignores)
        return NULL;

    bool is_roomier = capacity->roomier.first <= event && event <= capacity->roomier.last;
    runner->simulator.limits.capacity = is_roomier ? capacity->roomier_bytes : capacity->bytes;
    uint64_t address;
    TRY(simulator_allocate(
        &runner->simulator,
        (struct simulated_request){index, request->queue, size_of(runner, request),
                                   uses_logged_address(runner, request) ? request->address
                                                                        : NO_ADDRESS},
        &address));
    *ret = address != NO_ADDRESS;
    if (request->address == NO_ADDRESS)
        return NULL;

    result->same_addresses += address == request->address;
    if (address != request->address)
        result->first_difference = MIN(result->first_difference, event);
    return NULL;
}

/** The job did without a request that it caught, so that is freed at once if it is served. */
static struct error *make_request(struct runner *runner, const struct call *call)
{
    bool is_served;
    bool was_caught = call->kind == CALL_FAILED && call->event != runner->workload->final_oom;
    TRY(allocate(runner, call->subject, call->event, &is_served));

    if (was_caught) {
        runner->result->caught_ooms += !is_served;
        simulator_free(&runner->simulator, call->subject);
    } else if (!is_served) {
        runner->result->oom_event = call->event;
    }
    return NULL;
}

static struct error *make_call(struct runner *runner, const struct call *call)
{
    struct simulator *simulator = &runner->simulator;
    switch (call->kind) {
    case CALL_FREE:
        simulator_free(simulator, call->subject);
        return NULL;
    case CALL_DEFER_FREE:
        return simulator_defer_free(simulator, call->subject);
    case CALL_EMPTY_CACHE:
        return simulator_empty_cache(simulator);
    case CALL_END_POOL:
        return simulator_end_pool(simulator, call->subject);
    case CALL_EMPTY_ENDED_POOLS:
        return simulator_empty_ended_pools(simulator);
    default:
        return make_request(runner, call);
    }
}

/** Placed anew, the older blocks lose their gaps, which would flatter any change of settings. */
static bool keeps_start_heap(const struct runner *runner)
{
    const struct workload *workload = runner->workload;
    const struct run_options *options = runner->options;
    return options->settings.expandable_segments == workload->settings.expandable_segments &&
           options->settings.large_segment_size == workload->settings.large_segment_size &&
           !options->batch.from && !options->ignores &&
           workload->replay->start.of[RESERVED] <=
               MAX(options->capacity.bytes, options->capacity.roomier_bytes);
}

static struct error *place_anew(struct runner *runner, const struct restored_segment *segment)
{
    for (size_t i = 0; i < segment->block_count && run_fits(runner->result); i++) {
        if (segment->blocks[i].allocation != NO_INDEX)
            TRY(make_request(
                runner, &(struct call){LOG_START, segment->blocks[i].allocation, CALL_ALLOCATE}));
    }
    return NULL;
}

static struct error *add_start_heap(struct runner *runner)
{
    const struct workload *workload = runner->workload;
    size_t count = workload->start_segments.count;
    for (size_t i = 0; i < count; i++) {
        const struct restored_segment *oldest =
            &workload->start_segments.items[workload->addresses.rise ? i : count - 1 - i];
        TRY(keeps_start_heap(runner) ? simulator_restore(&runner->simulator, oldest)
                                     : place_anew(runner, oldest));
    }
    return NULL;
}

static uint64_t logged_range_size(const struct driver_addresses *addresses, uint64_t usual)
{
    return MIN(addresses->range_size ? addresses->range_size
                                     : MAX(addresses->least_range_size, usual),
               NO_LIMIT);
}

static struct error *start_simulator(struct runner *runner)
{
    const struct workload *workload = runner->workload;
    const struct run_options *options = runner->options;
    struct simulator_options start = {
        workload->replay->sizing,
        capacity_limits(&options->capacity, workload, &options->settings),
        options->order,
        options->order == ORDER_RISING ? workload->addresses.lowest : workload->addresses.highest,
        workload->requests.count,
        workload->pools.count,
        workload->pool_of_queue.count,
        workload->pools.items,
        workload->pool_of_queue.items,
    };
    start.sizing.settings = &options->settings;
    if (options->addresses && options->capacity.is_of_log)
        start.limits.range_size = logged_range_size(&workload->addresses, start.limits.range_size);
    return simulator_init(&runner->simulator, &start);
}

struct error *run_workload(const struct workload *workload, const struct run_options *options,
                           struct run_result *ret)
{
    CLEANUP(runner_deinit) struct runner runner = {workload, options, .result = ret};
    const struct simulator *simulator = &runner.simulator;
    *ret = (struct run_result){.oom_event = NEVER, .first_difference = NEVER};
    TRY(start_simulator(&runner));
    TRY(add_start_heap(&runner));
    for (size_t i = 0; i < workload->calls.count && run_fits(ret); i++) {
        if (is_cut_short(options, simulator->peak_reserved))
            break;
        TRY(make_call(&runner, &workload->calls.items[i]));
    }

    ret->peak_allocated = simulator->peak_allocated;
    ret->peak_reserved = simulator->peak_reserved;
    ret->retries = simulator->retries;
    ret->stalls = simulator->stalls;
    ret->least_refused = simulator->least_refused;
    TRY(simulator_empty_cache(&runner.simulator));
    ret->last_reserved = simulator->reserved;
    return NULL;
}

static struct error *check_in_order(const struct workload *workload, enum block_order order,
                                    struct self_check *ret)
{
    struct run_options options = {workload->settings, capacity_from_log(workload), order,
                                  .addresses = LOGGED_ADDRESSES_THROUGHOUT};
    TRY(run_workload(workload, &options, &ret->result));
    ret->order = order;
    ret->repeats_end = ret->result.oom_event == workload->final_oom;
    return NULL;
}

struct error *check_against_log(const struct workload *workload, struct self_check *ret)
{
    TRY(check_in_order(workload, workload->addresses.rise ? ORDER_RISING : ORDER_FALLING, ret));
    if (repeats_log(ret))
        return NULL;

    struct self_check by_age;
    TRY(check_in_order(workload, ORDER_OLDEST, &by_age));
    if (by_age.result.first_difference > ret->result.first_difference)
        *ret = by_age;
    return NULL;
}
