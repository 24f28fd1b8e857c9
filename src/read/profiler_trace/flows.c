/* Follows the flows of a trace from the forward pass to the backward pass. */
#include "read/profiler_trace/sweep.h"

#define NODE_WRAPPER "autograd::engine::evaluate_function: "

/* A node's wrapper is among the few innermost spans when the node begins. */
enum {
    SEARCHED_SPANS = 8
};

struct flow_follower {
    struct call_tree tree;
    uint32_t *by_flow;     /* A stack of forward lines. */
    VEC(uint32_t) by_node; /* The same, or NO_ID until it is asked for. */
};

typedef struct error *end_visitor(struct flow_follower *follower, const struct sweep *sweep,
                                  struct thread *thread, const struct flow_end *end);

static void flow_follower_deinit(struct flow_follower *follower)
{
    call_tree_deinit(&follower->tree);
    free(follower->by_flow);
    VEC_DEINIT(&follower->by_node);
}

/** Of the node's frames, only the Python functions have a line. */
static struct error *make_forward_stack(struct call_tree *tree, uint32_t node, uint32_t *ret)
{
    struct stack_table *table = &tree->records->snapshot->stacks;
    TRY(call_tree_collect(tree, node));

    uint32_t *frames = tree->frames.ids.items;
    size_t count = 0;
    for (size_t i = 0; i < tree->frames.ids.count; i++) {
        if (stack_table_frame(table, frames[i]).role == ROLE_CODE)
            TRY(stack_table_change_role(table, frames[i], ROLE_FORWARD_LINE, &frames[count++]));
    }
    return stack_table_add_stack(table, (struct id_list){frames, count}, ret);
}

static struct error *visit_forward_end(struct flow_follower *follower, const struct sweep *sweep,
                                       struct thread *thread, const struct flow_end *end)
{
    (void)thread;
    uint32_t node = sweep_node(sweep);
    while (follower->by_node.count <= node)
        TRY(VEC_PUSH(&follower->by_node, NO_ID));
    if (follower->by_node.items[node] == NO_ID)
        TRY(make_forward_stack(&follower->tree, node, &follower->by_node.items[node]));
    follower->by_flow[end->flow] = follower->by_node.items[node];
    return NULL;
}

/** A flow ends at the node. Its wrapper is better, as that also sums the node's results. */
static const struct span *find_node(const struct sweep *sweep, int64_t time)
{
    const struct stack_table *table = &sweep->tree->records->snapshot->stacks;
    const struct span *node = NULL;
    for (size_t i = sweep->open.count; i-- > 0 && sweep->open.count - i <= SEARCHED_SPANS;) {
        const struct open_span *open = &sweep->open.items[i];
        if (open->layer != LAYER_OPERATOR)
            continue;
        if (slice_starts_with(stack_table_frame(table, open->span->frame).name, NODE_WRAPPER))
            return open->span;
        if (open->span->start != time)
            break;
        node = open->span;
    }
    return node;
}

static struct error *visit_backward_end(struct flow_follower *follower, const struct sweep *sweep,
                                        struct thread *thread, const struct flow_end *end)
{
    const struct span *node = find_node(sweep, end->time);
    struct span *operators = thread->layers[LAYER_OPERATOR].list.items;
    if (node && node->caller == NO_ID && follower->by_flow[end->flow] != EMPTY_STACK)
        operators[node - operators].caller = follower->by_flow[end->flow];
    return NULL;
}

static int compare_ends(const void *left, const void *right)
{
    const struct flow_end *a = left, *b = right;
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->flow, b->flow);
}

static struct error *visit_ends(struct flow_follower *follower, struct thread *thread,
                                struct flow_ends *ends, end_visitor *visit)
{
    struct sweep sweep = {.tree = &follower->tree, .thread = thread};
    struct error *err = NULL;
    VEC_SORT(&ends->list, compare_ends);
    for (size_t i = 0; i < ends->list.count && !err; i++) {
        err = sweep_to(&sweep, ends->list.items[i].time);
        if (!err)
            err = visit(follower, &sweep, thread, &ends->list.items[i]);
    }
    VEC_DEINIT(&sweep.open);
    return err;
}

static bool has_python(const struct profiler_trace *records)
{
    for (size_t i = 0; i < records->threads.count; i++) {
        if (records->threads.items[i].layers[LAYER_PYTHON].list.count)
            return true;
    }
    return false;
}

struct error *follow_flows(struct profiler_trace *records)
{
    if (!has_python(records))
        return NULL;

    CLEANUP(flow_follower_deinit) struct flow_follower follower = {.tree = {.records = records}};
    TRY(ALLOCATE(&follower.by_flow, intern_count(&records->flow_keys)));

    struct thread *threads = records->threads.items;
    for (size_t i = 0; i < records->threads.count; i++)
        TRY(visit_ends(&follower, &threads[i], &threads[i].forward_ends, visit_forward_end));
    for (size_t i = 0; i < records->threads.count; i++)
        TRY(visit_ends(&follower, &threads[i], &threads[i].backward_ends, visit_backward_end));
    return NULL;
}
