/* What each stack of a profiler trace cost: time on the CPU and the GPU, memory and FLOPs. */
#include "base/bounds.h"
#include "read/profiler_trace/sweep.h"

/* A tensor subclass puts some Python between an operator and its second call. */
enum {
    SEARCHED_CALLERS = 32
};

struct cost_counter {
    struct call_tree *tree;
    struct profiler_trace *records;
    struct activity *activity;
    struct intern_table *keys; /* (node, thread, device), whose id is an index of the costs. */

    bool is_by_correlation; /* How the kernels are sorted; otherwise by external id. */
    int32_t memory_device;

    /* Of the thread being swept. */
    int64_t last_launch;
    int32_t last_device;
};

static struct error *add_cost(struct cost_counter *counter, uint32_t node, uint32_t thread,
                              int32_t device, enum weight weight, uint64_t amount)
{
    struct activity *activity = counter->activity;
    uint32_t key[] = {node, thread, (uint32_t)device}, id;
    TRY(intern(counter->keys, KEY_OF(key), &id));
    if (id == activity->costs.count) {
        TRY(VEC_PUSH(&activity->costs, (struct cost){.thread = thread, .device = device}));
        TRY(call_tree_stack(counter->tree, node, &VEC_LAST(&activity->costs).stack));
    }

    if (amount > INT64_MAX - activity->totals[weight])
        return error_sum_too_large("the trace's times, sizes or FLOPs", 63);
    activity->totals[weight] += amount;
    activity->costs.items[id].weights[weight] += amount;
    return NULL;
}

static struct error *place_kernel(struct cost_counter *counter, struct kernel *kernel,
                                  uint32_t parent, uint32_t thread)
{
    uint32_t node;
    kernel->is_placed = true;
    TRY(call_tree_child(counter->tree, parent, kernel->frame, NO_ID, &node));
    TRY(add_cost(counter, node, thread, kernel->device, WEIGHT_CALLS, 1));
    return add_cost(counter, node, thread, kernel->device, WEIGHT_GPU_TIME, kernel->duration);
}

static uint32_t link_of(const struct cost_counter *counter, const struct kernel *kernel)
{
    return counter->is_by_correlation ? kernel->correlation : kernel->external_id;
}

/** One launch of a CUDA graph runs many kernels. */
static struct error *place_kernels(struct sweep *sweep, const struct open_span *open)
{
    struct cost_counter *counter = sweep->context;
    struct kernel *kernels = counter->records->kernels.items;
    size_t at = 0, count = counter->records->kernels.count;
    for (size_t end = count; at < end;) {
        size_t middle = at + (end - at) / 2;
        if (link_of(counter, &kernels[middle]) < open->span->link)
            at = middle + 1;
        else
            end = middle;
    }

    for (;
         at < count && link_of(counter, &kernels[at]) == open->span->link && !kernels[at].is_placed;
         at++) {
        counter->last_launch = open->span->start;
        counter->last_device = kernels[at].device;
        TRY(place_kernel(counter, &kernels[at], open->node, sweep->thread->name));
    }
    return NULL;
}

static struct error *count_call(struct sweep *sweep, const struct open_span *open)
{
    /* A step is at the root of its stack, so it is not a call by the function that opened it. */
    uint32_t node = open->node;
    if (open->span->frame == sweep->tree->records->step_frame)
        TRY(call_tree_child(sweep->tree, ROOT_NODE, open->span->frame, NO_ID, &node));

    TRY(add_cost(sweep->context, node, sweep->thread->name, HOST_DEVICE, WEIGHT_CALLS, 1));
    return open->layer == LAYER_RUNTIME && open->span->link != NO_ID ? place_kernels(sweep, open)
                                                                     : NULL;
}

static int compare_flops(const void *left, const void *right)
{
    const struct operator_flops *a = left, *b = right;
    return COMPARE(a->sequence, b->sequence);
}

static const struct operator_flops *find_flops(const struct profiler_trace *records,
                                               const struct span *span)
{
    return bsearch(&(struct operator_flops){.sequence = span->sequence}, records->flops.items,
                   records->flops.count, sizeof(struct operator_flops), compare_flops);
}

/** Autocast calls an operator again with other types, and so does a mul by a scalar. */
static bool repeats_a_caller(const struct sweep *sweep, const struct open_span *open)
{
    size_t callers = MIN((size_t)(open - sweep->open.items), (size_t)SEARCHED_CALLERS);
    for (const struct open_span *caller = open - callers; caller < open; caller++) {
        if (caller->span->frame == open->span->frame &&
            find_flops(sweep->tree->records, caller->span))
            return true;
    }
    return false;
}

