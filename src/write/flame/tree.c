/* The flame tree for a terminal: one row for each chain of frames, with a bar. */
#include "write/flame/tree.h"
#include "base/utf8.h"
#include "write/bar.h"
#include "write/flame/chain.h"
#include "write/flame/graph.h"
#include "write/short_label.h"

#define DEFAULT_MIN_SHARE 0.005

/* A chain is not broken for a few stray bytes: up to this much of its weight, if that is small. */
#define CHAIN_SLACK 0.005

enum {
    SHARE_CELLS = 6,
    INDENT_CELLS = 2,
};

/** A row whose children are being written. */
struct level {
    size_t next; /* The child to look at next. */
    size_t end;
    size_t rows_left; /* Including the one for all the small children together. */
    size_t small_count;
    size_t last_small;
    struct flame_node small;
};

struct tree_writer {
    struct output *out;
    const struct graph *graph;
    bool use_color;
    size_t columns;
    /* The cells of each column before the names; 0 for one that is left out. */
    size_t weight_cells, change_cells, share_cells, bar_cells;
    double min_share;
    VEC(struct level) levels;
    struct buffer line;
};

static struct error *end_line(struct tree_writer *writer)
{
    struct slice line;
    buffer_add_byte(&writer->line, '\n');
    TRY(buffer_finish(&writer->line, &line));
    output_begin_line(writer->out, line);
    buffer_truncate(&writer->line, 0);
    return NULL;
}

static struct error *write_wrapped(struct tree_writer *writer, struct slice text)
{
    while (text.length) {
        utf8_add_printable(&writer->line, utf8_take_line(&text, writer->columns));
        TRY(end_line(writer));
    }
    return NULL;
}

/** Writes `paragraph`, and empties it. */
static struct error *write_paragraph(struct tree_writer *writer, struct buffer *paragraph)
{
    struct slice text;
    TRY(buffer_finish(paragraph, &text));
    buffer_truncate(paragraph, 0);
    return write_wrapped(writer, text);
}

static void describe_figures(const struct graph *graph, struct buffer *out)
{
    struct figure figures[MAX_FIGURES];
    size_t count = graph_figures(graph, figures);
    for (size_t i = 0; i < count; i++) {
        buffer_format(out, "%s%s ", i ? ", " : "",
                      graph_format_weight(graph, figures[i].weight).text);
        if (!graph_has_units(graph))
            buffer_format(out, "%s ", graph_count_name(graph));
        buffer_add_text(out, figures[i].name);
    }
}

static void describe_sites(const struct flame_graph *flame, struct buffer *out)
{
    const struct profile *profile = flame->tree.profile;
    for (size_t i = 0; i < flame->site_count; i++) {
        uint32_t label = flame->largest_sites[i];
        buffer_format(out, "%s%s (%s)",
                      i                       ? ", "
                      : flame->site_count > 1 ? "Largest sites: "
                                              : "Only site: ",
                      shortest_label_of(profile_label_text(profile, label)).text,
                      size_format(profile->labels.items[label].site_bytes).text);
    }
}

static struct error *write_summary(struct tree_writer *writer, struct buffer *paragraph)
{
    const struct graph *graph = writer->graph;
    graph_describe_source(graph, paragraph);
    TRY(write_paragraph(writer, paragraph));
    describe_figures(graph, paragraph);
    TRY(write_paragraph(writer, paragraph));
    describe_sites(graph->flame, paragraph);
    TRY(write_paragraph(writer, paragraph));

    if (graph->flame->largest_free_block) {
        buffer_format(paragraph, "Largest free block: %s ",
                      size_format(graph->flame->largest_free_block).text);
        graph_describe_free_block(graph, paragraph);
        TRY(write_paragraph(writer, paragraph));
    }
    return write_wrapped(writer, slice_of(graph->is_end_of_log ? END_OF_LOG_HINT : ""));
}

static struct error *write_header(struct tree_writer *writer)
{
    const struct graph_style *style = writer->graph->style;
    TRY(write_wrapped(writer, slice_of(style->title ? style->title : "")));
    TRY(write_wrapped(writer, slice_of(style->subtitle ? style->subtitle : "")));

