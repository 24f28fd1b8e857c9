#include "analyze/merge/merge.h"

#include "analyze/merge/route.h"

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
