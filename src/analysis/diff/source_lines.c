#include "analysis/diff/source_lines.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

void snapshot_lines_deinit(struct snapshot_lines *lines)
{
    VEC_DEINIT(&lines->source_lines.list);
    profile_deinit(&lines->labels);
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

struct error *snapshot_lines_init(struct snapshot_lines *lines, const struct analysis *analysis,
                                  const struct heap_view *view)
{
    const struct stack_table *stacks = &analysis->snapshot->stacks;
    *lines = (struct snapshot_lines){0};
    AUTO_FREE uint64_t *bytes = NULL; /* By stack. */
    TRY(ALLOCATE(&bytes, intern_count(&stacks->stacks)));

    /* Whatever the filters, so that the same lines are taken to have moved. */
    struct heap_view unfiltered = *view;
    unfiltered.selection.has_stream = false;
    unfiltered.selection.states = 0;
    for (struct block_cursor cursor = {.view = &unfiltered}; next_block(&cursor);)
        bytes[cursor.block->stack] += cursor.block->size;

    const struct stack_options *options = &analysis->query.stacks;
    struct stack_options every_frame = {.frames = FRAMES_ALL,
                                        .full_paths = options->full_paths,
                                        .short_paths = options->short_paths};
    CLEANUP(stack_filter_deinit) struct stack_filter filter = {0};
    TRY(stack_filter_init(&filter, stacks, &every_frame, &lines->labels));
    return add_stacks(lines, &filter, bytes);
}
