#include "analysis/memory_profile.h"

#include <inttypes.h>
#include <stdio.h>

/* Every dimension, the segment, the state and a free block. */
enum {
    MAX_PREFIX = DIMENSION_COUNT + 3
};

struct builder {
    struct analysis *analysis;
    const struct query *query;
    const struct heap_view *view;
    enum view_kind kind;
    struct profile *profile;
    struct stack_filter filter;
    struct filtered_stack gaps, no_context, no_labels;

    bool merges_devices;
    const struct segment *segment;

    /* The labels that come before the state: the query's levels, and then the view's own. */
    uint32_t prefix[MAX_PREFIX];
    size_t prefix_length;

    uint64_t live_bytes;
    uint64_t live_bytes_without_stack;
};

/** The lines of one block. */
struct block_lines {
    uint32_t prefix;
    int64_t left; /* Bytes not yet weighed. Only PyTorch's own rules take it below 0. */
    bool is_counted;
};

struct error *check_view(enum view_kind kind, const struct snapshot *snapshot)
{
    return kind == VIEW_SEGMENTS ? require_layout(snapshot, "the segments view") : NULL;
}

const char *view_title(enum view_kind kind)
{
    return kind == VIEW_SEGMENTS ? "Memory by segment" : "Memory by call stack";
}

static struct error *add_level(struct builder *builder, const char *name, struct integer number)
{
    char text[64];
    snprintf(text, sizeof(text), "%s_%.30s", name, integer_format(number).text);
    return profile_add_label(builder->profile, slice_of(text), KIND_GROUP,
                             &builder->prefix[builder->prefix_length++]);
}

static struct error *set_query_level(struct builder *builder, size_t level, struct owner owner)
{
    enum dimension dimension = builder->query->levels[level];
    struct number_text group;
    struct slice text;
    if (dimension < BY_CATEGORY) {
        struct owner_names *names;
        struct owner_name name;
        TRY(analysis_names(builder->analysis, dimension, &names));
        TRY(name_owner(names, owner, &name));
        text = owner.is_free ? slice_of(LABEL_FREE) : owner_text(names, name.name);
    } else {
        text = owner_group(&owner, dimension, &builder->analysis->spans, &group);
    }

    enum label_kind kind = owner.is_free ? KIND_FREE : KIND_GROUP;
    bool is_from_file = dimension == BY_ANNOTATION || dimension == BY_LABEL;
    TRY(is_from_file ? stack_filter_add_label(&builder->filter, text, kind, &builder->prefix[level])
                     : profile_add_label(builder->profile, text, kind, &builder->prefix[level]));
    builder->profile->labels.items[builder->prefix[level]].is_group_by = true;
    return NULL;
}

static bool depends_on_block(enum dimension dimension)
{
    return dimension < BY_STREAM;
}

static bool has_own_stream_level(const struct query *query, enum view_kind kind)
{
    return kind != VIEW_OWNERS && !query_has_level(query, BY_STREAM);
}

static struct error *begin_segment(struct builder *builder, const struct segment *segment)
{
    const struct query *query = builder->query;
    builder->segment = segment;
    builder->prefix_length = query->level_count;
    for (size_t i = 0; i < query->level_count; i++) {
        if (!depends_on_block(query->levels[i]))
            TRY(set_query_level(builder, i, owner_of_segment(segment)));
    }

    if (has_own_stream_level(query, builder->kind))
        TRY(add_level(builder, "stream", segment->stream));
    if (builder->kind != VIEW_SEGMENTS)
        return NULL;

    /* libtorch writes an address from 2^63 up as a negative number, which PyTorch prints. */
    struct integer address = segment->address;
    address.negative = address.negative && query->stacks.compat;
    return add_level(builder, "seg", address);
}

unsigned view_place_levels(const struct query *query, enum view_kind kind)
{
    unsigned levels = 0, next = BIT(query->level_count);
    if (has_own_stream_level(query, kind)) {
        levels |= next;
        next <<= 1;
    }
    /* The state comes between the segment and the free block. */
    return kind == VIEW_SEGMENTS ? levels | next | next << 2 : levels;
}

/** Two free blocks in one frame would suggest that a request as large as both could fit. */
static bool is_drawn_apart(const struct builder *builder, const struct block *block)
{
    return block->state == BLOCK_INACTIVE && builder->kind == VIEW_SEGMENTS &&
           builder->query->stacks.is_for_picture && !builder->query->stacks.compat;
}

