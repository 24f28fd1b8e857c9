#include "analyze/merge.h"

/** One frame of a stack. Whatever follows an inactive block's state is free memory too. */
struct step {
    uint32_t label;
    uint32_t kind;
};

struct merger {
    const struct profile *profile;
    const struct merge_options *options;
    struct flame_tree *tree; /* Its nodes are in order of arrival until arrange(). */

    struct intern_table edges; /* (parent, step), whose id is the child's index less one. */
    struct intern_table lines; /* (prefix, stack), whose id is an index of `leaves`. */
    VEC(uint32_t) leaves;
    VEC(struct step) steps;
    VEC(uint32_t) previous; /* In a flame chart, the nodes of the last sample. */
    struct amount total;
    struct amount total_before;
};

static struct error *collect_steps(struct merger *merger, const struct sample *sample)
{
    const struct profile *profile = merger->profile;
    struct sample_labels labels = profile_sample_labels(profile, sample);
    merger->steps.count = 0;

    bool is_free = false;
    for (size_t i = 0; i < labels.count; i++) {
        uint32_t label = sample_label(&labels, i);
        enum label_kind kind = profile->labels.items[label].kind;
        is_free = is_free || kind == KIND_FREE;
        TRY(VEC_PUSH(&merger->steps, (struct step){label, is_free ? KIND_FREE : kind}));
    }
    return NULL;
}

/** The collected step that is `depth` frames from the root. */
static struct step step_at(const struct merger *merger, size_t depth)
{
    return merger->steps.items[merger->options->reverse ? merger->steps.count - 1 - depth : depth];
}

static struct error *add_node(struct merger *merger, uint32_t parent, struct step step)
{
    struct flame_tree *tree = merger->tree;
    if (tree->nodes.count >= UINT32_MAX)
        return error_no_memory();

    struct flame_node node = {.start = merger->total,
                              .parent = parent,
                              .depth = tree->nodes.items[parent].depth + 1,
                              .label = step.label,
                              .kind = step.kind};
    return VEC_PUSH(&tree->nodes, node);
}

/** Finds the node in which a sample ends, among all earlier ones. */
static struct error *find_leaf(struct merger *merger, const struct sample *sample, uint32_t *ret)
{
    uint32_t line[] = {sample->prefix, sample->stack};
    uint32_t id;
    TRY(intern(&merger->lines, KEY_OF(line), &id));
    if (id < merger->leaves.count) {
        *ret = merger->leaves.items[id];
        return NULL;
    }

    TRY(collect_steps(merger, sample));
    *ret = 0;
    for (size_t i = 0; i < merger->steps.count; i++) {
        struct step step = step_at(merger, i);
        uint32_t edge[] = {*ret, step.label, step.kind};
        TRY(intern(&merger->edges, KEY_OF(edge), &id));
        if (id + 1 == merger->tree->nodes.count)
            TRY(add_node(merger, *ret, step));
        *ret = id + 1;
    }
    return VEC_PUSH(&merger->leaves, *ret);
}

/** Cuts the previous sample's nodes back to those that this one shares, and returns the last. */
static uint32_t keep_shared_nodes(struct merger *merger)
{
    uint32_t last = 0;
    size_t count = 0;
    for (; count < merger->previous.count && count < merger->steps.count; count++) {
        const struct flame_node *node = &merger->tree->nodes.items[merger->previous.items[count]];
        struct step step = step_at(merger, count);
        if (node->label != step.label || node->kind != step.kind)
            break;
        last = merger->previous.items[count];
    }
    merger->previous.count = count;
    return last;
}

/** In a flame chart, a sample shares nodes only with the one before it. */
static struct error *find_chart_leaf(struct merger *merger, const struct sample *sample,
                                     uint32_t *ret)
{
    TRY(collect_steps(merger, sample));
    *ret = keep_shared_nodes(merger);
    for (size_t i = merger->previous.count; i < merger->steps.count; i++) {
        TRY(add_node(merger, *ret, step_at(merger, i)));
        *ret = (uint32_t)merger->tree->nodes.count - 1;
        TRY(VEC_PUSH(&merger->previous, *ret));
    }
    return NULL;
}

static struct error *add_sample(struct merger *merger, const struct sample *sample)
{
    if (sample->is_negative || (amount_is_zero(sample->weight) && amount_is_zero(sample->before)))
        return NULL;

    uint32_t leaf;
    TRY(merger->options->keeps_order ? find_chart_leaf(merger, sample, &leaf)
                                     : find_leaf(merger, sample, &leaf));

    bool is_loss = amount_compare(sample->before, sample->weight) > 0;
    struct amount width =
        merger->options->shows_losses && is_loss ? sample->before : sample->weight;

