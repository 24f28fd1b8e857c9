#include "analysis/diff/source_lines.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

void snapshot_lines_deinit(struct snapshot_lines *lines)
{
    VEC_DEINIT(&lines->source_lines.list);
    profile_deinit(&lines->labels);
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
static void add_stack(struct snapshot_lines *lines, struct id_list path, uint64_t bytes)
{
    uint64_t innermost = 0, callee = 0;
    for (size_t i = path.count; i-- > 0;) {
        struct label label = lines->labels.labels.items[path.ids[i]];
        struct source_line *source_line = &lines->source_lines.list.items[label.text];
        source_line->bytes += bytes;
        if (label.kind != KIND_USER && label.kind != KIND_LIBRARY)
            continue;

        source_line->callees |= callee ? (uint64_t)1 << (3 * callee + innermost) % 61 : 0;
        callee = hash_of_function(&lines->labels, label.text);
        innermost = innermost ? innermost : callee;
    }
}

static struct error *add_stacks(struct snapshot_lines *lines, struct stack_filter *filter,
                                const uint64_t *bytes)
{
    const struct intern_table *texts = &lines->labels.texts;
    for (uint32_t stack = 0; stack < intern_count(&filter->table->stacks); stack++) {
        struct filtered_stack filtered;
        TRY(stack_filter_apply(filter, stack, &filtered));
        for (uint32_t text = (uint32_t)lines->source_lines.list.count; text < intern_count(texts);
             text++)
            TRY(VEC_PUSH(&lines->source_lines.list,
                         (struct source_line){.label = intern_key(texts, text)}));
        add_stack(lines, intern_key_ids(&lines->labels.paths, filtered.path), bytes[stack]);
    }
    return NULL;
}

struct error *snapshot_lines_init(struct snapshot_lines *lines, const struct stack_table *stacks,
                                  const struct scene *scene, const struct stack_options *options)
{
    *lines = (struct snapshot_lines){0};
    uint64_t *bytes = calloc(intern_count(&stacks->stacks), sizeof(*bytes));
    if (!bytes)
        return error_no_memory();
    weigh_stacks(scene, bytes);

    struct stack_options every_frame = {.frames = FRAMES_ALL, .full_paths = options->full_paths};
    struct stack_filter filter;
    struct error *err = stack_filter_init(&filter, stacks, &every_frame, &lines->labels);
    if (!err)
        err = add_stacks(lines, &filter, bytes);
    stack_filter_deinit(&filter);
    free(bytes);
    return err;
}
