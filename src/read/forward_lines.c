#include "read/forward_lines.h"

#define SEPARATORS "/\\"

static bool is_in_folder(const struct frame *frame, const char *folder)
{
    struct slice path = frame->filename;
    path.length -= MIN(path.length, slice_after_last(path, SEPARATORS).length + 1);
    return slice_is(slice_after_last(path, SEPARATORS), folder) && slice_contains(path, "torch");
}

/** PyTorch's call of the autograd engine. */
static bool frame_starts_backward(const struct frame *frame)
{
    static const char *const NAMES[] = {"_engine_run_backward", "backward", "grad", NULL};
    static const char *const FILES[] = {"__init__.py", "graph.py", NULL};
    return slice_any(slice_is, frame->name, NAMES) && is_in_folder(frame, "autograd") &&
           slice_any(slice_is, slice_after_last(frame->filename, SEPARATORS), FILES);
}

bool frame_runs_compiled_backward(const struct frame *frame)
{
    return slice_is(frame->name, "backward") && is_in_folder(frame, "_aot_autograd");
}

size_t count_frames_in_node(const struct stack_table *table, struct id_list stack)
{
    for (size_t i = 0; i < stack.count; i++) {
        struct frame frame = stack_table_frame(table, stack.ids[i]);
        if (frame_starts_backward(&frame))
            return i;
    }
    return stack.count;
}

/** Texts are interned, so equal ones have one address. */
static bool is_same_line(const struct frame *a, const struct frame *b)
{
    return a->filename.data == b->filename.data && a->name.data == b->name.data &&
           a->line.bits == b->line.bits;
}

/** How many outermost frames of `forward` are also the outermost Python of `outer`. */
static size_t count_shared(const struct stack_table *table, struct id_list outer,
                           struct id_list forward)
{
    size_t shared = 0;
    for (size_t i = outer.count; i-- > 0 && shared < forward.count;) {
        struct frame running = stack_table_frame(table, outer.ids[i]);
        struct frame line = stack_table_frame(table, forward.ids[forward.count - 1 - shared]);
        if (is_same_line(&running, &line))
            shared++;
        else if (slice_ends_with(running.filename, ".py"))
            break;
    }
    return shared;
}

struct error *insert_forward_lines(const struct stack_table *table, struct frame_list *stack,
                                   size_t inner, struct id_list forward)
{
    if (!forward.count)
        return NULL;
    TRY(VEC_RESERVE(&stack->ids, forward.count));

    /* The last shared frame stays, as it may be the only one of the user's. */
    uint32_t *place = stack->ids.items + inner;
    struct id_list outer = {place, stack->ids.count - inner};
    size_t shared = count_shared(table, outer, forward);
    size_t count = forward.count - (shared ? shared - 1 : 0);

    memmove(place + count, place, outer.count * sizeof(*place));
    memcpy(place, forward.ids, count * sizeof(*place));
    stack->ids.count += count;
    return NULL;
}
