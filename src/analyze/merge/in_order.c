/* A flame chart, in which a sample shares nodes only with the one before it. */
#include "analyze/merge/route.h"

struct chart_merger {
    struct flame_tree *tree;
    VEC(uint32_t) open; /* The nodes of the last sample. */
    struct amount start;
};

static bool is_step(const struct flame_tree *tree, uint32_t node, step_id step)
{
    return tree->nodes.items[node].label == step / 2 &&
           tree->nodes.items[node].kind == step_kind(tree->profile, step);
}

static struct error *add_sample(struct chart_merger *merger, const struct sample *sample)
{
    struct flame_tree *tree = merger->tree;
    struct weights weights;
    if (!weigh_sample(tree, sample, &weights))
        return NULL;

    struct route route = route_of(tree->profile, sample);
    for (size_t depth = 0; depth < route.labels.count; depth++) {
        step_id step = route_step(tree, &route, depth);
        if (depth == merger->open.count || !is_step(tree, merger->open.items[depth], step)) {
            merger->open.count = depth;
            TRY(add_node(tree, depth ? VEC_LAST(&merger->open) : 0, step, merger->start,
                         amount_of(0)));
            TRY(VEC_PUSH(&merger->open, (uint32_t)tree->nodes.count - 1));
        }
        amount_add(&tree->nodes.items[merger->open.items[depth]].total, weights.total);
    }
    merger->open.count = route.labels.count;
    end_route(tree, merger->open.count ? VEC_LAST(&merger->open) : 0, &weights);
    amount_add(&merger->start, weights.total);
    return NULL;
}

struct error *merge_in_order(struct flame_tree *tree)
{
    struct chart_merger merger = {.tree = tree};
    struct error *err = NULL;
    for (size_t i = 0; i < tree->profile->samples.count && !err; i++)
        err = add_sample(&merger, &tree->profile->samples.items[i]);
    VEC_DEINIT(&merger.open);
    return err;
}
