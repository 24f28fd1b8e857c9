/* A flame chart, in which a sample shares nodes only with the one before it. */
#include "analysis/flame/merge_orders.h"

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

static struct error *add_sample(struct chart_merger *merger, const struct sample *sample,
                                uint32_t *end)
{
    struct flame_tree *tree = merger->tree;
    struct weights weights;
    if (!weigh_sample(tree, sample, &weights))
        return NULL;

    struct route route = route_of(tree, sample);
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
    uint32_t last = merger->open.count ? VEC_LAST(&merger->open) : 0;
    end_route(tree, last, &weights);
    if (end)
        *end = 2 * last;
    amount_add(&merger->start, weights.total);
    return NULL;
}

static void chart_merger_deinit(struct chart_merger *merger)
{
    VEC_DEINIT(&merger->open);
}

struct error *merge_in_order(const struct merge_job *job, struct flame_tree *tree)
{
    CLEANUP(chart_merger_deinit) struct chart_merger merger = {.tree = tree};
    for (size_t i = 0; i < tree->profile->samples.count; i++)
        TRY(add_sample(&merger, &tree->profile->samples.items[i],
                       job->ends ? &job->ends[i] : NULL));
    return NULL;
}
