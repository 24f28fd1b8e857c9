/*
 * The live activations of a forward pass, in order of birth, go through the lines of a function
 * once for each call of it. So the search goes down their Python stacks to the first function whose
 * lines come round again. If only some of its lines do, the loop is in that function itself.
 */
#include "analysis/savings/layers.h"

#include "stacks/origin.h"

enum {
    DEEPEST = 256,
    SMALLEST_SHARE = 10, /* A line with less than a tenth of the activations is passed over. */
};

struct kept {
    const struct allocation *allocation;
    struct id_list frames;
    size_t unread;  /* Of `frames`, which are read from the outermost. */
    uint32_t frame; /* The Python frame at the present depth; NO_INDEX past the last. */
    uint32_t visit; /* Counts the changes of that frame, in order of birth. */
};

/** Some of the activations. */
struct kept_range {
    struct kept *items;
    size_t count;
};

/** Those that come through one frame. */
struct line {
    struct kept_range range;
    uint64_t bytes, visits;
};

struct layer_finder {
    const struct stack_table *table;
    uint64_t total;
    VEC(uint64_t) call_bytes;

    uint32_t best_frame;
    struct layer_calls best;
    struct span best_births;
};

static int compare_births(const void *left, const void *right)
{
    const struct kept *a = left, *b = right;
    return COMPARE(a->allocation->born, b->allocation->born);
}

static int compare_frames(const void *left, const void *right)
{
    const struct kept *a = left, *b = right;
    return a->frame != b->frame ? COMPARE(a->frame, b->frame) : compare_births(a, b);
}

static bool is_python(const struct stack_table *table, uint32_t id)
{
    struct frame frame = stack_table_frame(table, id);
    enum label_kind origin = frame_origin(&frame);
    return origin == KIND_USER || origin == KIND_LIBRARY;
}

/** A line that the user can change: not one of PyTorch's, such as that of `nn.Sequential`. */
static bool is_model_code(const struct stack_table *table, uint32_t id)
{
    struct frame frame = stack_table_frame(table, id);
    return frame_origin(&frame) == KIND_USER ||
           (frame_merit(&frame) == MERIT_OTHER_PYTHON && !frame_is_wrapper(&frame));
}

/** `range` is in order of birth, and afterwards in order of frame. */
static void go_one_frame_deeper(const struct stack_table *table, struct kept_range range)
{
    for (size_t i = 0; i < range.count; i++) {
        struct kept *kept = &range.items[i];
        for (kept->frame = NO_INDEX; kept->unread && kept->frame == NO_INDEX; kept->unread--) {
            uint32_t id = kept->frames.ids[kept->unread - 1];
            kept->frame = is_python(table, id) ? id : NO_INDEX;
        }
        kept->visit = i ? kept[-1].visit + (kept->frame != kept[-1].frame) : 0;
    }
    qsort(range.items, range.count, sizeof(*range.items), compare_frames);
}

/** Removes the first line from `rest`. */
static struct line take_line(struct kept_range *rest)
{
    struct line line = {.range.items = rest->items};
    for (; rest->count && rest->items->frame == line.range.items->frame;
         rest->items++, rest->count--) {
        line.visits += !line.range.count++ || rest->items->visit != rest->items[-1].visit;
        line.bytes += rest->items->allocation->size;
    }
    return line;
}

/** The lines of one function that come round again. */
struct cycle {
    struct line first, largest;
    struct span births; /* Of all their activations. */
    uint64_t bytes;
    bool has_line_before; /* One of the same function, which does not come round. */
};

static bool is_same_function(const struct stack_table *table, uint32_t left, uint32_t right)
{
    if (left == NO_INDEX || right == NO_INDEX)
        return false;
    struct frame a = stack_table_frame(table, left), b = stack_table_frame(table, right);
    return !slice_compare(a.filename, b.filename) && !slice_compare(a.name, b.name);
}

static struct cycle find_cycle(const struct stack_table *table, struct kept_range rest)
{
    struct cycle cycle = {.births = {NEVER, LOG_START}};
    const struct kept *earliest = rest.items;
    size_t own_lines = 0;
    while (rest.count) {
        struct line line = take_line(&rest);
        const struct kept *first = line.range.items, *last = first + line.range.count - 1;
        earliest = first->allocation->born < earliest->allocation->born ? first : earliest;
        if (line.visits < 2)
            continue;

        own_lines += first->frame != NO_INDEX && is_model_code(table, first->frame);
        cycle.first = first->allocation->born < cycle.births.first ? line : cycle.first;
        cycle.largest = line.bytes > cycle.largest.bytes ? line : cycle.largest;
        cycle.births.first = MIN(cycle.births.first, first->allocation->born);
        cycle.births.last = MAX(cycle.births.last, last->allocation->born);
        cycle.bytes += line.bytes;
    }

