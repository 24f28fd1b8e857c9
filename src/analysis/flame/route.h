/* What the two ways of merging share: a sample as a way from the root of the tree to a leaf. */
#pragma once

#include "model/flame_tree.h"

struct weights {
    struct amount total, before, after; /* As in a node. */
};

struct route {
    struct sample_labels labels;
    size_t first_free; /* Whatever follows an inactive block's state is free memory too. */
};

/** One frame of a route: its label, and in the lowest bit whether that is free memory. */
typedef uint32_t step_id;

struct route route_of(const struct flame_tree *tree, const struct sample *sample);

static inline step_id route_step(const struct flame_tree *tree, const struct route *route,
                                 size_t depth)
{
    size_t index = tree->is_reversed ? route->labels.count - 1 - depth : depth;
    return 2 * sample_label(&route->labels, index) + (index >= route->first_free);
}

static inline enum label_kind step_kind(const struct profile *profile, step_id step)
{
    return step % 2 ? KIND_FREE : profile->labels.items[step / 2].kind;
}

MUST_CHECK struct error *add_node(struct flame_tree *tree, uint32_t parent, step_id step,
                                  struct amount start, struct amount total);

/** False for a sample that is not drawn. */
bool weigh_sample(const struct flame_tree *tree, const struct sample *sample, struct weights *ret);

/** No sum can overflow, as merge_stacks() has checked that of all. */
static inline void weights_add(struct weights *sum, const struct weights *more)
{
    amount_add(&sum->total, more->total);
    amount_add(&sum->before, more->before);
    amount_add(&sum->after, more->after);
}

/** Gives a route's two counts to its last node. merge_stacks() passes them on to the ancestors. */
static inline void end_route(struct flame_tree *tree, uint32_t node, const struct weights *weights)
{
    amount_add(&tree->nodes.items[node].before, weights->before);
    amount_add(&tree->nodes.items[node].after, weights->after);
}
