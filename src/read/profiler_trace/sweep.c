#include "read/profiler_trace/sweep.h"

#include "base/bounds.h"

/* Spans that overlap without nesting are slow to handle. Real files need 2% of this limit. */
enum {
    WORK_PER_INPUT_BYTE = 4
};

struct node_key {
    uint32_t parent, frame, caller;
};

void call_tree_deinit(struct call_tree *tree)
{
    intern_deinit(&tree->nodes);
    VEC_DEINIT(&tree->stacks);
    VEC_DEINIT(&tree->frames.ids);
}

static struct error *count_work(struct call_tree *tree, uint64_t work)
{
    tree->work += work;
    if (tree->work / WORK_PER_INPUT_BYTE <= tree->records->input_bytes + MAX_STACK_FRAMES)
        return NULL;
    return error_advise(error_create(ERROR_LIMIT,
                                     "the spans overlap in more ways than the limit of "
                                     "%d frames for each byte of the file",
                                     WORK_PER_INPUT_BYTE),
                        "use a trace as torch.profiler wrote it");
}

struct error *call_tree_child(struct call_tree *tree, uint32_t parent, uint32_t frame,
                              uint32_t caller, uint32_t *ret)
{
    struct node_key key = {parent, frame, caller};
    TRY(intern(&tree->nodes, KEY_OF(key), ret));
    ++*ret;
    return NULL;
}

static const struct node_key *key_of(const struct call_tree *tree, uint32_t node)
{
    return (const void *)intern_key(&tree->nodes, node - 1).data;
}

/** A function's own line is that of its definition. Its callee may know the line of the call. */
static struct error *add_python_frame(struct call_tree *tree, uint32_t id, uint32_t call)
{
    struct stack_table *table = &tree->records->snapshot->stacks;
    struct frame frame = stack_table_frame(table, id);
    struct frame site = call == NO_ID ? frame : stack_table_frame(table, call);
    if (frame.role == ROLE_CODE && site.filename.data == frame.filename.data &&
        site.line.bits != frame.line.bits) {
        frame.line = site.line;
        TRY(stack_table_copy_frame(table, &frame, &id));
    }
    return VEC_PUSH(&tree->frames.ids, id);
}

static bool has_forward_lines(const struct stack_table *table, uint32_t stack)
{
    struct id_list frames = stack_table_stack(table, stack == NO_ID ? EMPTY_STACK : stack);
    return frames.count && stack_table_frame(table, frames.ids[0]).role == ROLE_FORWARD_LINE;
}

/*
 * In a file from 2021 the operators carry their Python stacks. The outermost one is used.
 * A step goes to the root: the first opens outside the training loop, and the others inside it.
 */
struct error *call_tree_collect(struct call_tree *tree, uint32_t node)
{
    const struct stack_table *table = &tree->records->snapshot->stacks;
    uint32_t call = NO_ID, own_stack = EMPTY_STACK, forward = EMPTY_STACK;
    size_t in_node = 0;
    bool has_python = false, is_in_step = false;

    tree->frames.ids.count = 0;
    for (; node != ROOT_NODE; node = key_of(tree, node)->parent) {
        const struct node_key *key = key_of(tree, node);
        if (key->frame == tree->records->step_frame) {
            is_in_step = true;
        } else if (stack_table_frame(table, key->frame).role < ROLE_ANNOTATION) {
            TRY(add_python_frame(tree, key->frame, call));
            call = key->caller;
            has_python = true;
        } else {
            TRY(VEC_PUSH(&tree->frames.ids, key->frame));
            if (!has_forward_lines(table, key->caller)) {
                own_stack = key->caller == NO_ID ? own_stack : key->caller;
            } else if (forward == EMPTY_STACK) {
                forward = key->caller;
                in_node = tree->frames.ids.count;
            }
        }
    }

    struct id_list python = stack_table_stack(table, has_python ? EMPTY_STACK : own_stack);
    for (size_t i = 0; i < python.count; i++)
        TRY(VEC_PUSH(&tree->frames.ids, python.ids[i]));
    TRY(insert_forward_lines(table, &tree->frames, in_node, stack_table_stack(table, forward)));
    if (is_in_step)
        TRY(VEC_PUSH(&tree->frames.ids, tree->records->step_frame));
    return count_work(tree, tree->frames.ids.count);
}

