/*
 * A flame graph, with the largest child first. The stacks that go through a node are divided by
 * their next frame, from the root down, so nodes are made in drawing order and none is looked up.
 */
#include "analysis/flame/merge_orders.h"

#define NO_BRANCH UINT32_MAX
#define NO_STEP UINT32_MAX

/* The lines of a large profile lie far apart in memory, so they are fetched seldom, and early. */
enum {
    STEPS_AT_HAND = 3,
    LOOKAHEAD = 12
};

/** Samples with one stack. */
struct line {
    struct route route;
    struct weights weights;
    uint32_t earlier; /* Another with the same path of its stack: an index of `lines`, plus one. */
};

/** What it takes to follow a line for some more steps. */
struct cursor {
    struct amount total;
    uint32_t line;
    step_id steps[STEPS_AT_HAND]; /* By depth, in turns. */
};

/** A node that is yet to be made, with its run of `cursors`. */
struct branch {
    uint32_t parent;
    step_id step;
    uint32_t first, count;
    struct amount start, total;

    struct slice name; /* These two only serve to sort. */
    enum label_kind kind;
};

struct merger {
    const struct merge_job *job;
    uint64_t least; /* Thinner frames are left out. */
    struct flame_tree *tree;
    uint32_t *latest_line; /* By the path of a stack: an index of `lines`, plus one. */
    VEC(struct line) lines;
    VEC(struct branch) pending; /* The next is the last. */

    struct cursor *cursors, *unsorted;
    uint32_t *ends;      /* By line, as in the job. */
    uint32_t *branch_of; /* By step, while a node is divided: an index of `pending`. */
};

/** Two lines with one stack only cost time, unless a width depends on the sums of the stack. */
static struct line *find_line(const struct merger *merger, uint32_t latest, uint32_t prefix)
{
    const struct flame_tree *tree = merger->tree;
    while (latest && merger->lines.count) {
        struct line *line = &merger->lines.items[latest - 1];
        if (line->route.labels.prefix.ids == intern_key_ids(&tree->profile->paths, prefix).ids)
            return line;
        latest = tree->shows_losses ? line->earlier : 0;
    }
    return NULL;
}

/** Until the tree is made, the job's `ends` hold the line of each sample. */
static struct error *add_sample(struct merger *merger, size_t index)
{
    const struct flame_tree *tree = merger->tree;
    const struct sample *sample = &tree->profile->samples.items[index];
    struct weights weights;
    if (!weigh_sample(tree, sample, &weights))
        return NULL;

    uint32_t *latest =
        &merger->latest_line[profile_sample_stack(tree->profile, sample, tree->frames)];
    struct line *line = find_line(merger, *latest, sample->prefix);
    if (line) {
        weights_add(&line->weights, &weights);
    } else {
        if (merger->lines.count >= INT32_MAX)
            return error_no_memory();
        TRY(VEC_PUSH(&merger->lines, (struct line){route_of(tree, sample), weights, *latest}));
        line = &VEC_LAST(&merger->lines);
        *latest = (uint32_t)merger->lines.count;
    }

    if (merger->job->ends)
        merger->job->ends[index] = (uint32_t)(line - merger->lines.items);
    return NULL;
}

static void widen_to_larger_counts(struct merger *merger)
{
    struct amount *total = &merger->tree->nodes.items[0].total;
    *total = amount_of(0);
    for (size_t i = 0; i < merger->lines.count; i++) {
        struct weights *weights = &merger->lines.items[i].weights;
        bool is_loss = amount_compare(weights->before, weights->after) > 0;
        weights->total = is_loss ? weights->before : weights->after;
        amount_add(total, weights->total);
    }
}

/** No more than total / least frames lie side by side. */
static uint64_t find_least(const struct merger *merger)
{
    size_t frames = 0, most = merger->job->most_nodes;
    for (size_t i = 0; most && i < merger->lines.count; i++)
        frames += merger->lines.items[i].route.labels.count;
    if (frames <= most)
        return 0;

    size_t side_by_side = most / (frames / merger->lines.count + 1) + 1;
    return merger->tree->nodes.items[0].total.whole / side_by_side;
}

