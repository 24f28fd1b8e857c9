#include "analysis/log_table/origins.h"

#include "analysis/flame/flame_graph.h"

/* Weights are in KiB and no higher, so that their sum cannot overflow. */
#define HIGHEST_WEIGHT ((uint64_t)1 << 30)

enum {
    LONGEST_SITE = 200, /* Longer names are cut where they are shown. */
};

/** A stack, and whether it stands for memory that is older than the log. */
struct stack_use {
    bool is_used;
    uint64_t largest, at_peak, at_end;
    uint32_t sample, name;
};

struct site_weight {
    uint32_t name;
    uint64_t weight;
};

struct builder {
    struct origins *origins;
    struct owner_names *names;
    struct stack_filter filter;
    struct stack_use *uses; /* In the order of `of_stack`. */
    size_t use_count;
    uint32_t *sample_lines;
    uint32_t *site_of_name;
};

static void builder_deinit(struct builder *builder)
{
    stack_filter_deinit(&builder->filter);
    free(builder->uses);
    free(builder->sample_lines);
    free(builder->site_of_name);
}

void origins_deinit(struct origins *origins)
{
    flame_graph_deinit(&origins->flame);
    profile_deinit(&origins->profile);
    VEC_DEINIT(&origins->sites);
    intern_deinit(&origins->list);
    free(origins->of_stack);
}

static struct stack_use *use_stack(struct builder *builder, uint32_t stack, bool is_before_log,
                                   uint64_t size)
{
    struct stack_use *use = &builder->uses[2 * (size_t)stack + is_before_log];
    use->is_used = true;
    use->largest = MAX(use->largest, size);
    return use;
}

static void find_uses(struct builder *builder, const struct replay *replay)
{
    int32_t peak = replay->peak_event[ALLOCATED];
    for (size_t i = 0; i < replay->allocations.count; i++) {
        const struct allocation *allocation = &replay->allocations.items[i];
        use_stack(builder, allocation->freed_stack, false, allocation->size);
        struct stack_use *use = use_stack(builder, allocation_known_stack(allocation),
                                          allocation->is_before_log, allocation->size);
        if (allocation->born <= peak && peak < allocation->released)
            use->at_peak += allocation->size;
        if (allocation->released == NEVER)
            use->at_end += allocation->size;
    }

    for (int32_t i = 0; i < replay->event_count; i++) {
        if (replay->events[i].action == ACTION_OOM)
            use_stack(builder, replay->events[i].stack, false, UINT64_MAX);
    }
}

static uint64_t weight_of(const struct stack_use *use)
{
    return MIN(MAX(use->largest, MAX(use->at_peak, use->at_end)) / 1024 + 1, HIGHEST_WEIGHT);
}

static struct error *add_sample(struct builder *builder, size_t index, uint32_t no_prefix)
{
    struct stack_use *use = &builder->uses[index];
    struct block block = {.stack = (uint32_t)(index / 2), .is_before_log = index % 2};
    struct filtered_stack stack;
    struct owner_name name;
    TRY(stack_filter_apply_to_block(&builder->filter, &block, &stack));
    TRY(name_owner(builder->names,
                   (struct owner){.stack = block.stack, .is_before_log = block.is_before_log},
                   &name));

    struct profile *profile = &builder->origins->profile;
    struct amount weight = amount_of(weight_of(use));
    use->name = name.name;
    use->sample = (uint32_t)profile->samples.count;
    return VEC_PUSH(&profile->samples, (struct sample){no_prefix, stack.path, weight, weight,
                                                       .variants = stack.variants});
}

static struct error *list_stacks(struct builder *builder, size_t budget)
{
    struct profile *profile = &builder->origins->profile;
    uint32_t no_prefix;
    TRY(intern(&profile->paths, slice_of(""), &no_prefix));
    for (size_t i = 0; i < builder->use_count; i++) {
        if (builder->uses[i].is_used)
            TRY(add_sample(builder, i, no_prefix));
    }

    TRY(ALLOCATE(&builder->sample_lines, profile->samples.count));
    return flame_graph_build(
        profile, &(struct merge_options){0},
        &(struct listing_options){NOTHING_DRAWN, budget, builder->sample_lines},
        &builder->origins->flame);
}

static int compare_heaviest_first(const void *left, const void *right)
{
    const struct site_weight *a = left, *b = right;
    return a->weight != b->weight ? COMPARE(b->weight, a->weight) : COMPARE(a->name, b->name);
}

static struct error *list_sites(struct builder *builder, size_t budget)
{
    size_t count = owner_name_count(builder->names);
    AUTO_FREE struct site_weight *weights = NULL;
    TRY(ALLOCATE(&weights, count));
    TRY(ALLOCATE(&builder->site_of_name, count));
    for (const struct stack_use *use = builder->uses; use < builder->uses + builder->use_count;
         use++) {
        if (use->is_used)
            weights[use->name] =
                (struct site_weight){use->name, weights[use->name].weight + weight_of(use)};
    }
    qsort(weights, count, sizeof(*weights), compare_heaviest_first);

    struct origins *origins = builder->origins;
    size_t used = 0;
    for (size_t i = 0; i < count && weights[i].weight; i++) {
        struct slice name = owner_text(builder->names, weights[i].name);
        bool was_full = used > budget;
        used += MIN(name.length, (size_t)LONGEST_SITE);
        if (!was_full)
            TRY(VEC_PUSH(&origins->sites, used > budget ? slice_of(OTHER_SITES) : name));
        builder->site_of_name[weights[i].name] = (uint32_t)origins->sites.count - 1;
    }
    return NULL;
}

static struct error *list_origins(struct builder *builder)
{
    struct origins *origins = builder->origins;
    TRY(ALLOCATE(&origins->of_stack, builder->use_count));
    for (size_t i = 0; i < builder->use_count; i++) {
        const struct stack_use *use = &builder->uses[i];
        if (!use->is_used)
            continue;
        struct origin origin = {builder->sample_lines[use->sample],
                                builder->site_of_name[use->name]};
        TRY(intern(&origins->list, KEY_OF(origin), &origins->of_stack[i]));
    }
    return NULL;
}

struct error *origins_init(struct origins *origins, struct analysis *analysis,
                           const struct replay *replay, struct origin_budgets budgets)
{
    const struct stack_table *stacks = &analysis->snapshot->stacks;
    *origins = (struct origins){0};
    CLEANUP(builder_deinit)
    struct builder builder = {origins,
                              .use_count = 2 * MAX(intern_count(&stacks->stacks), (size_t)1)};
    TRY(analysis_names(analysis, BY_SITE, &builder.names));
    TRY(stack_filter_init(&builder.filter, stacks, &analysis->query.stacks, &origins->profile));
    TRY(ALLOCATE(&builder.uses, builder.use_count));

    find_uses(&builder, replay);
    TRY(list_stacks(&builder, budgets.stacks));
    TRY(list_sites(&builder, budgets.sites));
    return list_origins(&builder);
}