struct error *call_tree_stack(struct call_tree *tree, uint32_t node, uint32_t *ret)
{
    while (tree->stacks.count <= node)
        TRY(VEC_PUSH(&tree->stacks, NO_ID));
    if (tree->stacks.items[node] == NO_ID) {
        TRY(call_tree_collect(tree, node));
        TRY(stack_table_add_stack(&tree->records->snapshot->stacks, frame_list_ids(&tree->frames),
                                  &tree->stacks.items[node]));
    }
    *ret = tree->stacks.items[node];
    return NULL;
}

static struct error *pass_time(struct sweep *sweep, int64_t until)
{
    int64_t since = sweep->time;
    sweep->time = until;
    return sweep->open.count && until > since && sweep->listener && sweep->listener->spend
               ? sweep->listener->spend(sweep, sweep_node(sweep), (uint64_t)until - (uint64_t)since)
               : NULL;
}

/** Works out an open span's node and first end from the one outside it. */
static struct error *update_open_span(struct sweep *sweep, size_t index)
{
    struct open_span *open = &sweep->open.items[index];
    open->first_end = index ? MIN(open[-1].first_end, open->span->end) : open->span->end;
    return call_tree_child(sweep->tree, index ? open[-1].node : ROOT_NODE, open->span->frame,
                           open->span->caller, &open->node);
}

static struct error *close_first(struct sweep *sweep)
{
    size_t index = sweep->open.count - 1;
    int64_t end = sweep->open.items[index].first_end;
    while (sweep->open.items[index].span->end != end)
        index--;

    TRY(pass_time(sweep, end));
    if (sweep->listener && sweep->listener->leave)
        TRY(sweep->listener->leave(sweep, &sweep->open.items[index]));

    /* A node takes as much room as some sixteen frames of a stack. */
    TRY(count_work(sweep->tree, 16 * (--sweep->open.count - index)));
    for (; index < sweep->open.count; index++) {
        sweep->open.items[index] = sweep->open.items[index + 1];
        TRY(update_open_span(sweep, index));
    }
    return NULL;
}

/** Of spans that start together, the longest is the outermost. LAYER_COUNT if none is left. */
static enum layer next_layer(const struct sweep *sweep, const struct span **ret)
{
    enum layer best = LAYER_COUNT;
    for (enum layer layer = 0; layer < LAYER_COUNT; layer++) {
        const struct spans *spans = &sweep->thread->layers[layer];
        if (sweep->next[layer] == spans->list.count)
            continue;

        const struct span *span = &spans->list.items[sweep->next[layer]];
        if (best == LAYER_COUNT || span->start < (*ret)->start ||
            (span->start == (*ret)->start && span->end > (*ret)->end)) {
            best = layer;
            *ret = span;
        }
    }
    return best;
}

static struct error *open_next(struct sweep *sweep, enum layer layer, const struct span *span)
{
    while (sweep->open.count && VEC_LAST(&sweep->open).first_end <= span->start)
        TRY(close_first(sweep));
    if (sweep->open.count >= MAX_STACK_FRAMES)
        return error_too_many_frames();

    TRY(pass_time(sweep, span->start));
    sweep->next[layer]++;
    TRY(VEC_PUSH(&sweep->open, (struct open_span){.span = span, .layer = layer}));
    TRY(update_open_span(sweep, sweep->open.count - 1));
    return sweep->listener && sweep->listener->enter
               ? sweep->listener->enter(sweep, &VEC_LAST(&sweep->open))
               : NULL;
}

struct error *sweep_to(struct sweep *sweep, int64_t time)
{
    const struct span *span = NULL;
    for (enum layer layer; (layer = next_layer(sweep, &span)) < LAYER_COUNT && span->start <= time;)
        TRY(open_next(sweep, layer, span));
    while (sweep->open.count && VEC_LAST(&sweep->open).first_end < time)
        TRY(close_first(sweep));
    return NULL;
}

struct error *visit_memory(struct call_tree *tree, const struct device_memory *memory,
                           memory_visitor *visit, void *context)
{
    const struct profiler_trace *records = tree->records;
    struct sweep *sweeps = calloc(records->threads.count + 1, sizeof(*sweeps));
    if (!sweeps)
        return error_no_memory();

    struct error *err = count_work(tree, records->threads.count + records->event_count / 8);
    for (size_t i = 0; i < memory->records.count && !err; i++) {
        const struct memory_record *record = &memory->records.items[i];
        struct sweep *sweep = &sweeps[record->thread];
        sweep->tree = tree;
        sweep->thread = &records->threads.items[record->thread];
        err = sweep_to(sweep, record->time);
        if (!err)
            err = visit(context, record, sweep_node(sweep));
    }

    for (size_t i = 0; i < records->threads.count; i++)
        VEC_DEINIT(&sweeps[i].open);
    free(sweeps);
    return err;
}
