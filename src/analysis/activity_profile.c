#include "analysis/activity_profile.h"

static const struct measure MEASURES[WEIGHT_COUNT] = {{"cpu_time", "nanoseconds"},
                                                      {"gpu_time", "nanoseconds"},
                                                      {"gpu_memory", "bytes"},
                                                      {"flops", "count"},
                                                      {"calls", "count"}};

struct builder {
    const struct snapshot *snapshot;
    const struct activity_options *options;
    struct profile *profile;
    struct stack_filter filter;
    struct intern_table lines; /* (prefix, stack, variants), whose id is an index of the samples. */
    struct buffer name;
};

enum weight default_weight(const struct snapshot *snapshot)
{
    return snapshot->activity.totals[WEIGHT_GPU_TIME] ? WEIGHT_GPU_TIME : WEIGHT_CPU_TIME;
}

const char *weight_unit(enum weight weight)
{
    return weight == WEIGHT_FLOPS   ? "FLOPs"
           : weight == WEIGHT_CALLS ? "calls"
                                    : MEASURES[weight].unit;
}

const char *weight_title(enum weight weight)
{
    static const char *const TITLES[WEIGHT_COUNT] = {"CPU time", "GPU time", "GPU memory allocated",
                                                     "Floating-point operations", "Calls"};
    return TITLES[weight];
}

static struct error *check_weight(const struct snapshot *snapshot, enum weight weight)
{
    static const char *const REFUSALS[WEIGHT_COUNT][2] = {
        {"no operators or Python calls", "record it with ProfilerActivity.CPU"},
        {"no kernels, copies or memsets",
         "record it with ProfilerActivity.CUDA, or use --weight cpu-time"},
        {"no allocations on a GPU",
         "record it with profile_memory=True; for the CPU's, run memviz top --churn"},
        {"no shapes of operators that PyTorch counts FLOPs for",
         "record it with record_shapes=True; only products, sums and conv2d count"},
        {"no calls", "record it with ProfilerActivity.CPU"},
    };

    if (snapshot->producer != PRODUCER_PROFILER)
        return error_advise(
            error_create(ERROR_USAGE, "this is a snapshot of memory, not a torch.profiler trace"),
            "draw it with memviz memory");
    if (snapshot->activity.totals[weight])
        return NULL;
    return error_advise(error_create(ERROR_USAGE, "this trace has %s", REFUSALS[weight][0]), "%s",
                        REFUSALS[weight][1]);
}

static struct error *add_level(struct builder *builder, uint32_t *ret)
{
    struct slice text;
    TRY(buffer_finish(&builder->name, &text));
    TRY(stack_filter_add_label(&builder->filter, text, KIND_GROUP, ret));
    buffer_truncate(&builder->name, 0);
    return NULL;
}

static struct error *find_prefix(struct builder *builder, const struct cost *cost, uint32_t *ret)
{
    uint32_t labels[2];
    if (cost->device == HOST_DEVICE)
        buffer_add_text(&builder->name, "cpu");
    else
        buffer_format(&builder->name, "device_%d", (int)cost->device);
    TRY(add_level(builder, &labels[0]));

    buffer_add_text(&builder->name, "thread_");
    buffer_add(&builder->name, snapshot_string(builder->snapshot, cost->thread));
    TRY(add_level(builder, &labels[1]));
    return intern_ids(&builder->profile->paths, (struct id_list){labels, COUNT_OF(labels)}, ret);
}

static struct error *add_cost(struct builder *builder, const struct cost *cost)
{
    struct profile *profile = builder->profile;
    struct filtered_stack stack;
    TRY(stack_filter_apply(&builder->filter, cost->stack, &stack));
    if (!stack.is_selected)
        return NULL;

    uint32_t line[] = {0, stack.path, stack.variants}, id;
    TRY(find_prefix(builder, cost, &line[0]));
    TRY(intern(&builder->lines, KEY_OF(line), &id));
    if (id == profile->samples.count)
        TRY(VEC_PUSH(&profile->samples,
                     (struct sample){.prefix = line[0], .stack = line[1], .variants = line[2]}));
    while (profile->measures.values.count < profile->samples.count * WEIGHT_COUNT)
        TRY(VEC_PUSH(&profile->measures.values, 0));

    uint64_t *values = profile->measures.values.items + (size_t)id * WEIGHT_COUNT;
    for (enum weight weight = 0; weight < WEIGHT_COUNT; weight++)
        values[weight] += cost->weights[weight];
    profile->samples.items[id].weight = profile->samples.items[id].before =
        amount_of(values[builder->options->weight]);
    return NULL;
}

static struct error *add_costs(struct builder *builder, const struct query *query)
{
    const struct activity_options *options = builder->options;
    const struct activity *activity = &builder->snapshot->activity;
    TRY(stack_filter_init(&builder->filter, &builder->snapshot->stacks, &query->stacks,
                          builder->profile));

    for (size_t i = 0; i < activity->costs.count; i++) {
        const struct cost *cost = &activity->costs.items[i];
        if ((options->keeps_weightless || cost->weights[options->weight]) &&
            (!query->selection.has_device || query->selection.device == cost->device))
            TRY(add_cost(builder, cost));
    }
    return NULL;
}

static struct error *add_notes(const struct builder *builder, struct warnings *warnings)
{
    uint64_t unknown = builder->snapshot->activity.unknown_convolutions;
    if (!builder->profile->samples.count)
        return ADD_NOTE(warnings,
                        "no stack passes the filters; check --device, --focus and --ignore");
    if (!unknown ||
        (builder->options->weight != WEIGHT_FLOPS && !builder->options->keeps_weightless))
        return NULL;

    return ADD_WARNING(warnings,
                       "%s convolution%s left out of the FLOPs, as the trace lacks strides and "
                       "padding; record it with a later PyTorch",
                       count_format(unknown).text, unknown == 1 ? " is" : "s are");
}

static void builder_deinit(struct builder *builder)
{
    stack_filter_deinit(&builder->filter);
    intern_deinit(&builder->lines);
    buffer_deinit(&builder->name);
}

struct error *profile_activity(const struct analysis *analysis,
                               const struct activity_options *options, struct profile *ret)
{
    static const char *const PREFIX_KEYS[] = {"device", "thread"};
    TRY(check_weight(analysis->snapshot, options->weight));
    ret->measures =
        (struct measures){MEASURES, WEIGHT_COUNT, options->weight, .prefix_keys = PREFIX_KEYS};

    CLEANUP(builder_deinit) struct builder builder = {analysis->snapshot, options, .profile = ret};
    TRY(add_costs(&builder, &analysis->query));
    return add_notes(&builder, analysis->notes);
}