    struct buffer paragraph = {0};
    struct error *err = write_summary(writer, &paragraph);
    buffer_deinit(&paragraph);
    return err ? err : end_line(writer);
}

static void add_column(struct buffer *line, size_t cells, struct number_text number)
{
    char padded[2 * sizeof(number.text)];
    snprintf(padded, sizeof(padded), "%*s ", (int)cells, number.text);
    buffer_add_text(line, cells ? padded : "");
}

/** Deep in the tree, the outer levels give way, so that half of the room is left for names. */
static void add_branches(struct tree_writer *writer, size_t room)
{
    size_t count = writer->levels.count;
    size_t shown = MIN(count, room / 2 / INDENT_CELLS);
    for (size_t i = count - shown; i < count; i++) {
        bool goes_on = writer->levels.items[i].rows_left > 0;
        if (i + 1 == count)
            buffer_add_text(&writer->line, goes_on ? "├ " : "└ ");
        else if (i == count - shown && shown < count)
            buffer_add_text(&writer->line, ELLIPSIS " ");
        else
            buffer_add_text(&writer->line, goes_on ? "│ " : "  ");
    }
}

static struct error *cells_left(struct tree_writer *writer, size_t *ret)
{
    struct slice line;
    TRY(buffer_finish(&writer->line, &line));
    *ret = writer->columns - MIN(writer->columns, utf8_width(line));
    return NULL;
}

/** Starts a row with its figures and branches, and tells how much room is left. */
static struct error *begin_row(struct tree_writer *writer, const struct flame_node *node,
                               size_t *ret)
{
    const struct graph *graph = writer->graph;
    double share = graph_share(graph, node->total);

    add_column(&writer->line, writer->weight_cells, graph_format_weight(graph, node->total));
    add_column(&writer->line, writer->change_cells, graph_format_change(graph, node));
    add_column(&writer->line, writer->share_cells, percent_format(share, 1));
    if (writer->bar_cells) {
        add_bar(&writer->line, share);
        buffer_add_byte(&writer->line, ' ');
    }

    TRY(cells_left(writer, ret));
    add_branches(writer, *ret);
    return cells_left(writer, ret);
}

static bool is_small(const struct tree_writer *writer, const struct flame_node *node)
{
    const struct flame_tree *tree = writer->graph->tree;
    return amount_is_zero(node->total) ||
           (graph_share(writer->graph, node->total) < writer->min_share &&
            !flame_tree_is_group_by(tree, (size_t)(node - tree->nodes.items)));
}

static struct level plan_children(const struct tree_writer *writer, size_t parent)
{
    const struct flame_node *nodes = writer->graph->tree->nodes.items;
    struct level level = {.next = parent + 1, .end = nodes[parent].end};

    for (size_t child = level.next; child < level.end; child = nodes[child].end) {
        if (is_small(writer, &nodes[child])) {
            level.small_count++;
            level.last_small = child;
            amount_add(&level.small.total, nodes[child].total);
            amount_add(&level.small.before, nodes[child].before);
            amount_add(&level.small.after, nodes[child].after);
        } else {
            level.rows_left++;
        }
    }
    /* A row for crumbs says nothing, and neither does one that only counts all the children. */
    bool has_small_row = (level.rows_left || level.small_count == 1) &&
                         !amount_is_zero(level.small.total) &&
                         graph_share(writer->graph, level.small.total) >= writer->min_share / 10;
    level.rows_left += has_small_row;
    return level;
}

static struct chain chain_at(const struct tree_writer *writer, size_t first)
{
    const struct graph *graph = writer->graph;
    double weight = amount_to_double(graph->tree->nodes.items[first].total);
    double small = writer->min_share * amount_to_double(graph_span(graph));
    return chain_from(graph->tree, first, MIN(weight * CHAIN_SLACK, small));
}

static struct error *write_chain(struct tree_writer *writer, size_t first, bool with_children)
{
    struct chain chain = chain_at(writer, first);
    size_t room;
    TRY(begin_row(writer, &chain.tree->nodes.items[first], &room));
    TRY(chain_format(&chain, room, writer->use_color, &writer->line));
    TRY(end_line(writer));
    return with_children ? VEC_PUSH(&writer->levels, plan_children(writer, chain.last)) : NULL;
}

