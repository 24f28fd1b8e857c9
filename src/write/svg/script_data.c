/*
 * What flame.js needs to know, as attributes of one element, so that no name is ever part of a
 * script. It lists pruned frames too, as far as that is cheap: a search then counts them, and a
 * zoom reveals them.
 */
#include "base/utf8.h"
#include "write/svg/canvas.h"

enum {
    PRUNED_BUDGET_BYTES = 512 * 1024,
    BYTES_PER_FRAME = 32
};

/** A name's forms depend on its label, and on whether it is drawn as free memory. */
static size_t name_key(const struct flame_tree *tree, size_t node)
{
    const struct flame_node *drawn = &tree->nodes.items[node];
    return node ? 2 * (size_t)drawn->label + 1 + (drawn->kind == KIND_FREE) : 0;
}

static size_t name_key_count(const struct flame_tree *tree)
{
    return 2 * tree->profile->labels.count + 1;
}

static bool can_afford(const struct canvas *canvas, double min_share, bool *is_counted)
{
    const struct flame_tree *tree = canvas->graph->tree;
    memset(is_counted, 0, name_key_count(tree) * sizeof(*is_counted));

    size_t bytes = 0;
    for (size_t i = 0; i < tree->nodes.count && bytes <= PRUNED_BUDGET_BYTES;
         i = canvas_next(canvas, i, min_share)) {
        if (canvas_shows(canvas, i, canvas->min_share))
            continue;
        bytes +=
            BYTES_PER_FRAME + (is_counted[name_key(tree, i)] ? 0 : flame_tree_name(tree, i).length);
        is_counted[name_key(tree, i)] = true;
    }
    return bytes <= PRUNED_BUDGET_BYTES;
}

struct error *plan_script_data(struct canvas *canvas)
{
    static const double FRACTIONS[] = {0, 0.001, 0.01, 0.1, 0.3, 1};

    bool *is_counted = calloc(name_key_count(canvas->graph->tree), sizeof(*is_counted));
    if (!is_counted)
        return error_no_memory();

    for (size_t i = 0; i < COUNT_OF(FRACTIONS); i++) {
        canvas->min_listed_share = canvas->min_share * FRACTIONS[i];
        if (can_afford(canvas, canvas->min_listed_share, is_counted))
            break;
    }
    free(is_counted);
    return NULL;
}

static bool lists_every_frame(const struct canvas *canvas)
{
    for (size_t i = 0; i < canvas->graph->tree->nodes.count; i++) {
        if (canvas_shows(canvas, i, 0) && !canvas_shows(canvas, i, canvas->min_listed_share))
            return false;
    }
    return true;
}

static void write_settings(const struct canvas *canvas)
{
    struct output *out = canvas->out;
    const struct graph *graph = canvas->graph;

    xml_attribute(out, "data-span", amount_format_plain(graph_span(graph)).text);
    xml_attribute(out, "data-count-name", graph_count_name(graph));
    xml_attribute(out, "data-name-type", graph->style->name_type ? graph->style->name_type : "");
    xml_attribute(out, "data-top", pixels(canvas->frames_top).text);
    xml_attribute(out, "data-frame-height", pixels(canvas->frame_height).text);
    xml_attribute(out, "data-min-width",
                  pixels(canvas->min_share * (canvas->width - 2 * MARGIN)).text);
    xml_attribute(out, "data-cell-width-thousandths", pixels(canvas->cell_width * 1000).text);
    output_format(out, " data-margin=\"%d\" data-inset=\"%d\" data-inverted=\"%d\"", MARGIN,
                  TEXT_INSET, graph->style->inverted);
    output_text(out, graph->tree->shows_losses ? " data-losses=\"1\"" : "");
    output_format(out, " data-complete=\"%d\"\n data-widths=\"", lists_every_frame(canvas));

    for (size_t i = 0; i < UTF8_WIDTH_RANGE_COUNT; i++) {
        const struct width_range *range = &UTF8_WIDTH_RANGES[i];
        output_format(out, "%s%u,%u,%u", i ? ";" : "", range->first, range->last, range->cells);
    }
    output_text(out, "\"");
}

/** "name TAB brief TAB core TAB hint", where an empty form is the same as the one before. */
static struct error *write_name(struct canvas *canvas, size_t node)
{
    struct label_forms forms;
    TRY(label_forms(canvas->graph->tree, node, &canvas->scratch, &forms));

    xml_add(canvas->out, forms.name);
    output_text(canvas->out, "&#9;");
    if (slice_compare(forms.brief, forms.name))
        xml_add(canvas->out, forms.brief);
    output_text(canvas->out, "&#9;");
    if (slice_compare(forms.core, forms.brief))
        xml_add(canvas->out, forms.core);
    output_format(canvas->out, "&#9;%s&#10;", forms.hint);
    return NULL;
}

/** Writes each name once. `numbers` gets its place in that list, plus one. */
static struct error *write_names(struct canvas *canvas, uint32_t *numbers)
{
    const struct flame_tree *tree = canvas->graph->tree;
    uint32_t count = 0;

    output_text(canvas->out, "\n data-names=\"");
    for (size_t i = 0; i < tree->nodes.count;
         i = canvas_next(canvas, i, canvas->min_listed_share)) {
        if (!numbers[name_key(tree, i)]) {
            numbers[name_key(tree, i)] = ++count;
            TRY(write_name(canvas, i));
        }
    }
    output_text(canvas->out, "\"");
    return NULL;
}

/** "depth,name,start,total,before,class[,after];" in drawing order. Drawn frames have no class. */
static void write_frames(const struct canvas *canvas, const uint32_t *numbers)
{
    const struct flame_tree *tree = canvas->graph->tree;

    output_text(canvas->out, "\n data-frames=\"");
    for (size_t i = 0; i < tree->nodes.count;
         i = canvas_next(canvas, i, canvas->min_listed_share)) {
        const struct flame_node *node = &tree->nodes.items[i];
        struct paint paint =
            painter_describe(&canvas->painter, painter_choose(&canvas->painter, i));
        output_format(canvas->out, "%u,%u,%s,%s,%s,%s", node->depth, numbers[name_key(tree, i)] - 1,
                      amount_format_plain(node->start).text, amount_format_plain(node->total).text,
                      tree->profile->is_differential ? amount_format_plain(node->before).text : "",
                      canvas_shows(canvas, i, canvas->min_share) ? "" : paint.css_class);
        if (tree->shows_losses)
            output_format(canvas->out, ",%s", amount_format_plain(node->after).text);
        output_text(canvas->out, ";");
    }
    output_text(canvas->out, "\"");
}

struct error *write_script_data(struct canvas *canvas)
{
    uint32_t *numbers = calloc(name_key_count(canvas->graph->tree), sizeof(*numbers));
    if (!numbers)
        return error_no_memory();

    output_text(canvas->out, "<metadata id=\"graph\"");
    write_settings(canvas);
    struct error *err = write_names(canvas, numbers);
    if (!err)
        write_frames(canvas, numbers);
    output_text(canvas->out, "/>\n");
    free(numbers);
    return err;
}
