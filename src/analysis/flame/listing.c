#include "analysis/flame/listing.h"

#include <math.h>

enum {
    /* Of the script's data: a frame, a name apart from its text, and an end of a line. */
    FRAME_BYTES = 4,
    NAME_BYTES = 8,
    END_BYTES = 6,

    /* A graph of more nodes cannot be listed whole, and gets only this part of the budget. */
    MOST_NODES = 250000,
    HUGE_GRAPH_DIVISOR = 4,
    WHOLE_GRAPH_FACTOR = 5,
};

/** A frame whose parent is listed. */
struct candidate {
    double weight;
    uint32_t tree, node;
};

struct tree_to_list {
    const struct flame_tree *tree;
    struct flame_tree own; /* Unless it is the drawn one, or equal to an earlier one. */
    bool *is_listed;       /* By node. */

    /* These two are NULL if the lines follow from the tree alone. */
    uint32_t *sample_ends; /* As in a merge job. */
    uint32_t *node_ends;   /* By node: where its stacks end, as in the listing. */
};

struct lister {
    const struct profile *profile;
    struct flame_listing *listing;
    struct tree_to_list trees[FRAME_CHOICE_COUNT];
    VEC(struct candidate) candidates; /* A binary heap, with the largest first. */
    bool *has_name;                   /* By label. */
    size_t line_bytes;
    struct intern_table lines; /* Their ends. */
    uint32_t *sample_lines;
};

static bool comes_first(const struct candidate *a, const struct candidate *b)
{
    if (a->weight != b->weight)
        return a->weight > b->weight;
    return a->tree != b->tree ? a->tree < b->tree : a->node < b->node;
}

