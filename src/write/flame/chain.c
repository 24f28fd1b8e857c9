#include "write/flame/chain.h"

#include "base/utf8.h"

#include <stdio.h>

#define JOINT " \xE2\x80\xBA "
#define DIM "\033[2m"
#define RESET "\033[0m"

enum {
    JOINT_CELLS = 3,
    MAX_PICKS = 64
};

/** The lower, the sooner a frame gets room. */
enum rank {
    RANK_USER,
    RANK_LIBRARY,
    RANK_OPERATOR,
    RANK_NATIVE,
    RANK_MARKER, /* Not code. These have a turn of their own. */
};

struct picks {
    const struct chain *chain;
    size_t room;
    size_t nodes[MAX_PICKS]; /* In ascending order. */
    size_t count;
    size_t label_cells;
    struct buffer scratch;
};

struct chain chain_from(const struct flame_tree *tree, size_t first, double slack)
{
    const struct flame_node *nodes = tree->nodes.items;
    size_t last = first;
    while (last + 1 < nodes[last].end && !flame_tree_is_group_by(tree, last) &&
           !flame_tree_is_group_by(tree, last + 1) &&
           amount_to_double(amount_distance(nodes[first].total, nodes[last + 1].total)) <= slack)
        last++;
    return (struct chain){tree, first == 0 && last > 0 ? 1 : first, last};
}

static enum rank rank_of(const struct chain *chain, size_t node)
{
    const struct flame_tree *tree = chain->tree;
    switch (node ? tree->profile->labels.items[tree->nodes.items[node].label].kind : KIND_GROUP) {
    case KIND_USER:
        return RANK_USER;
    case KIND_LIBRARY:
    case KIND_PYTHON:
    case KIND_UNKNOWN:
        return RANK_LIBRARY;
    case KIND_OPERATOR:
    case KIND_TRACED_OPERATOR:
    case KIND_KERNEL:
        return RANK_OPERATOR;
    case KIND_NATIVE:
        return RANK_NATIVE;
    default:
        return RANK_MARKER;
    }
}

/** The width of the line: the picked labels, an ellipsis for each gap, and the joints. */
static size_t cells_of(const struct picks *picks)
{
    size_t gaps = 0;
    size_t next = picks->chain->first;
    for (size_t i = 0; i < picks->count; next = picks->nodes[i++] + 1)
        gaps += picks->nodes[i] > next;
    gaps += next <= picks->chain->last;
    return picks->label_cells + gaps + (picks->count + gaps - 1) * JOINT_CELLS;
}

/** Adds `node` if it fits, or if it is the first. `ret` tells whether it is now among the picks. */
static struct error *pick(struct picks *picks, size_t node, bool *ret)
{
    size_t at = 0;
    while (at < picks->count && picks->nodes[at] < node)
        at++;
    *ret = at < picks->count && picks->nodes[at] == node;
    if (*ret || picks->count == MAX_PICKS)
        return NULL;

    struct label_forms forms;
    TRY(label_forms(picks->chain->tree, node, &picks->scratch, &forms));

    struct picks more = *picks;
    memmove(more.nodes + at + 1, more.nodes + at, (more.count++ - at) * sizeof(*more.nodes));
    more.nodes[at] = node;
    more.label_cells += utf8_width(forms.shortened);

    *ret = picks->count == 0 || cells_of(&more) <= picks->room;
    if (*ret)
        *picks = more;
    return NULL;
}

/** Picks up to `most` frames of one rank, from one end of the chain, until one does not fit. */
static struct error *pick_rank(struct picks *picks, enum rank rank, bool inner_first, size_t most)
{
    const struct chain *chain = picks->chain;
    bool fits = true;
    for (size_t i = 0; i <= chain->last - chain->first && fits && most; i++) {
        size_t node = inner_first != chain->tree->is_reversed ? chain->last - i : chain->first + i;
        if (rank_of(chain, node) == rank) {
            TRY(pick(picks, node, &fits));
            most--;
        }
    }
    return NULL;
}

static struct error *pick_frames(struct picks *picks)
{
    const struct chain *chain = picks->chain;
    enum rank best = RANK_MARKER;
    for (size_t node = chain->first; node <= chain->last; node++)
        best = MIN(best, rank_of(chain, node));