    /* One expression also comes twice to a wrapper, such as that of a module's call. */
    if (!cycle.bytes || (cycle.largest.visits == 2 && own_lines < 2))
        return (struct cycle){0};
    cycle.has_line_before =
        earliest->allocation->born < cycle.births.first &&
        is_same_function(table, earliest->frame, cycle.largest.range.items->frame);
    return cycle;
}

/** A call begins whenever the cycle's first line is come to. This leaves `range` in order of birth.
 */
static struct error *weigh_calls(struct layer_finder *finder, struct kept_range range,
                                 const struct cycle *cycle, struct layer_calls *ret)
{
    uint32_t first_frame = cycle->first.range.items->frame;
    qsort(range.items, range.count, sizeof(*range.items), compare_births);
    finder->call_bytes.count = 0;
    *ret = (struct layer_calls){0};

    for (size_t i = 0; i < range.count; i++) {
        const struct kept *kept = &range.items[i];
        if (kept->allocation->born < cycle->births.first ||
            kept->allocation->born > cycle->births.last)
            continue;
        if (!finder->call_bytes.count ||
            (kept->frame == first_frame && kept[-1].frame != first_frame))
            TRY(VEC_PUSH(&finder->call_bytes, 0));
        VEC_LAST(&finder->call_bytes) += kept->allocation->size;
        ret->total += kept->allocation->size;
    }

    VEC_SORT(&finder->call_bytes, compare_uint64);
    ret->count = finder->call_bytes.count;
    ret->each = ret->count ? finder->call_bytes.items[ret->count / 2] : 0;
    return NULL;
}

static struct error *consider_cycle(struct layer_finder *finder, struct kept_range range,
                                    const struct cycle *cycle, uint32_t caller)
{
    uint32_t frame = cycle->largest.range.items->frame;
    bool is_loop_here = frame != NO_INDEX && is_model_code(finder->table, frame) &&
                        (cycle->has_line_before || caller == NO_INDEX);
    struct layer_calls calls;
    TRY(weigh_calls(finder, range, cycle, &calls));
    if (calls.total > finder->best.total && (is_loop_here || caller != NO_INDEX)) {
        finder->best = calls;
        finder->best_births = cycle->births;
        finder->best_frame = is_loop_here ? frame : caller;
    }
    return NULL;
}

/** `caller` is the innermost line of the model's code that all of `range` comes through. */
/* NOLINTNEXTLINE(misc-no-recursion): no deeper than DEEPEST */
static struct error *search(struct layer_finder *finder, struct kept_range range, uint32_t caller,
                            int depth)
{
    go_one_frame_deeper(finder->table, range);
    struct cycle cycle = find_cycle(finder->table, range);
    if (cycle.bytes > finder->total / SMALLEST_SHARE)
        return consider_cycle(finder, range, &cycle, caller);

    while (range.count && depth < DEEPEST) {
        struct line line = take_line(&range);
        uint32_t frame = line.range.items->frame;
        if (frame != NO_INDEX && line.bytes > finder->total / SMALLEST_SHARE)
            TRY(search(finder, line.range, is_model_code(finder->table, frame) ? frame : caller,
                       depth + 1));
    }
    return NULL;
}

/** What is older is of another step, or of another of its forward passes. */
static int32_t start_of_pass(const struct spans *spans, int32_t event)
{
    uint32_t step = span_until(&spans->step_spans, event);
    size_t backward = span_from(&spans->backward_passes, event);
    return MAX(step == NO_INDEX ? 0 : spans->step_spans.list.items[step].first,
               backward ? spans->backward_passes.list.items[backward - 1].last : 0);
}

static void layer_finder_deinit(struct layer_finder *finder)
{
    VEC_DEINIT(&finder->call_bytes);
}

static struct kept kept_of(const struct stack_table *table, const struct allocation *allocation)
{
    struct id_list frames = stack_table_stack(table, allocation->stack);
    return (struct kept){allocation, frames, .unread = frames.count};
}