static struct error *push_candidate(struct lister *lister, struct candidate candidate)
{
    size_t at = lister->candidates.count;
    TRY(VEC_PUSH(&lister->candidates, candidate));
    struct candidate *heap = lister->candidates.items;
    for (; at && comes_first(&candidate, &heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = candidate;
    return NULL;
}

static struct candidate pop_candidate(struct lister *lister)
{
    struct candidate *heap = lister->candidates.items;
    size_t count = --lister->candidates.count, at = 0;
    struct candidate first = heap[0], last = heap[count];
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && comes_first(&heap[child + 1], &heap[child]);
        if (!comes_first(&heap[child], &last))
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return first;
}

/** Lists the frames inside `node` that weigh at least `least`. The next ones become candidates. */
static struct error *list_node(struct lister *lister, uint32_t tree, uint32_t node, double least)
{
    const struct flame_node *nodes = lister->trees[tree].tree->nodes.items;
    lister->trees[tree].is_listed[node] = true;
    for (uint32_t i = node + 1; i < nodes[node].end;) {
        double weight = amount_to_double(nodes[i].total);
        if (weight >= least) {
            lister->trees[tree].is_listed[i] = lister->has_name[nodes[i].label] = true;
            i++;
        } else {
            TRY(push_candidate(lister, (struct candidate){weight, tree, i}));
            i = nodes[i].end;
        }
    }
    return NULL;
}

/** Markup is escaped, and a C++ name or a path also has shorter forms. */
static size_t bytes_of_name(struct slice name)
{
    size_t bytes = name.length;
    for (size_t i = 0; i < name.length; i++)
        bytes += name.data[i] == '<' || name.data[i] == '>' || name.data[i] == '&'
                     ? 5
                     : name.data[i] == '"' || name.data[i] == '\\';
    return NAME_BYTES + bytes * (slice_contains(name, "::")                           ? 3
                                 : slice_find_last_of(name, "/\\") != SLICE_NOT_FOUND ? 2
                                                                                      : 1);
}

/** A line ends at a frame only if its first child, if any, is narrower. */
static size_t bytes_of(const struct lister *lister, const struct flame_node *node, uint32_t index)
{
    bool has_line = node->end == index + 1 || amount_compare(node->total, node[1].total);
    return FRAME_BYTES + (has_line ? lister->line_bytes : 0) +
           (lister->has_name[node->label]
                ? 0
                : bytes_of_name(profile_label_text(lister->profile, node->label)));
}

static size_t choose_budget(const struct lister *lister, const struct listing_options *options)
{
    const struct profile *profile = lister->profile;
    if (lister->trees[0].tree->nodes.count > MOST_NODES)
        return options->budget / HUGE_GRAPH_DIVISOR;

    /* Folded text is searched for single names, so it is worth more room to have them all. */
    size_t bytes = lister->trees[0].tree->nodes.count * (FRAME_BYTES + lister->line_bytes);
    for (uint32_t i = 0; i < profile->labels.count && !profile->variant_choices; i++)
        bytes += bytes_of_name(profile_label_text(profile, i));
    return !profile->variant_choices && bytes <= WHOLE_GRAPH_FACTOR * options->budget
               ? SIZE_MAX
               : options->budget;
}

static struct error *choose_frames(struct lister *lister, const struct listing_options *options)
{
    double total = amount_to_double(lister->trees[0].tree->nodes.items[0].total);
    for (uint32_t tree = 0; tree < lister->listing->tree_count; tree++)
        TRY(list_node(lister, tree, 0, tree ? HUGE_VAL : options->drawn_share * total));

    size_t budget = choose_budget(lister, options);

    /* A frame with a huge name is passed over, as long as there is room for many others. */
    for (size_t left = budget; lister->candidates.count && left > options->budget / 400;) {
        struct candidate next = pop_candidate(lister);
        const struct flame_node *node = &lister->trees[next.tree].tree->nodes.items[next.node];
        size_t bytes = bytes_of(lister, node, next.node);
        if (bytes > left)
            continue;
        left -= bytes;
        lister->has_name[node->label] = true;
        TRY(list_node(lister, next.tree, next.node, HUGE_VAL));
    }
    return NULL;
}

static struct error *add_frame(struct listed_tree *tree, const struct flame_node *node)
{
    return VEC_PUSH(&tree->list, (struct listed_frame){node->depth, node->label, node->kind});
}

static struct error *number_frames(struct tree_to_list *source, struct listed_tree *ret)
{
    const struct flame_node *nodes = source->tree->nodes.items;
    TRY(ALLOCATE(&source->node_ends, source->tree->nodes.count));
    uint32_t *ends = source->node_ends;

    for (uint32_t i = 1; i < source->tree->nodes.count;) {
        const struct flame_node *node = &nodes[i];
        if (source->is_listed[i]) {
            TRY(add_frame(ret, node));
            ends[i++] = 2 * (uint32_t)ret->list.count;
        } else {
            while (i < node->end)
                ends[i++] = ends[node->parent] + 1;
        }
    }
    return NULL;
}

static struct error *add_line_of_one_tree(struct flame_listing *listing, bool is_cut,
                                          const struct flame_node *weights)
{
    if (amount_is_zero(weights->before) && amount_is_zero(weights->after))
        return NULL;

    TRY(VEC_PUSH(&listing->ends, 2 * (uint32_t)listing->trees[0].list.count + is_cut));
    if (listing->column_count > 1)
        TRY(VEC_PUSH(&listing->weights, weights->before));
    return VEC_PUSH(&listing->weights, weights->after);
}

/** A frame has a line for the stacks that end in it, and one for its children that are not listed.
 */
static struct error *list_one_tree(struct flame_listing *listing, const struct tree_to_list *source)
{
    const struct flame_node *nodes = source->tree->nodes.items;
    for (uint32_t i = 0; i < source->tree->nodes.count;
         i = source->is_listed[i] ? i + 1 : nodes[i].end) {
        if (!source->is_listed[i])
            continue;

        struct flame_node own = nodes[i], unlisted = {0};
        for (uint32_t child = i + 1; child < own.end; child = nodes[child].end) {
            own.before = amount_distance(own.before, nodes[child].before);
            own.after = amount_distance(own.after, nodes[child].after);
            if (!source->is_listed[child]) {
                amount_add(&unlisted.before, nodes[child].before);
                amount_add(&unlisted.after, nodes[child].after);
            }
        }
        if (i)
            TRY(add_frame(&listing->trees[0], &own));
        TRY(add_line_of_one_tree(listing, false, &own));
        TRY(add_line_of_one_tree(listing, true, &unlisted));
    }
    return NULL;
}

static struct amount weight_in_column(const struct profile *profile, size_t sample, size_t column)
{
    return profile->is_differential && column == 0 ? profile->samples.items[sample].before
                                                   : profile->samples.items[sample].weight;
}

/** In a flame chart, a sample can join only the latest line. */
static bool joins_latest_line(struct flame_listing *listing, struct id_list ends)
{
    if (!listing->ends.count)
        return false;

    uint32_t *latest = listing->ends.items + listing->ends.count - ends.count;
    for (size_t i = 0; i < ends.count; i++) {
        if (latest[i] / 2 != ends.ids[i] / 2)
            return false;
    }
    for (size_t i = 0; i < ends.count; i++)
        latest[i] |= ends.ids[i];
    return true;
}

static struct error *find_line(struct lister *lister, struct id_list ends, uint32_t *ret)
{
    struct flame_listing *listing = lister->listing;
    uint32_t count = (uint32_t)(listing->weights.count / listing->column_count);
    if (lister->trees[0].tree->keeps_order)
        *ret = count - joins_latest_line(listing, ends);
    else
        TRY(intern_ids(&lister->lines, ends, ret));
    if (*ret < count)
        return NULL;

    for (size_t i = 0; i < ends.count; i++)
        TRY(VEC_PUSH(&listing->ends, ends.ids[i]));
    for (size_t i = 0; i < listing->column_count; i++)
        TRY(VEC_PUSH(&listing->weights, amount_of(0)));
    return NULL;
}

static struct error *add_sample(struct lister *lister, size_t sample)
{
    struct flame_listing *listing = lister->listing;
    uint32_t ends[FRAME_CHOICE_COUNT], line;
    for (size_t i = 0; i < listing->tree_count; i++) {
        uint32_t end = lister->trees[i].sample_ends[sample];
        ends[i] = lister->trees[i].node_ends[end / 2] | end % 2;
    }

    TRY(find_line(lister, (struct id_list){ends, listing->tree_count}, &line));
    if (lister->sample_lines)
        lister->sample_lines[sample] = line;
    for (size_t i = 0; i < listing->column_count; i++)
        amount_add(&listing->weights.items[line * listing->column_count + i],
                   weight_in_column(lister->profile, sample, i));
    return NULL;
}

/** Without C++ frames, say, Python and PyTorch's filter are the same. */
static const struct tree_to_list *find_equal_tree(const struct lister *lister,
                                                  enum frame_choice frames)
{
    const struct intern_table *variants = &lister->profile->variants;
    for (size_t tree = 0; tree < lister->listing->tree_count; tree++) {
        enum frame_choice other = lister->listing->trees[tree].frames;
        uint32_t id = 0;
        while (id < intern_count(variants) &&
               intern_key_ids(variants, id).ids[frames] == intern_key_ids(variants, id).ids[other])
            id++;
        if (id == intern_count(variants))
            return &lister->trees[tree];
    }
    return NULL;
}

static struct error *add_tree(struct lister *lister, struct merge_job job, struct flame_tree *tree)
{
    struct flame_listing *listing = lister->listing;
    const struct tree_to_list *equal = find_equal_tree(lister, job.frames);
    struct tree_to_list *added = &lister->trees[listing->tree_count];
    listing->trees[listing->tree_count++].frames = job.frames;
    if (job.profile->variant_choices || job.options.keeps_order)
        TRY(ALLOCATE(&added->sample_ends, job.profile->samples.count));
    job.ends = added->sample_ends;

    if (equal && equal->tree && job.ends) {
        added->tree = equal->tree;
        memcpy(job.ends, equal->sample_ends, job.profile->samples.count * sizeof(*job.ends));
    } else {
        added->tree = tree;
        TRY(merge_stacks(&job, tree));
    }
    return ALLOCATE(&added->is_listed, added->tree->nodes.count);
}

static struct error *add_trees(struct lister *lister, const struct merge_options *options,
                               struct flame_tree *drawn)
{
    const struct profile *profile = lister->profile;
    struct merge_job job = {profile, *options, .frames = profile->frames};
    TRY(add_tree(lister, job, drawn));

    job.most_nodes = MOST_NODES;
    for (job.frames = 0; job.frames < FRAME_CHOICE_COUNT; job.frames++) {
        if (job.frames != profile->frames && profile->variant_choices & BIT(job.frames))
            TRY(add_tree(lister, job, &lister->trees[lister->listing->tree_count].own));
    }
    return NULL;
}

static struct error *fill_listing(struct lister *lister, const struct listing_options *options)
{
    const struct profile *profile = lister->profile;
    struct flame_listing *listing = lister->listing;
    listing->column_count = 1U + profile->is_differential;
    lister->line_bytes = END_BYTES * listing->tree_count + 4 + (profile->is_differential ? 9 : 0);
    TRY(ALLOCATE(&lister->has_name, profile->labels.count));
    TRY(choose_frames(lister, options));
    if (!lister->trees[0].sample_ends)
        return list_one_tree(listing, &lister->trees[0]);

    for (size_t i = 0; i < listing->tree_count; i++)
        TRY(number_frames(&lister->trees[i], &listing->trees[i]));
    for (size_t i = 0; i < profile->samples.count; i++) {
        if (lister->trees[0].sample_ends[i] != NO_END)
            TRY(add_sample(lister, i));
    }
    return NULL;
}

static void lister_deinit(struct lister *lister)
{
    for (size_t i = 0; i < COUNT_OF(lister->trees); i++) {
        flame_tree_deinit(&lister->trees[i].own);
        free(lister->trees[i].is_listed);
        free(lister->trees[i].sample_ends);
        free(lister->trees[i].node_ends);
    }
    VEC_DEINIT(&lister->candidates);
    free(lister->has_name);
    intern_deinit(&lister->lines);
}

struct error *merge_and_list(const struct profile *profile, const struct merge_options *merge,
                             const struct listing_options *options, struct flame_graph *ret)
{
    CLEANUP(lister_deinit)
    struct lister lister = {profile, &ret->listing, .sample_lines = options->sample_lines};
    TRY(add_trees(&lister, merge, &ret->tree));
    return fill_listing(&lister, options);
}
