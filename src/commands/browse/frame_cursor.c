#include "commands/browse/frame_cursor.h"

#include "analysis/flame/merge.h"

/* A row with less than this share of the zoom is closed. */
#define OPEN_SHARE 0.1

static void path_deinit(struct frame_path *path)
{
    arena_deinit(&path->arena);
    VEC_DEINIT(&path->names);
}

void frame_cursor_deinit(struct frame_cursor *cursor)
{
    flame_tree_deinit(&cursor->tree);
    path_deinit(&cursor->selected_path);
    path_deinit(&cursor->zoom_path);
}

static struct error *remember(const struct flame_tree *tree, uint32_t node, struct frame_path *ret)
{
    size_t depth = tree->nodes.items[node].depth;
    arena_reset(&ret->arena);
    ret->names.count = 0;
    TRY(VEC_RESERVE(&ret->names, depth));
    for (size_t i = depth; i-- > 0; node = tree->nodes.items[node].parent)
        TRY(arena_copy_text(&ret->arena, flame_tree_name(tree, node), &ret->names.items[i]));
    ret->names.count = depth;
    return NULL;
}

/** The nearest node of that name below `parent`, or else `parent`. */
static uint32_t find_below(const struct flame_tree *tree, uint32_t parent, struct slice name,
                           bool is_any_depth)
{
    const struct flame_node *nodes = tree->nodes.items;
    uint32_t found = parent;
    for (uint32_t node = parent + 1; node < nodes[parent].end;
         node = is_any_depth ? node + 1 : nodes[node].end) {
        if ((found == parent || nodes[node].depth < nodes[found].depth) &&
            slice_compare(flame_tree_name(tree, node), name) == 0)
            found = node;
    }
    return found;
}

static uint32_t follow(const struct flame_tree *tree, const struct frame_path *path,
                       bool skips_frames)
{
    uint32_t node = 0;
    for (size_t i = 0; i < path->names.count; i++) {
        uint32_t next = find_below(tree, node, path->names.items[i], skips_frames);
        if (next == node && !skips_frames)
            break;
        node = next;
    }
    return node;
}

static bool is_within(const struct flame_tree *tree, size_t node, size_t outer)
{
    return node >= outer && node < tree->nodes.items[outer].end;
}

struct error *frame_cursor_load(struct frame_cursor *cursor, const struct profile *profile,
                                bool has_other_frames)
{
    struct flame_tree *tree = &cursor->tree;
    flame_tree_deinit(tree);
    TRY(merge_stacks(&(struct merge_job){profile, .frames = profile->frames}, tree));

    cursor->zoom = follow(tree, &cursor->zoom_path, has_other_frames);
    cursor->selected = follow(tree, &cursor->selected_path, has_other_frames);
    if (!is_within(tree, cursor->selected, cursor->zoom))
        cursor->selected = cursor->zoom;
    if (!has_other_frames)
        return NULL;

    TRY(remember(tree, cursor->zoom, &cursor->zoom_path));
    return remember(tree, cursor->selected, &cursor->selected_path);
}

struct error *frame_cursor_select(struct frame_cursor *cursor, uint32_t node)
{
    cursor->selected = node;
    while (!is_within(&cursor->tree, node, cursor->zoom))
        cursor->zoom = cursor->tree.nodes.items[cursor->zoom].parent;

    TRY(remember(&cursor->tree, cursor->zoom, &cursor->zoom_path));
    return remember(&cursor->tree, node, &cursor->selected_path);
}

struct error *frame_cursor_zoom(struct frame_cursor *cursor, uint32_t node)
{
    cursor->zoom = node;
    return frame_cursor_select(
        cursor, is_within(&cursor->tree, cursor->selected, node) ? cursor->selected : node);
}

/** The outermost frame that holds the same memory as `node`. */
static uint32_t start_of_run(const struct flame_tree *tree, uint32_t node)
{
    const struct flame_node *nodes = tree->nodes.items;
    while (node && amount_compare(nodes[nodes[node].parent].total, nodes[node].total) == 0)
        node = nodes[node].parent;
    return node;
}

struct error *frame_cursor_zoom_out(struct frame_cursor *cursor)
{
    const struct flame_tree *tree = &cursor->tree;
    uint32_t caller = tree->nodes.items[start_of_run(tree, cursor->zoom)].parent;
    return frame_cursor_zoom(cursor, start_of_run(tree, caller));
}

uint32_t frame_beside(const struct frame_cursor *cursor, int direction)
{
    const struct flame_node *nodes = cursor->tree.nodes.items;
    for (int64_t node = (int64_t)cursor->selected + direction;
         node > cursor->zoom && node < nodes[cursor->zoom].end; node += direction) {
        if (nodes[node].depth == nodes[cursor->selected].depth)
            return (uint32_t)node;
    }
    return cursor->selected;
}

static struct tree_row row_at(const struct frame_cursor *cursor, size_t node, double open_weight)
{
    const struct flame_node *nodes = cursor->tree.nodes.items;
    struct chain chain = chain_from(&cursor->tree, node, 0);
    bool leads_to_selected =
        cursor->selected != chain.last && is_within(&cursor->tree, cursor->selected, chain.last);
    return (struct tree_row){chain, .is_closed = chain.last + 1 < nodes[chain.last].end &&
                                                 !leads_to_selected &&
                                                 amount_to_double(nodes[node].total) < open_weight};
}

struct error *list_tree_rows(const struct frame_cursor *cursor, struct tree_rows *ret)
{
    const struct flame_node *nodes = cursor->tree.nodes.items;
    double open_weight = OPEN_SHARE * amount_to_double(nodes[cursor->zoom].total);
    AUTO_FREE VEC(uint32_t) open_ends = {0};

    for (size_t node = cursor->zoom; node < nodes[cursor->zoom].end;) {
        while (open_ends.count && VEC_LAST(&open_ends) <= node)
            open_ends.count--;

        struct tree_row row = row_at(cursor, node, open_weight);
        row.level = (uint32_t)open_ends.count;
        if (cursor->selected >= node && cursor->selected <= row.chain.last)
            ret->selected = ret->list.count;
        TRY(VEC_PUSH(&ret->list, row));
        TRY(VEC_PUSH(&open_ends, nodes[node].end));
        node = row.is_closed ? nodes[node].end : row.chain.last + 1;
    }
    return NULL;
}