/** `failed` is NULL, or a request to count as one more activation. */
static struct error *search_heap(struct layer_finder *finder, const struct spans *spans,
                                 const struct heap_view *view, const struct allocation *failed)
{
    AUTO_FREE VEC(struct kept) activations = {0};
    int32_t start = start_of_pass(spans, view->event);
    for (struct block_cursor cursor = {.view = view}; next_block(&cursor);) {
        const struct allocation *allocation = block_allocation(view->heap, cursor.block);
        if (!allocation || allocation->born < start || allocation->phase != PHASE_FORWARD ||
            allocation->category != CATEGORY_ACTIVATIONS)
            continue;

        TRY(VEC_PUSH(&activations, kept_of(finder->table, allocation)));
        finder->total += allocation->size;
    }
    if (failed)
        TRY(VEC_PUSH(&activations, kept_of(finder->table, failed)));

    VEC_SORT(&activations, compare_births);
    struct kept_range all = {activations.items, activations.count};
    return all.count ? search(finder, all, NO_INDEX, 0) : NULL;
}

static bool have_same_python_frames(const struct stack_table *table, struct id_list a,
                                    struct id_list b)
{
    for (;; a.count--, b.count--) {
        while (a.count && !is_python(table, a.ids[a.count - 1]))
            a.count--;
        while (b.count && !is_python(table, b.ids[b.count - 1]))
            b.count--;
        if (!a.count || !b.count || a.ids[a.count - 1] != b.ids[b.count - 1])
            return !a.count && !b.count;
    }
}

/**
 * A call that kept nothing, such as one of a frozen layer, is missing from the count. So is the
 * start of the first call, up to its first activation. Temporaries right before that are its own.
 */
static bool count_may_be_short(const struct layer_finder *finder, const struct spans *spans,
                               int32_t oom)
{
    const struct stack_table *table = finder->table;
    const struct event *events = spans->replay->events;
    struct id_list first = stack_table_stack(table, events[finder->best_births.first].stack);
    struct id_list failed = stack_table_stack(table, events[oom].stack);
    int32_t start = start_of_pass(spans, oom);
    bool has_left_first = false;
    for (int32_t i = finder->best_births.first - 1; i >= start; i--) {
        uint32_t index = spans->replay->allocation_of_event[i];
        if (events[i].action != ACTION_ALLOC || index == NO_INDEX)
            continue;
        if (spans->replay->allocations.items[index].phase != PHASE_FORWARD)
            return false;

        struct id_list frames = stack_table_stack(table, events[i].stack);
        bool is_like_first = have_same_python_frames(table, first, frames);
        has_left_first = has_left_first || !is_like_first;
        if (has_left_first && (is_like_first || have_same_python_frames(table, failed, frames)))
            return true;
    }
    return !replay_is_complete(spans->replay) && start == 0;
}

/** The request is in the last call, or begins the next, if it comes through the same lines. */
static struct error *find_failed_call(const struct layer_finder *found, const struct spans *spans,
                                      const struct heap_view *view, uint64_t *ret)
{
    const struct replay *replay = spans->replay;
    if (view->event < 0 || view->event >= replay->event_count ||
        replay->events[view->event].action != ACTION_OOM)
        return NULL;

    CLEANUP(layer_finder_deinit) struct layer_finder finder = {.table = found->table};
    struct allocation failed = {.born = view->event, .stack = replay->events[view->event].stack};
    TRY(search_heap(&finder, spans, view, &failed));
    if (finder.best_frame == found->best_frame && finder.best_births.last == failed.born &&
        !count_may_be_short(&finder, spans, view->event))
        *ret = finder.best.count;
    return NULL;
}

struct error *find_layer_calls(struct analysis *analysis, const struct spans *spans,
                               const struct heap_view *view, struct arena *arena,
                               struct layer_calls *ret)
{
    CLEANUP(layer_finder_deinit)
    struct layer_finder finder = {.table = &analysis->snapshot->stacks};
    TRY(search_heap(&finder, spans, view, NULL));
    *ret = finder.best;
    if (!ret->total)
        return NULL;

    TRY(find_failed_call(&finder, spans, view, &ret->failed_call));
    struct owner_names *names;
    TRY(analysis_names(analysis, BY_SITE, &names));
    TRY(frame_text(names, finder.best_frame, &ret->line));
    return arena_copy_text(arena, ret->line, &ret->line);
}
