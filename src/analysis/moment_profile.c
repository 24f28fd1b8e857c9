#include "analysis/moment_profile.h"

struct builder {
    struct seeker seeker;
    struct stack_filter filter;
    struct profile *profile;
    uint32_t no_prefix;
    struct intern_table stacks; /* (path, variants), whose id is an index of the samples. */
};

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

static struct error *add_moment(struct builder *builder, int32_t event, size_t moment)
{
    const struct heap *heap;
    TRY(seek_heap(&builder->seeker, event, &heap));
    for (size_t i = 0; i < heap->segments.count; i++) {
        const struct segment *segment = &heap->segments.items[i];
        if (segment->device != builder->seeker.replay->device)
            continue;

        for (size_t j = 0; j < segment->block_count; j++) {
            if (heap_block(heap, segment, j)->state == BLOCK_ALLOCATED)
                TRY(add_block(builder, heap_block(heap, segment, j), moment));
        }
    }
    return NULL;
}

struct error *profile_moments(const struct replay *replay, const int32_t *events,
                              size_t event_count, const struct stack_options *options,
                              struct profile *ret)
{
    struct builder builder = {.seeker.replay = replay, .profile = ret};
    ret->moment_count = event_count;
    struct error *err = stack_filter_init(&builder.filter, &replay->snapshot->stacks, options, ret);
    if (!err)
        err = intern(&ret->paths, slice_of(""), &builder.no_prefix);
    for (size_t moment = 0; moment < event_count && !err; moment++)
        err = add_moment(&builder, events[moment], moment);

    stack_filter_deinit(&builder.filter);
    intern_deinit(&builder.stacks);
    seeker_deinit(&builder.seeker);
    return err;
}
