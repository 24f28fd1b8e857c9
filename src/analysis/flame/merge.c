#include "analysis/flame/merge.h"

#include "analysis/flame/merge_orders.h"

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

struct error *merge_stacks(const struct merge_job *job, struct flame_tree *ret)
{
    *ret = (struct flame_tree){.profile = job->profile,
                               .frames = job->frames,
                               .is_reversed = job->options.reverse,
                               .keeps_order = job->options.keeps_order,
                               .shows_losses = job->options.shows_losses};
    if (job->ends)
        memset(job->ends, 0xFF, job->profile->samples.count * sizeof(*job->ends));

    TRY(add_root(ret));
    TRY(ret->keeps_order ? merge_in_order(job, ret) : merge_by_size(job, ret));
    include_descendants(ret);
    return NULL;
}
