#include "analyze/merge/route.h"

struct route route_of(const struct profile *profile, const struct sample *sample)
{
    struct route route = {profile_sample_labels(profile, sample), 0};
    while (route.first_free < route.labels.count &&
           profile->labels.items[sample_label(&route.labels, route.first_free)].kind != KIND_FREE)
        route.first_free++;
    return route;
}

struct error *add_node(struct flame_tree *tree, uint32_t parent, step_id step, struct amount start)
{
    if (tree->nodes.count >= UINT32_MAX)
        return error_no_memory();

    struct flame_node node = {.start = start,
                              .parent = parent,
                              .end = (uint32_t)tree->nodes.count + 1,
                              .depth = tree->nodes.items[parent].depth + 1,
                              .label = step / 2,
                              .kind = step_kind(tree->profile, step)};
    return VEC_PUSH(&tree->nodes, node);
}

bool weigh_sample(const struct flame_tree *tree, const struct sample *sample, struct weights *ret)
{
    bool is_loss = amount_compare(sample->before, sample->weight) > 0;
    *ret = (struct weights){tree->shows_losses && is_loss ? sample->before : sample->weight,
                            sample->before, sample->weight};
    return !sample->is_negative && !(amount_is_zero(ret->before) && amount_is_zero(ret->after));
}

static struct error *add_root(struct flame_tree *tree)
{
    struct flame_node root = {.end = 1, .kind = KIND_GROUP};
    for (size_t i = 0; i < tree->profile->samples.count; i++) {
        struct weights weights;
        if (weigh_sample(tree, &tree->profile->samples.items[i], &weights) &&
            (!amount_add(&root.total, weights.total) || !amount_add(&root.before, weights.before) ||
             !amount_add(&root.after, weights.after)))
            return error_advise(error_create(ERROR_INVALID, "the counts add up to 2^64 or more"),
                                "use a larger unit");
    }
    return VEC_PUSH(&tree->nodes, root);
}

struct error *merge_stacks(const struct profile *profile, const struct merge_options *options,
                           struct flame_tree *ret)
{
    *ret = (struct flame_tree){
        .profile = profile, .is_reversed = options->reverse, .shows_losses = options->shows_losses};
    TRY(add_root(ret));
    TRY(options->keeps_order ? merge_in_order(ret) : merge_by_size(ret));

    struct flame_node *nodes = ret->nodes.items;
    for (size_t i = ret->nodes.count - 1; i > 0; i--)
        nodes[nodes[i].parent].end = MAX(nodes[nodes[i].parent].end, nodes[i].end);
    return NULL;
}
