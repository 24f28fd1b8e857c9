#include "analysis/memory_profile.h"

struct builder {
    struct stack_filter filter;
    struct profile *profile;
    uint32_t no_prefix;
    struct intern_table stacks; /* (path, variants), whose id is an index of the samples. */
};

static void builder_deinit(struct builder *builder)
{
    stack_filter_deinit(&builder->filter);
    intern_deinit(&builder->stacks);
}

static struct error *add_block(struct builder *builder, const struct block *block, size_t moment)
{
    struct profile *profile = builder->profile;
    struct filtered_stack stack;
    TRY(stack_filter_apply_to_block(&builder->filter, block, &stack));

    uint32_t key[] = {stack.path, stack.variants}, id;
    TRY(intern(&builder->stacks, KEY_OF(key), &id));
    if (id == profile->samples.count)
        TRY(VEC_PUSH(&profile->samples,
                     (struct sample){builder->no_prefix, stack.path, .variants = stack.variants}));
    while (profile->moment_weights.count < profile->samples.count * profile->moment_count)
        TRY(VEC_PUSH(&profile->moment_weights, 0));

    struct sample *sample = &profile->samples.items[id];
    uint64_t bytes = profile->moment_weights.items[id * profile->moment_count + moment] +=
        block->size;
    sample->weight = sample->before = amount_of(MAX(sample->weight.whole, bytes));
    return NULL;
}

struct error *profile_moments(struct analysis *analysis, struct analysed_device *device,
                              const int32_t *events, size_t event_count, struct profile *ret)
{
    CLEANUP(builder_deinit) struct builder builder = {.profile = ret};
    ret->moment_count = event_count;
    TRY(stack_filter_init(&builder.filter, &analysis->snapshot->stacks, &analysis->query.stacks,
                          ret));
    TRY(intern(&ret->paths, slice_of(""), &builder.no_prefix));

    for (size_t moment = 0; moment < event_count; moment++) {
        struct heap_view view;
        TRY(view_device_heap(analysis, device, events[moment], &view));
        for (struct block_cursor cursor = {.view = &view}; next_block(&cursor);)
            TRY(add_block(&builder, cursor.block, moment));
    }
    return NULL;
}
