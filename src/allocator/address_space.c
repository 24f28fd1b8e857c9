#include "allocator/address_space.h"

/* NOLINTBEGIN(misc-no-recursion): a treap is only as deep as the logarithm of its size. */

struct gap_node {
    uint64_t start, end;
    uint64_t longest; /* Of it and all below it in the treap. */
    struct gap_node *left, *right;
    uint32_t priority; /* Random. */
};

static uint64_t longest_in(const struct gap_node *tree)
{
    return tree ? tree->longest : 0;
}

static struct gap_node *measured(struct gap_node *tree)
{
    tree->longest =
        MAX(tree->end - tree->start, MAX(longest_in(tree->left), longest_in(tree->right)));
    return tree;
}

/** All of `low` lies below all of `high`. */
static struct gap_node *join(struct gap_node *low, struct gap_node *high)
{
    if (!low || !high)
        return low ? low : high;
    if (low->priority > high->priority) {
        low->right = join(low->right, high);
        return measured(low);
    }
    high->left = join(low, high->left);
    return measured(high);
}

/** `low` gets the gaps that begin below `address`. */
static void divide(struct gap_node *tree, uint64_t address, struct gap_node **low,
                   struct gap_node **high)
{
    if (!tree) {
        *low = *high = NULL;
    } else if (tree->start < address) {
        divide(tree->right, address, &tree->right, high);
        *low = measured(tree);
    } else {
        divide(tree->left, address, low, &tree->left);
        *high = measured(tree);
    }
}

/** `gap` must be in the tree. */
static struct gap_node *without(struct gap_node *tree, const struct gap_node *gap)
{
    if (tree == gap)
        return join(tree->left, tree->right);
    if (gap->start < tree->start)
        tree->left = without(tree->left, gap);
    else
        tree->right = without(tree->right, gap);
    return measured(tree);
}

/** Call it when `gap`, which is in the tree, has a new length. */
static void measure_above(struct gap_node *tree, const struct gap_node *gap)
{
    if (tree != gap)
        measure_above(gap->start < tree->start ? tree->left : tree->right, gap);
    measured(tree);
}

/** The highest room for `size` bytes below `limit`, or NO_ADDRESS. */
static uint64_t find_below(const struct gap_node *tree, uint64_t limit, uint64_t size)
{
    if (!tree || tree->longest < size)
        return NO_ADDRESS;
    if (tree->start >= limit)
        return find_below(tree->left, limit, size);

    uint64_t found = find_below(tree->right, limit, size), end = MIN(tree->end, limit);
    if (found != NO_ADDRESS)
        return found;
    return end - tree->start >= size ? end - size : find_below(tree->left, limit, size);
}

/** The lowest room for `size` bytes from `limit` up, or NO_ADDRESS. */
static uint64_t find_above(const struct gap_node *tree, uint64_t limit, uint64_t size)
{
    if (!tree || tree->longest < size)
        return NO_ADDRESS;
    if (tree->end <= limit)
        return find_above(tree->right, limit, size);

    uint64_t found = find_above(tree->left, limit, size), start = MAX(tree->start, limit);
    if (found != NO_ADDRESS)
        return found;
    return tree->end - start >= size ? start : find_above(tree->right, limit, size);
}

/* NOLINTEND(misc-no-recursion) */

/** The gap that holds `address`, or NULL. */
static struct gap_node *gap_at(const struct address_space *space, uint64_t address)
{
    struct gap_node *gap = space->gaps;
    while (gap && (address < gap->start || address >= gap->end))
        gap = address < gap->start ? gap->left : gap->right;
    return gap;
}

/** Does nothing if it is empty. */
static struct error *add_gap(struct address_space *space, uint64_t start, uint64_t end)
{
    if (start >= end)
        return NULL;

    struct gap_node *gap =
        space->spare ? space->spare : arena_allocate(&space->arena, sizeof(*gap));
    if (!gap)
        return error_no_memory();
    space->spare = space->spare ? space->spare->left : NULL;
    space->random = space->random * 1664525U + 1013904223U;
    *gap = (struct gap_node){start, end, end - start, .priority = space->random};

    struct gap_node *low, *high;
    divide(space->gaps, start, &low, &high);
    space->gaps = join(join(low, gap), high);
    return NULL;
}

/** It must keep its place among the others. If it becomes empty, it is removed. */
static void resize_gap(struct address_space *space, struct gap_node *gap, uint64_t start,
                       uint64_t end)
{
    if (start < end) {
        gap->start = start;
        gap->end = end;
        measure_above(space->gaps, gap);
    } else {
        space->gaps = without(space->gaps, gap);
        gap->left = space->spare;
        space->spare = gap;
    }
}

struct error *address_space_init(struct address_space *space, bool falls, uint64_t origin)
{
    *space = (struct address_space){.falls = falls, .origin = origin};
    return add_gap(space, 0, NO_ADDRESS);
}

void address_space_deinit(struct address_space *space)
{
    arena_deinit(&space->arena);
}

static uint64_t find_room(const struct address_space *space, uint64_t size)
{
    uint64_t address = (space->falls ? find_below : find_above)(space->gaps, space->origin, size);
    if (address != NO_ADDRESS)
        return address;
    return (space->falls ? find_above : find_below)(space->gaps, space->origin, size);
}

struct error *address_space_take(struct address_space *space, uint64_t size, uint64_t wanted,
                                 uint64_t *ret)
{
    struct gap_node *gap = gap_at(space, wanted);
    *ret = wanted;
    if (!gap || gap->end - wanted < size) {
        *ret = find_room(space, size);
        gap = gap_at(space, *ret);
    }
    if (!gap)
        return NULL;

    uint64_t end = gap->end;
    if (gap->start == *ret) {
        resize_gap(space, gap, *ret + size, end);
        return NULL;
    }
    resize_gap(space, gap, gap->start, *ret);
    return add_gap(space, *ret + size, end);
}

struct error *address_space_give_back(struct address_space *space, uint64_t address, uint64_t size)
{
    struct gap_node *below = gap_at(space, address - 1), *above = gap_at(space, address + size);
    uint64_t start = below ? below->start : address, end = above ? above->end : address + size;
    if (!below && !above)
        return add_gap(space, start, end);

    if (below && above)
        resize_gap(space, above, 0, 0);
    resize_gap(space, below ? below : above, start, end);
    return NULL;
}