    /* No other sum can overflow if these two do not. */
    if (!amount_add(&merger->total, width) || !amount_add(&merger->total_before, sample->before))
        return error_advise(error_create(ERROR_INVALID, "the counts add up to 2^64 or more"),
                            "use a larger unit");

    amount_add(&merger->tree->nodes.items[leaf].total, width);
    amount_add(&merger->tree->nodes.items[leaf].after, sample->weight);
    amount_add(&merger->tree->nodes.items[leaf].before, sample->before);
    return NULL;
}

/** Adds each node to its parent. For now, `end` counts a node's descendants. */
static void sum_up(struct flame_tree *tree)
{
    for (size_t i = tree->nodes.count - 1; i > 0; i--) {
        const struct flame_node *node = &tree->nodes.items[i];
        struct flame_node *parent = &tree->nodes.items[node->parent];
        amount_add(&parent->total, node->total);
        amount_add(&parent->before, node->before);
        amount_add(&parent->after, node->after);
        parent->end += node->end + 1;
    }
}

struct sibling {
    const struct flame_node *node;
    struct slice name;
};

static int compare_siblings(const void *left, const void *right)
{
    const struct sibling *a = left, *b = right;
    if (a->node->parent != b->node->parent)
        return a->node->parent < b->node->parent ? -1 : 1;

    /* Free memory is always on the right, however much there is. */
    int order = (a->node->kind == KIND_FREE) - (b->node->kind == KIND_FREE);
    if (!order)
        order = amount_compare(b->node->total, a->node->total);
    if (!order)
        order = slice_compare(a->name, b->name);
    return order ? order : (int)a->node->kind - (int)b->node->kind;
}

/** `siblings` is sorted by parent, and parents arrived first, so each is placed before its
 * children. */
static void place_nodes(const struct flame_tree *tree, const struct sibling *siblings,
                        uint32_t *places, struct flame_node *placed)
{
    const struct flame_node *nodes = tree->nodes.items;
    placed[0] = nodes[0];
    places[0] = 0;

    uint32_t place = 0;
    struct amount start = {0};
    for (size_t i = 0; i + 1 < tree->nodes.count; i++) {
        const struct flame_node *node = siblings[i].node;
        uint32_t parent = places[node->parent];
        if (i == 0 || siblings[i - 1].node->parent != node->parent) {
            place = parent + 1;
            start = placed[parent].start;
        }

        places[node - nodes] = place;
        placed[place] = *node;
        placed[place].parent = parent;
        placed[place].start = start;
        place += node->end + 1;
        amount_add(&start, node->total);
    }
}

/** Puts the nodes in drawing order, with the largest child first. */
static struct error *arrange(struct flame_tree *tree)
{
    size_t count = tree->nodes.count;
    struct sibling *siblings = calloc(count, sizeof(*siblings));
    uint32_t *places = calloc(count, sizeof(*places));
    struct flame_node *placed = calloc(count, sizeof(*placed));

    bool has_room = siblings && places && placed;
    if (has_room) {
        for (size_t i = 1; i < count; i++)
            siblings[i - 1] = (struct sibling){&tree->nodes.items[i], flame_tree_name(tree, i)};
        qsort(siblings, count - 1, sizeof(*siblings), compare_siblings);
        place_nodes(tree, siblings, places, placed);
        memcpy(tree->nodes.items, placed, count * sizeof(*placed));
    }

    free(siblings);
    free(places);
    free(placed);
    return has_room ? NULL : error_no_memory();
}

struct error *merge_stacks(const struct profile *profile, const struct merge_options *options,
                           struct flame_tree *ret)
{
    *ret = (struct flame_tree){
        .profile = profile, .is_reversed = options->reverse, .shows_losses = options->shows_losses};
    TRY(VEC_PUSH(&ret->nodes, (struct flame_node){.kind = KIND_GROUP}));

    struct merger merger = {.profile = profile, .options = options, .tree = ret};
    struct error *err = NULL;
    for (size_t i = 0; i < profile->samples.count && !err; i++)
        err = add_sample(&merger, &profile->samples.items[i]);

    intern_deinit(&merger.edges);
    intern_deinit(&merger.lines);
    VEC_DEINIT(&merger.leaves);
    VEC_DEINIT(&merger.steps);
    VEC_DEINIT(&merger.previous);
    TRY(err);

    sum_up(ret);
    if (!options->keeps_order)
        TRY(arrange(ret));
    for (size_t i = 0; i < ret->nodes.count; i++)
        ret->nodes.items[i].end += (uint32_t)i + 1;
    return NULL;
}