/** An operator's FLOPs are on the device that it launched work on, if it did. */
static struct error *count_operator_flops(struct sweep *sweep, const struct open_span *open)
{
    struct cost_counter *counter = sweep->context;
    if (open->layer != LAYER_OPERATOR || !counter->records->flops.count)
        return NULL;

    const struct operator_flops *found = find_flops(counter->records, open->span);
    if (!found || repeats_a_caller(sweep, open))
        return NULL;

    int32_t device = counter->last_launch >= open->span->start ? counter->last_device : HOST_DEVICE;
    return add_cost(counter, open->node, sweep->thread->name, device, WEIGHT_FLOPS, found->flops);
}

static struct error *count_time(struct sweep *sweep, uint32_t node, uint64_t nanoseconds)
{
    return add_cost(sweep->context, node, sweep->thread->name, HOST_DEVICE, WEIGHT_CPU_TIME,
                    nanoseconds);
}

static struct error *place_by_operator(struct sweep *sweep, const struct open_span *open)
{
    return open->layer != LAYER_RUNTIME && open->span->link != NO_ID ? place_kernels(sweep, open)
                                                                     : NULL;
}

static struct error *sweep_threads(struct cost_counter *counter,
                                   const struct sweep_listener *listener)
{
    struct error *err = NULL;
    for (size_t i = 0; i < counter->records->threads.count && !err; i++) {
        struct sweep sweep = {counter->tree, &counter->records->threads.items[i], listener,
                              .context = counter};
        counter->last_launch = INT64_MIN;
        err = sweep_to(&sweep, INT64_MAX);
        VEC_DEINIT(&sweep.open);
    }
    return err;
}

/** The rest of the order only makes the output the same everywhere. */
static int compare_kernels(const struct kernel *a, const struct kernel *b)
{
    return a->frame != b->frame ? COMPARE(a->frame, b->frame) : COMPARE(a->device, b->device);
}

static int compare_by_correlation(const void *left, const void *right)
{
    const struct kernel *a = left, *b = right;
    return a->correlation != b->correlation ? COMPARE(a->correlation, b->correlation)
                                            : compare_kernels(a, b);
}

static int compare_by_external_id(const void *left, const void *right)
{
    const struct kernel *a = left, *b = right;
    return a->external_id != b->external_id ? COMPARE(a->external_id, b->external_id)
                                            : compare_kernels(a, b);
}

/** A kernel whose launch is missing goes under its operator, or else at the root. */
static struct error *place_remaining_kernels(struct cost_counter *counter)
{
    struct profiler_trace *records = counter->records;
    size_t count = 0;
    for (size_t i = 0; i < records->kernels.count; i++) {
        if (!records->kernels.items[i].is_placed)
            records->kernels.items[count++] = records->kernels.items[i];
    }
    records->kernels.count = count;
    if (!count)
        return NULL;

    counter->is_by_correlation = false;
    VEC_SORT(&records->kernels, compare_by_external_id);
    TRY(sweep_threads(counter, &(struct sweep_listener){.enter = place_by_operator}));

    uint32_t unknown;
    TRY(intern(&records->snapshot->stacks.strings, slice_of("unknown"), &unknown));
    for (size_t i = 0; i < count; i++) {
        if (!records->kernels.items[i].is_placed)
            TRY(place_kernel(counter, &records->kernels.items[i], ROOT_NODE, unknown));
    }
    return NULL;
}

static struct error *count_allocation(void *context, const struct memory_record *record,
                                      uint32_t node)
{
    struct cost_counter *counter = context;
    if (record->is_failure || record->bytes <= 0)
        return NULL;
    return add_cost(counter, node, counter->records->threads.items[record->thread].name,
                    counter->memory_device, WEIGHT_GPU_MEMORY, (uint64_t)record->bytes);
}

struct error *add_activity(struct call_tree *tree)
{
    struct profiler_trace *records = tree->records;
    CLEANUP(intern_deinit) struct intern_table keys = {0};
    struct cost_counter counter = {tree, records, &records->snapshot->activity, &keys,
                                   .is_by_correlation = true};
    VEC_SORT(&records->kernels, compare_by_correlation);
    TRY(sweep_threads(&counter,
                      &(struct sweep_listener){count_call, count_operator_flops, count_time}));
    TRY(place_remaining_kernels(&counter));

    for (size_t i = 0; i < records->devices.count; i++) {
        counter.memory_device = records->devices.items[i].device;
        if (counter.memory_device != HOST_DEVICE)
            TRY(visit_memory(tree, &records->devices.items[i], count_allocation, &counter));
    }
    return NULL;
}
