#include "analyze/reels.h"

const enum frame_choice REEL_FRAMES[REEL_COUNT] = {FRAMES_USER, FRAMES_PYTHON, FRAMES_DEFAULT};

struct recorder {
    struct rewinder rewinder;
    struct stack_options options[REEL_COUNT];
    struct stack_filter filters[REEL_COUNT];
    struct reel *reels;
};

static struct error *record_block(struct recorder *recorder, const struct block *block,
                                  size_t moment)
{
    for (size_t i = 0; i < REEL_COUNT; i++) {
        struct stack_filter *filter = &recorder->filters[i];
        struct filtered_stack stack;
        TRY(stack_filter_apply_to_block(filter, block, &stack));
        TRY(reel_add(&recorder->reels[i], stack.path, moment, block->size));
    }
    return NULL;
}

static struct error *record_moment(struct recorder *recorder, int32_t event, size_t moment)
{
    const struct heap *heap;
    TRY(rewind_to(&recorder->rewinder, event, &heap));
    for (size_t i = 0; i < heap->segments.count; i++) {
        const struct segment *segment = &heap->segments.items[i];
        if (segment->device != recorder->rewinder.replay->device)
            continue;

        for (size_t j = 0; j < segment->block_count; j++) {
            if (heap_block(heap, segment, j)->state == BLOCK_ALLOCATED)
                TRY(record_block(recorder, heap_block(heap, segment, j), moment));
        }
    }
    return NULL;
}

struct error *record_moments(const struct replay *replay, const int32_t *events, size_t event_count,
                             const struct stack_options *options, struct reel ret[REEL_COUNT])
{
    struct recorder recorder = {.rewinder.replay = replay, .reels = ret};
    struct error *err = NULL;
    for (size_t i = 0; i < REEL_COUNT && !err; i++) {
        ret[i].moment_count = event_count;
        recorder.options[i] = *options;
        recorder.options[i].frames = REEL_FRAMES[i];
        err = stack_filter_init(&recorder.filters[i], &replay->snapshot->stacks,
                                &recorder.options[i], &ret[i].profile);
    }

    for (size_t moment = 0; moment < event_count && !err; moment++)
        err = record_moment(&recorder, events[moment], moment);

    for (size_t i = 0; i < REEL_COUNT; i++)
        stack_filter_deinit(&recorder.filters[i]);
    rewinder_deinit(&recorder.rewinder);
    return err;
}