    /* A reversed tree is about its innermost frames, whatever they are. */
    bool fits;
    if (chain->tree->is_reversed)
        TRY(pick(picks, chain->first, &fits));

    /* An outer operator is the one that was called; the inner ones only allocate for it. */
    TRY(pick_rank(picks, best, best != RANK_OPERATOR && best != RANK_MARKER, 1));
    TRY(pick_rank(picks, RANK_MARKER, true, MAX_PICKS));
    TRY(pick_rank(picks, best, false, 1));
    TRY(pick_rank(picks, RANK_USER, true, MAX_PICKS));
    TRY(pick_rank(picks, RANK_OPERATOR, false, 1));
    TRY(pick_rank(picks, RANK_LIBRARY, true, MAX_PICKS));

    /* A few frames of a C++ tower explain nothing, so they come only if there is nothing else. */
    return pick_rank(picks, RANK_NATIVE, true, best == RANK_NATIVE ? MAX_PICKS : 0);
}

static void add_painted(struct buffer *out, struct slice text, const char *color)
{
    buffer_add_text(out, color ? color : "");
    utf8_add_printable(out, text);
    buffer_add_text(out, color ? RESET : "");
}

static const char *color_of(const struct chain *chain, size_t node, bool use_color)
{
    static const char *const COLORS[KIND_COUNT] = {
        [KIND_USER] = "\033[1;33m",   [KIND_LIBRARY] = "\033[36m", [KIND_PYTHON] = "\033[36m",
        [KIND_OPERATOR] = "\033[35m", [KIND_NATIVE] = "\033[35m",  [KIND_FREE] = "\033[32m",
    };
    return use_color ? COLORS[chain->tree->nodes.items[node].kind] : NULL;
}

/** When not even one label fits with its ellipses, it stands alone. */
static struct error *add_lone_label(struct picks *picks, bool use_color, struct buffer *out)
{
    struct label_forms forms;
    TRY(label_forms(picks->chain->tree, picks->nodes[0], &picks->scratch, &forms));

    CLEANUP(buffer_deinit) struct buffer fitted = {0};
    struct slice text;
    TRY(label_fit(&forms, picks->room, 0, &fitted, &text));
    add_painted(out, text, color_of(picks->chain, picks->nodes[0], use_color));
    return NULL;
}

static struct error *add_labels(struct picks *picks, bool use_color, struct buffer *out)
{
    const struct chain *chain = picks->chain;
    const char *dim = use_color ? DIM : NULL;
    struct label_forms forms = {.hint = ""};

    size_t next = chain->first;
    for (size_t i = 0; i < picks->count; next = picks->nodes[i++] + 1) {
        if (i > 0)
            add_painted(out, slice_of(JOINT), dim);
        if (picks->nodes[i] > next)
            add_painted(out, slice_of(ELLIPSIS JOINT), dim);
        TRY(label_forms(chain->tree, picks->nodes[i], &picks->scratch, &forms));
        add_painted(out, forms.shortened, color_of(chain, picks->nodes[i], use_color));
    }
    if (next <= chain->last)
        add_painted(out, slice_of(JOINT ELLIPSIS), dim);

    bool has_hint = forms.hint[0] && rank_of(chain, next - 1) == RANK_MARKER;
    if (has_hint && cells_of(picks) + strlen(forms.hint) + strlen(" ()") <= picks->room) {
        char hint[80];
        snprintf(hint, sizeof(hint), " (%s)", forms.hint);
        add_painted(out, slice_of(hint), dim);
    }
    return NULL;
}

static void picks_deinit(struct picks *picks)
{
    buffer_deinit(&picks->scratch);
}

struct error *chain_format(const struct chain *chain, size_t cells, bool use_color,
                           struct buffer *out)
{
    CLEANUP(picks_deinit) struct picks picks = {.chain = chain, .room = cells};
    TRY(pick_frames(&picks));
    return cells_of(&picks) > cells ? add_lone_label(&picks, use_color, out)
                                    : add_labels(&picks, use_color, out);
}
