/*
 * Goes through a thread's spans in order of time, and keeps those that are open. They need not
 * nest: an annotation begins inside one Python call and ends inside another.
 */
#pragma once

#include "read/forward_lines.h"
#include "read/profiler_trace/records.h"

enum {
    ROOT_NODE = 0
};

/** Every run of open spans so far, each a node with an id. Start with `{.records = records}`. */
struct call_tree {
    struct profiler_trace *records;
    struct intern_table nodes; /* Whose id is one less than the node's. */
    VEC(uint32_t) stacks;      /* By node: its stack, or NO_ID until that is asked for. */
    struct frame_list frames;
    uint64_t work;
};

void call_tree_deinit(struct call_tree *tree);
MUST_CHECK struct error *call_tree_child(struct call_tree *tree, uint32_t parent, uint32_t frame,
                                         uint32_t caller, uint32_t *ret);
/** Leaves the node's frames in `frames`, without making them a stack of the snapshot. */
MUST_CHECK struct error *call_tree_collect(struct call_tree *tree, uint32_t node);
MUST_CHECK struct error *call_tree_stack(struct call_tree *tree, uint32_t node, uint32_t *ret);

struct open_span {
    const struct span *span;
    enum layer layer;
    uint32_t node;
    int64_t first_end; /* Of it and all that are outside it. */
};

struct sweep;

struct sweep_listener {
    struct error *(*enter)(struct sweep *sweep, const struct open_span *span);
    struct error *(*leave)(struct sweep *sweep, const struct open_span *span);
    /** Time passes in the innermost open span. */
    struct error *(*spend)(struct sweep *sweep, uint32_t node, uint64_t nanoseconds);
};

/** Set the first four members. Free `open` afterwards. */
struct sweep {
    struct call_tree *tree;
    const struct thread *thread;
    const struct sweep_listener *listener; /* May be NULL, as may any of its functions. */
    void *context;

    int64_t time;
    size_t next[LAYER_COUNT];
    VEC(struct open_span) open; /* Outermost first. */
};

/** `time` must not go back. A span includes its end, unless another starts there. */
MUST_CHECK struct error *sweep_to(struct sweep *sweep, int64_t time);

static inline uint32_t sweep_node(const struct sweep *sweep)
{
    return sweep->open.count ? VEC_LAST(&sweep->open).node : ROOT_NODE;
}

typedef struct error *memory_visitor(void *context, const struct memory_record *record,
                                     uint32_t node);

/** Visits a device's records, which must be sorted, each with the node that it happened in. */
MUST_CHECK struct error *visit_memory(struct call_tree *tree, const struct device_memory *memory,
                                      memory_visitor *visit, void *context);

/** Gives each autograd node the forward lines that its flow leads to. The spans must be sorted. */
MUST_CHECK struct error *follow_flows(struct profiler_trace *records);

/* The results that are built from the records. */

/** Adds the device's log and final blocks, and counts the totals that no event explains. */
MUST_CHECK struct error *add_memory(struct call_tree *tree, const struct device_memory *memory,
                                    uint64_t *mismatches);
MUST_CHECK struct error *add_activity(struct call_tree *tree);
