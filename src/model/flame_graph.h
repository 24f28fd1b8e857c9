/* All the figures of a flame graph: its tree, what its script needs, and what its header names. */
#pragma once

#include "model/flame_tree.h"

enum {
    HEADER_SITES = 3
};

struct listed_frame {
    uint32_t depth;
    uint32_t label;
    enum label_kind kind; /* As it is drawn. */
};

/** The widest frames of a flame tree, in its order and without its root. */
struct listed_tree {
    enum frame_choice frames;
    VEC(struct listed_frame) list;
};

/**
 * The stacks with each frame choice, from which the script builds its own trees. A line is the
 * samples that end in the same listed frame of every tree.
 */
struct flame_listing {
    struct listed_tree trees[FRAME_CHOICE_COUNT]; /* The first is that of the drawn tree. */
    size_t tree_count;

    /* By line, and within that by tree: twice the frame's place in its list, counting from 1 with
     * 0 for the root, plus 1 if the stacks go on in frames that are not listed. */
    VEC(uint32_t) ends;
    /* By line, and within that by column: before and after, or the only weight. */
    VEC(struct amount) weights;
    size_t column_count;
};

struct flame_graph {
    struct flame_tree tree;
    struct flame_listing listing; /* Empty unless it was asked for. */

    uint32_t largest_sites[HEADER_SITES]; /* Labels, largest first. */
    size_t site_count;
    uint64_t bytes_without_stack;

    /* Only where free blocks are drawn apart. */
    uint64_t largest_free_block;
    uint32_t its_label;
    struct id_list its_place; /* Labels, from the root to its segment. */
};

static inline void flame_graph_deinit(struct flame_graph *graph)
{
    flame_tree_deinit(&graph->tree);
    for (size_t i = 0; i < graph->listing.tree_count; i++)
        VEC_DEINIT(&graph->listing.trees[i].list);
    VEC_DEINIT(&graph->listing.ends);
    VEC_DEINIT(&graph->listing.weights);
}
