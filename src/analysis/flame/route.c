#include "analysis/flame/route.h"

struct route route_of(const struct flame_tree *tree, const struct sample *sample)
{
    const struct profile *profile = tree->profile;
    struct sample variant = {.prefix = sample->prefix,
                             .stack = profile_sample_stack(profile, sample, tree->frames)};
    struct route route = {profile_sample_labels(profile, &variant), 0};
    while (route.first_free < route.labels.count &&
           profile->labels.items[sample_label(&route.labels, route.first_free)].kind != KIND_FREE)
        route.first_free++;
    return route;
}

struct error *add_node(struct flame_tree *tree, uint32_t parent, step_id step, struct amount start,
                       struct amount total)
{
    if (tree->nodes.count >= INT32_MAX)
        return error_no_memory();

    struct flame_node node = {.start = start,
                              .total = total,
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