/** The label says so if the block cannot serve every request of its stream. */
static struct error *add_free_block_label(struct builder *builder, const struct block *block,
                                          uint32_t *ret)
{
    const struct segment *segment = builder->segment;
    char pool[80] = "", device[80] = "", text[200];
    if (segment->pool[0] || segment->pool[1])
        snprintf(pool, sizeof(pool), ", private pool %" PRIu64 "_%" PRIu64, segment->pool[0],
                 segment->pool[1]);
    if (builder->merges_devices)
        snprintf(device, sizeof(device), ", %s", device_name(segment->device).text);

    snprintf(text, sizeof(text), LABEL_FREE_BLOCK "0x%" PRIx64 "%s%s", block->address, pool,
             device);
    return profile_add_label(builder->profile, slice_of(text), KIND_FREE, ret);
}

static struct error *begin_block(struct builder *builder, const struct block *block,
                                 struct block_lines *ret)
{
    for (size_t i = 0; i < builder->query->level_count; i++) {
        if (depends_on_block(builder->query->levels[i]))
            TRY(set_query_level(builder, i,
                                owner_of_block(builder->view->heap, builder->segment, block)));
    }

    struct slice state = block->state_name == NO_STATE_NAME
                             ? slice_of(block_state_name(block->state))
                             : intern_key(&builder->filter.table->strings, block->state_name);
    TRY(stack_filter_add_label(&builder->filter, state,
                               block->state == BLOCK_INACTIVE ? KIND_FREE : KIND_GROUP,
                               &builder->prefix[builder->prefix_length]));

    *ret = (struct block_lines){.left = (int64_t)block->size};
    size_t length = builder->prefix_length + (builder->kind != VIEW_OWNERS);
    if (is_drawn_apart(builder, block))
        TRY(add_free_block_label(builder, block, &builder->prefix[length++]));
    return intern_ids(&builder->profile->paths, (struct id_list){builder->prefix, length},
                      &ret->prefix);
}

/** A block is counted on the first of its lines that weighs anything. */
static struct error *add_sample(struct builder *builder, struct block_lines *lines,
                                const struct filtered_stack *stack, int64_t weight)
{
    struct amount bytes = amount_of(magnitude_of(weight));
    bool is_counted = weight > 0 && !lines->is_counted;
    lines->is_counted = lines->is_counted || is_counted;
    return VEC_PUSH(&builder->profile->samples,
                    (struct sample){lines->prefix, stack->path, bytes, bytes, is_counted,
                                    weight < 0, stack->variants});
}

static struct error *add_line(struct builder *builder, struct block_lines *lines,
                              const struct filtered_stack *stack, uint64_t bytes)
{
    int64_t weight = (int64_t)bytes;
    if (!builder->query->stacks.compat)
        weight = MIN(weight, lines->left);
    lines->left -= weight;
    return add_sample(builder, lines, stack, weight);
}

static struct error *add_history_lines(struct builder *builder, struct block_lines *lines,
                                       const struct block *block)
{
    for (size_t i = 0; i < block->entry_count; i++) {
        const struct history_entry *entry =
            &builder->view->heap->history.items[block->first_entry + i];
        struct filtered_stack stack = builder->no_context;
        if (entry->has_stack)
            TRY(stack_filter_apply(&builder->filter, entry->stack, &stack));
        TRY(add_line(builder, lines, &stack, entry->real_size));
    }
    return NULL;
}

/** Freeing a block does not reset its requested size, which can even exceed the block. */
static uint64_t requested_bytes(const struct block *block, bool compat)
{
    bool is_stale = block->state == BLOCK_INACTIVE && block->has_requested_size;
    return is_stale && !compat ? 0 : block->requested_size;
}

/** The site is the innermost frame of the user's code, as in top. */
static void add_to_site(struct profile *profile, const struct block *block,
                        const struct filtered_stack *owner)
{
    struct sample sample = {.stack = owner->path, .variants = owner->variants};
    struct id_list path =
        intern_key_ids(&profile->paths, profile_sample_stack(profile, &sample, FRAMES_USER));
    profile->labels.items[path.ids[block->is_before_log ? 0 : path.count - 1]].site_bytes +=
        block->size;
}

static struct error *add_block(struct builder *builder, const struct block *block)
{
    struct filtered_stack owner;
    TRY(stack_filter_apply_to_block(&builder->filter, block, &owner));
    if (!owner.is_selected)
        return NULL;

