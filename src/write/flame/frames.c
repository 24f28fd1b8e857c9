/* The frames of the SVG, one to a line. */
#include "base/utf8.h"
#include "write/flame/canvas.h"

struct box {
    double x, y, width;
};

static struct box box_of(const struct canvas *canvas, const struct flame_node *node)
{
    const struct graph *graph = canvas->graph;
    double full_width = canvas->metrics.width - 2 * GRAPH_MARGIN;
    size_t row = graph->style->inverted ? node->depth : canvas->row_count - 1 - node->depth;
    return (struct box){
        .x = GRAPH_MARGIN + graph_share(graph, node->start) * full_width,
        .y = canvas->frames_top + (double)row * canvas->metrics.frame_height,
        .width = graph_share(graph, node->total) * full_width,
    };
}

static void write_tooltip(const struct canvas *canvas, const struct flame_node *node,
                          const struct label_forms *forms)
{
    struct output *out = canvas->out;
    const struct graph *graph = canvas->graph;

    output_text(out, "<title>");
    xml_add(out, forms->name);
    output_text(out, "&#10;");
    write_exact_weight(out, graph, node->after);
    if (!graph->tree->shows_losses)
        output_format(out, ", %s", percent_format(graph_share(graph, node->total), 2).text);

    if (graph->tree->profile->is_differential) {
        output_format(out, "&#10;%s from ", graph_format_change(graph, node).text);
        write_exact_weight(out, graph, node->before);
    }
    output_format(out, "%s%s</title>", forms->hint[0] ? "&#10;" : "", forms->hint);
}

/** Where a width is neither of the two counts, the change says more. */
static struct number_text figure_of(const struct graph *graph, const struct flame_node *node)
{
    if (!graph->tree->shows_losses)
        return graph_format_weight(graph, node->total);
    return amount_compare(node->after, node->before) ? graph_format_change(graph, node)
                                                     : (struct number_text){""};
}

/** A frame's figure is left out where the frame that it stands on has the same. */
static struct number_text new_figure_of(const struct graph *graph, size_t index)
{
    const struct flame_node *node = &graph->tree->nodes.items[index];
    struct number_text figure = figure_of(graph, node);
    struct number_text below = figure_of(graph, &graph->tree->nodes.items[node->parent]);
    return index == 0 || strcmp(figure.text, below.text) != 0 ? figure : (struct number_text){""};
}

/** After the name come the figure and the hint, as far as there is room. */
static struct error *write_label(struct canvas *canvas, size_t index,
                                 const struct label_forms *forms, struct box box)
{
    const struct graph_metrics *metrics = &canvas->metrics;
    size_t cells = (size_t)(MAX(box.width - 2 * TEXT_INSET, 0.0) / metrics->cell_width);
    if (cells == 0)
        return NULL;

    struct number_text figure = new_figure_of(canvas->graph, index);
    struct slice text;
    TRY(label_fit(forms, cells, figure.text[0] ? strlen(figure.text) + 2 : 0, &canvas->text,
                  &text));
    if (!text.length)
        return NULL;

    output_format(canvas->out, "<text x=\"%s\" y=\"%s\">", pixels(box.x + TEXT_INSET).text,
                  pixels(box.y + (metrics->frame_height - 1) / 2 + metrics->font_size * 0.35).text);
    xml_add(canvas->out, text);
    cells -= utf8_width(text);

    const char *extras[] = {figure.text, forms->hint};
    for (size_t i = 0; i < COUNT_OF(extras); i++) {
        size_t needed = strlen(extras[i]) + 2;
        if (extras[i][0] && needed <= cells) {
            output_format(canvas->out, "<tspan>\xC2\xA0 %s</tspan>", extras[i]);
            cells -= needed;
        }
    }
    output_text(canvas->out, "</text>");
    return NULL;
}

static struct error *draw_frame(struct canvas *canvas, size_t index)
{
    const struct flame_node *node = &canvas->graph->tree->nodes.items[index];
    struct paint paint =
        painter_describe(&canvas->painter, painter_choose(&canvas->painter, index));
    struct box box = box_of(canvas, node);
    struct label_forms forms;
    TRY(label_forms(canvas->graph->tree, index, &canvas->scratch, &forms));

    output_format(canvas->out, "<g class=\"%s\">", paint.css_class);
    write_tooltip(canvas, node, &forms);

    /* A gap separates neighbours. It is narrower in a thin frame, which it would otherwise erase.
     */
    output_format(canvas->out, "<rect x=\"%s\" y=\"%s\" width=\"%s\" height=\"%s\"/>",
                  pixels(box.x).text, pixels(box.y).text,
                  pixels(box.width - MIN(box.width / 5, 1.0)).text,
                  pixels(canvas->metrics.frame_height - 1).text);
    TRY(write_label(canvas, index, &forms, box));
    output_text(canvas->out, "</g>\n");
    return NULL;
}

struct error *draw_frames(struct canvas *canvas)
{
    /* Without xml:space, rsvg-convert drops the spaces between a name and its weight. */
    output_text(canvas->out, "<g id=\"frames\" class=\"frames\" xml:space=\"preserve\">\n");
    for (size_t i = 0; i < canvas->graph->tree->nodes.count; i = canvas_next(canvas, i))
        TRY(draw_frame(canvas, i));
    output_text(canvas->out, "</g>\n");
    return NULL;
}
