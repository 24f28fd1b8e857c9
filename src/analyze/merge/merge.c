#include "analyze/merge/merge.h"

#include "analyze/merge/route.h"

static struct error *add_root(struct flame_tree *tree)
{
    struct weights sum = {0}, more;
    for (size_t i = 0; i < tree->profile->samples.count; i++) {
        if (weigh_sample(tree, &tree->profile->samples.items[i], &more) &&
            (!amount_add(&sum.total, more.total) || !amount_add(&sum.before, more.before) ||
             !amount_add(&sum.after, more.after)))
            return error_advise(error_create(ERROR_INVALID, "the counts add up to 2^64 or more"),
                                "use a larger unit");
    }
    return VEC_PUSH(&tree->nodes,
                    (struct flame_node){.total = sum.total, .end = 1, .kind = KIND_GROUP});
}

static void include_descendants(struct flame_tree *tree)
{
    for (size_t i = tree->nodes.count - 1; i > 0; i--) {
        const struct flame_node *node = &tree->nodes.items[i];
        struct flame_node *parent = &tree->nodes.items[node->parent];
        parent->end = MAX(parent->end, node->end);
        amount_add(&parent->before, node->before);
        amount_add(&parent->after, node->after);
    }
}

struct error *merge_stacks(const struct profile *profile, const struct merge_options *options,
                           struct flame_tree *ret)
{
    *ret = (struct flame_tree){
        .profile = profile, .is_reversed = options->reverse, .shows_losses = options->shows_losses};
    TRY(add_root(ret));
    TRY(options->keeps_order ? merge_in_order(ret) : merge_by_size(ret));
    include_descendants(ret);
    return NULL;
}
