#include "analyze/diff/landmarks.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

void terrain_deinit(struct terrain *terrain)
{
    VEC_DEINIT(&terrain->landmarks.list);
    profile_deinit(&terrain->labels);
}

static void weigh_stacks(const struct scene *scene, uint64_t *bytes)
{
    const struct heap *heap = scene->heap;
    for (size_t i = 0; i < heap->segments.count; i++) {
        const struct segment *segment = &heap->segments.items[i];
        if (!selection_has_device(&scene->selection, segment->device))
            continue;

        for (size_t j = 0; j < segment->block_count; j++) {
            const struct block *block = heap_block(heap, segment, j);
            bytes[block->stack] += block->state == BLOCK_ALLOCATED ? block->size : 0;
        }
    }
}

static uint64_t hash_of_function(const struct profile *labels, uint32_t text)
{
    struct frame frame = {.name = slice_of("")};
    profile_place(labels, text, &frame);
    return XXH3_64bits(frame.name.data, frame.name.length);
}

/** Every module is called through the same wrapper, so a callee includes where its calls end. */
static void add_stack(struct terrain *terrain, struct id_list path, uint64_t bytes)
{
    uint64_t innermost = 0, callee = 0;
    for (size_t i = path.count; i-- > 0;) {
        struct label label = terrain->labels.labels.items[path.ids[i]];
        struct landmark *landmark = &terrain->landmarks.list.items[label.text];
        landmark->bytes += bytes;
        if (label.kind != KIND_USER && label.kind != KIND_LIBRARY)
            continue;

        landmark->callees |= callee ? (uint64_t)1 << (3 * callee + innermost) % 61 : 0;
        callee = hash_of_function(&terrain->labels, label.text);
        innermost = innermost ? innermost : callee;
    }
}

static struct error *add_stacks(struct terrain *terrain, struct stack_filter *filter,
                                const uint64_t *bytes)
{
    const struct intern_table *texts = &terrain->labels.texts;
    for (uint32_t stack = 0; stack < intern_count(&filter->table->stacks); stack++) {
        struct filtered_stack filtered;
        TRY(stack_filter_apply(filter, stack, &filtered));
        for (uint32_t text = (uint32_t)terrain->landmarks.list.count; text < intern_count(texts);
             text++)
            TRY(VEC_PUSH(&terrain->landmarks.list,
                         (struct landmark){.label = intern_key(texts, text)}));
        add_stack(terrain, intern_key_ids(&terrain->labels.paths, filtered.path), bytes[stack]);
    }
    return NULL;
}

struct error *terrain_init(struct terrain *terrain, const struct stack_table *stacks,
                           const struct scene *scene, const struct stack_options *options)
{
    *terrain = (struct terrain){0};
    uint64_t *bytes = calloc(intern_count(&stacks->stacks), sizeof(*bytes));
    if (!bytes)
        return error_no_memory();
    weigh_stacks(scene, bytes);

    struct stack_options every_frame = {.frames = FRAMES_ALL, .full_paths = options->full_paths};
    struct stack_filter filter;
    struct error *err = stack_filter_init(&filter, stacks, &every_frame, &terrain->labels);
    if (!err)
        err = add_stacks(terrain, &filter, bytes);
    stack_filter_deinit(&filter);
    free(bytes);
    return err;
}
