/* A profile's stacks merged into a tree, in the order in which it is drawn. */
#pragma once

#include "model/profile.h"

struct flame_node {
    struct amount start;  /* The weight to its left. */
    struct amount total;  /* Its width. It includes all descendants, as do the next two. */
    struct amount before; /* The first counts of a differential profile. */
    struct amount after;  /* The second counts: the same as `total`, unless `shows_losses`. */
    uint32_t parent;      /* An earlier node; the root points at itself. */
    uint32_t end;         /* The first node after its descendants. */
    uint32_t depth;
    uint32_t label; /* Meaningless in the root. */
    enum label_kind kind;
};

struct flame_tree {
    const struct profile *profile; /* Borrowed. */
    /* The root, then each child from left to right, followed at once by its descendants. */
    VEC(struct flame_node) nodes;
    enum frame_choice frames;
    bool is_reversed;  /* The innermost frames are next to the root. */
    bool keeps_order;  /* A flame chart: only neighbours are merged. */
    bool shows_losses; /* Each stack is as wide as the larger of its two counts. */
};

static inline void flame_tree_deinit(struct flame_tree *tree)
{
    VEC_DEINIT(&tree->nodes);
}

static inline struct slice flame_tree_name(const struct flame_tree *tree, size_t node)
{
    return node ? profile_label_text(tree->profile, tree->nodes.items[node].label)
                : slice_of("all");
}

static inline bool flame_tree_is_group_by(const struct flame_tree *tree, size_t node)
{
    return node && tree->profile->labels.items[tree->nodes.items[node].label].is_group_by;
}