    if (block->state != BLOCK_INACTIVE) {
        builder->live_bytes += block->size;
        builder->live_bytes_without_stack += block->stack == EMPTY_STACK ? block->size : 0;
    }
    if (block->state == BLOCK_ALLOCATED && builder->query->stacks.is_for_picture)
        add_to_site(builder->profile, block, &owner);

    struct block_lines lines;
    TRY(begin_block(builder, block, &lines));
    if (builder->kind == VIEW_OWNERS)
        TRY(add_line(builder, &lines, &owner, block->size));
    else if (block->has_history)
        TRY(add_history_lines(builder, &lines, block));
    else if (!is_drawn_apart(builder, block))
        TRY(add_line(builder, &lines, &owner,
                     requested_bytes(block, builder->query->stacks.compat)));

    const struct filtered_stack *rest =
        is_drawn_apart(builder, block) ? &builder->no_labels : &builder->gaps;
    return lines.left ? add_sample(builder, &lines, rest, lines.left) : NULL;
}

static struct error *add_segments(struct builder *builder)
{
    const struct heap *heap = builder->view->heap;
    builder->merges_devices = selection_merges_devices(&builder->view->selection, heap);
    TRY(stack_filter_add_marker(&builder->filter, LABEL_GAPS, KIND_GAP, &builder->gaps.path));
    TRY(stack_filter_add_marker(&builder->filter, LABEL_NO_CONTEXT, KIND_NO_STACK,
                                &builder->no_context.path));
    TRY(intern_ids(&builder->profile->paths, (struct id_list){builder->prefix, 0},
                   &builder->no_labels.path));

    for (size_t i = 0; i < heap->segments.count; i++) {
        const struct segment *segment = &heap->segments.items[i];
        if (!selection_has_segment(&builder->view->selection, segment))
            continue;

        TRY(begin_segment(builder, segment));
        for (size_t j = 0; j < segment->block_count; j++) {
            const struct block *block = heap_block(heap, segment, j);
            if (selection_has_block(&builder->view->selection, block))
                TRY(add_block(builder, block));
        }
    }
    return NULL;
}

static struct error *note_missing_stacks(const struct builder *builder, struct warnings *warnings)
{
    if (builder->live_bytes_without_stack <= builder->live_bytes / 2)
        return NULL;

    double share = (double)builder->live_bytes_without_stack / (double)builder->live_bytes;
    if (builder->analysis->snapshot->producer != PRODUCER_ALLOCATOR)
        return ADD_NOTE(
            warnings,
            "%d%% of live memory (%s) has no stack; start the profiler before that is allocated",
            (int)(100 * share), size_format(builder->live_bytes_without_stack).text);
    if (snapshot_is_recorded(builder->analysis->snapshot))
        return ADD_NOTE(warnings,
                        "%d%% of live memory (%s) has no stack, as happens in the backward pass; "
                        "--stacks all of memviz record adds its C++ frames",
                        (int)(100 * share), size_format(builder->live_bytes_without_stack).text);

    return ADD_NOTE(warnings,
                    "%d%% of live memory (%s) has no stack: it was allocated while recording was "
                    "off, or in the backward pass with only Python stacks on; call "
                    "torch.cuda.memory._record_memory_history() before the model is built",
                    (int)(100 * share), size_format(builder->live_bytes_without_stack).text);
}

static struct error *add_notes(const struct builder *builder, struct warnings *warnings)
{
    if (builder->view->heap->blocks.count && !builder->profile->samples.count)
        return ADD_NOTE(
            warnings, "no block passes the filters; check --stream, --state, --focus and --ignore");

    if (!query_has_level(builder->query, BY_DEVICE))
        TRY(selection_note_merged_devices(
            &builder->view->selection, builder->view->heap,
            "pick one with --device N, or keep them apart with --group-by device", warnings));
    return note_missing_stacks(builder, warnings);
}

static void builder_deinit(struct builder *builder)
{
    stack_filter_deinit(&builder->filter);
}

struct error *profile_heap(struct analysis *analysis, const struct heap_view *view,
                           enum view_kind kind, struct profile *profile)
{
    TRY(check_view(kind, analysis->snapshot));

    CLEANUP(builder_deinit)
    struct builder builder = {analysis, &analysis->query, view, kind, .profile = profile};
    TRY(stack_filter_init(&builder.filter, &analysis->snapshot->stacks, &analysis->query.stacks,
                          profile));
    TRY(add_segments(&builder));
    return add_notes(&builder, analysis->notes);
}