static void end_line(struct merger *merger, uint32_t line, uint32_t node, bool is_cut)
{
    end_route(merger->tree, node, &merger->lines.items[line].weights);
    merger->ends[line] = 2 * node + is_cut;
}

static void prefetch(const struct line *lines, const struct cursor *next, size_t left, size_t depth)
{
    if (left <= 2 * (size_t)LOOKAHEAD)
        return;

    struct id_list stack = lines[next[LOOKAHEAD].line].route.labels.stack;
    __builtin_prefetch(&lines[next[2 * (size_t)LOOKAHEAD].line].route.labels.stack);
    __builtin_prefetch(stack.ids + MIN(depth, stack.count));
}

static void fetch_steps(struct merger *merger, const struct branch *trunk, size_t depth)
{
    struct cursor *cursors = merger->cursors + trunk->first;
    for (size_t i = 0; i < trunk->count; i++) {
        prefetch(merger->lines.items, cursors + i, trunk->count - i, depth);
        const struct route *route = &merger->lines.items[cursors[i].line].route;
        for (size_t at = depth; at < depth + STEPS_AT_HAND; at++)
            cursors[i].steps[at - depth] =
                at < route->labels.count ? route_step(merger->tree, route, at) : NO_STEP;
    }
}

/** Pushes a branch for each next frame. `ret` is how many lines go on, now in `unsorted`. */
static struct error *find_branches(struct merger *merger, uint32_t node, const struct branch *trunk,
                                   size_t turn, size_t *ret)
{
    *ret = 0;
    for (size_t i = trunk->first; i < trunk->first + trunk->count; i++) {
        const struct cursor *cursor = &merger->cursors[i];
        step_id step = cursor->steps[turn];
        if (step == NO_STEP) {
            end_line(merger, cursor->line, node, false);
            continue;
        }

        if (merger->branch_of[step] == NO_BRANCH) {
            merger->branch_of[step] = (uint32_t)merger->pending.count;
            TRY(VEC_PUSH(&merger->pending, (struct branch){.parent = node, .step = step}));
        }
        struct branch *branch = &merger->pending.items[merger->branch_of[step]];
        amount_add(&branch->total, cursor->total);
        branch->count++;
        merger->unsorted[(*ret)++] = *cursor;
    }
    return NULL;
}

/** Gives each branch from `base` on a run of `cursors` for its lines. */
static void share_out(struct merger *merger, size_t base, uint32_t first, size_t turn,
                      size_t line_count)
{
    struct branch *branches = merger->pending.items;
    for (size_t i = base; i < merger->pending.count; i++)
        branches[i].first = first += branches[i].count;
    for (size_t i = line_count; i-- > 0;) {
        const struct cursor *cursor = &merger->unsorted[i];
        merger->cursors[--branches[merger->branch_of[cursor->steps[turn]]].first] = *cursor;
    }
    for (size_t i = base; i < merger->pending.count; i++)
        merger->branch_of[branches[i].step] = NO_BRANCH;
}

/** From right to left. Free memory is always on the right, however much there is. */
static int compare_branches(const void *left, const void *right)
{
    const struct branch *a = right, *b = left;
    int order = COMPARE(a->kind == KIND_FREE, b->kind == KIND_FREE);
    if (!order)
        order = amount_compare(b->total, a->total);
    if (!order)
        order = slice_compare(a->name, b->name);
    if (!order)
        order = COMPARE(a->kind, b->kind);
    return order ? order : COMPARE(a->step, b->step);
}