static struct error *write_small_children(struct tree_writer *writer, const struct level *level)
{
    if (level->small_count == 1)
        return write_chain(writer, level->last_small, false);

    size_t room;
    char text[64];
    TRY(begin_row(writer, &level->small, &room));
    snprintf(text, sizeof(text), "(%zu smaller)", level->small_count);
    buffer_add(&writer->line, utf8_fit(slice_of(text), room));
    return end_line(writer);
}

/** Writes the next row below the innermost level, or leaves that level if it has none. */
static struct error *write_next_row(struct tree_writer *writer)
{
    const struct flame_node *nodes = writer->graph->tree->nodes.items;
    struct level *level = &VEC_LAST(&writer->levels);
    if (level->rows_left == 0) {
        writer->levels.count--;
        return NULL;
    }

    level->rows_left--;
    while (level->next < level->end && is_small(writer, &nodes[level->next]))
        level->next = nodes[level->next].end;
    if (level->next == level->end)
        return write_small_children(writer, level);

    size_t child = level->next;
    level->next = nodes[child].end;
    return write_chain(writer, child, true);
}

static struct error *write_rows(struct tree_writer *writer)
{
    const char *empty_message = graph_empty_message(writer->graph);
    TRY(write_header(writer));
    if (empty_message)
        return write_wrapped(writer, slice_of(empty_message));

    TRY(write_chain(writer, 0, true));
    while (writer->levels.count)
        TRY(write_next_row(writer));
    return NULL;
}

/** The most cells that a weight, a change or a sum of them can take. */
static size_t widest_weight(const struct graph *graph)
{
    if (graph_rounds(graph, graph_span(graph)))
        return MAX(strlen("1023.9 MiB"),
                   strlen(graph_format_weight(graph, amount_of(999900)).text));

    size_t fraction_cells = 0;
    for (size_t i = 0; i < graph->tree->nodes.count; i++) {
        const struct flame_node *node = &graph->tree->nodes.items[i];
        uint32_t fractions[] = {node->total.billionths, node->before.billionths};
        for (size_t j = 0; j < COUNT_OF(fractions); j++) {
            if (fractions[j])
                fraction_cells =
                    MAX(fraction_cells,
                        strlen(amount_format_plain((struct amount){0, fractions[j]}).text) - 1);
        }
    }

    const struct flame_node *root = &graph->tree->nodes.items[0];
    struct amount largest = amount_of(MAX(root->total.whole, root->before.whole));
    return strlen(graph_format_weight(graph, largest).text) + fraction_cells;
}

/** Gives a column its cells if `*room` has them and a space. */
static size_t claim(size_t *room, size_t cells)
{
    if (*room <= cells)
        return 0;
    *room -= cells + 1;
    return cells;
}

/** In a narrow terminal the less important columns go, so that there is room for names. */
static void plan_columns(struct tree_writer *writer)
{
    size_t cells = widest_weight(writer->graph);
    size_t room = writer->columns - writer->columns * 2 / 5;

    writer->weight_cells = claim(&room, cells);
    if (writer->graph->tree->profile->is_differential)
        writer->change_cells = claim(&room, cells + 1);
    writer->share_cells = claim(&room, SHARE_CELLS);
    writer->bar_cells = claim(&room, BAR_CELLS);
}

/** Pixels mean what they would in the default SVG. */
static double min_share_of(const struct min_width *min_width)
{
    if (!min_width->is_given)
        return DEFAULT_MIN_SHARE;
    return min_width->value / (min_width->is_percent ? 100 : DEFAULT_WIDTH);
}

struct error *write_tree(struct output *out, const struct graph *graph, bool use_color)
{
    struct tree_writer writer = {
        .out = out,
        .graph = graph,
        .use_color = use_color,
        .columns = (size_t)graph->style->width,
        .min_share = min_share_of(&graph->style->min_width),
    };

    plan_columns(&writer);
    struct error *err = write_rows(&writer);
    VEC_DEINIT(&writer.levels);
    buffer_deinit(&writer.line);
    return err;
}