static void line_up(struct merger *merger, size_t base, struct amount start)
{
    const struct profile *profile = merger->tree->profile;
    struct branch *branches = merger->pending.items + base;
    size_t count = merger->pending.count - base;
    for (size_t i = 0; i < count; i++) {
        branches[i].name = profile_label_text(profile, branches[i].step / 2);
        branches[i].kind = step_kind(profile, branches[i].step);
    }

    qsort(branches, count, sizeof(*branches), compare_branches);
    for (size_t i = count; i-- > 0;) {
        branches[i].start = start;
        amount_add(&start, branches[i].total);
    }
}

static struct error *divide(struct merger *merger, uint32_t node, const struct branch *trunk)
{
    size_t depth = merger->tree->nodes.items[node].depth, turn = depth % STEPS_AT_HAND;
    if (turn == 0)
        fetch_steps(merger, trunk, depth);

    size_t base = merger->pending.count, line_count;
    TRY(find_branches(merger, node, trunk, turn, &line_count));
    if (line_count) {
        share_out(merger, base, trunk->first, turn, line_count);
        line_up(merger, base, trunk->start);
    }
    return NULL;
}

static struct error *grow(struct merger *merger, struct branch branch)
{
    struct flame_tree *tree = merger->tree;
    if (branch.total.whole < merger->least) {
        for (size_t i = 0; i < branch.count; i++)
            end_line(merger, merger->cursors[branch.first + i].line, branch.parent, true);
        return NULL;
    }

    TRY(add_node(tree, branch.parent, branch.step, branch.start, branch.total));
    uint32_t node = (uint32_t)tree->nodes.count - 1;
    if (branch.count > 1)
        return divide(merger, node, &branch);

    /* Most nodes are in the tail of a single stack. */
    const struct line *line = &merger->lines.items[merger->cursors[branch.first].line];
    for (size_t depth = VEC_LAST(&tree->nodes).depth; depth < line->route.labels.count; depth++)
        TRY(add_node(tree, node++, route_step(tree, &line->route, depth), branch.start,
                     branch.total));
    end_line(merger, merger->cursors[branch.first].line, node, false);
    return NULL;
}

static struct error *merge(struct merger *merger)
{
    const struct profile *profile = merger->tree->profile;
    TRY(ALLOCATE(&merger->latest_line, intern_count(&profile->paths)));
    for (size_t i = 0; i < profile->samples.count; i++)
        TRY(add_sample(merger, i));
    if (merger->tree->shows_losses)
        widen_to_larger_counts(merger);
    merger->least = find_least(merger);

    uint32_t count = (uint32_t)merger->lines.count;
    TRY(ALLOCATE(&merger->cursors, count));
    TRY(ALLOCATE(&merger->unsorted, count));
    TRY(ALLOCATE(&merger->ends, count));
    TRY(ALLOCATE(&merger->branch_of, 2 * profile->labels.count));
    memset(merger->branch_of, 0xFF, 2 * profile->labels.count * sizeof(*merger->branch_of));
    for (uint32_t i = 0; i < count; i++)
        merger->cursors[i] =
            (struct cursor){.total = merger->lines.items[i].weights.total, .line = i};

    TRY(divide(merger, 0, &(struct branch){.count = count}));
    while (merger->pending.count)
        TRY(grow(merger, merger->pending.items[--merger->pending.count]));

    uint32_t *ends = merger->job->ends;
    for (size_t i = 0; ends && i < profile->samples.count; i++)
        ends[i] = ends[i] == NO_END ? NO_END : merger->ends[ends[i]];
    return NULL;
}

static void merger_deinit(struct merger *merger)
{
    free(merger->latest_line);
    VEC_DEINIT(&merger->lines);
    VEC_DEINIT(&merger->pending);
    free(merger->cursors);
    free(merger->unsorted);
    free(merger->branch_of);
    free(merger->ends);
}

struct error *merge_by_size(const struct merge_job *job, struct flame_tree *tree)
{
    CLEANUP(merger_deinit) struct merger merger = {.job = job, .tree = tree};
    return merge(&merger);
}
