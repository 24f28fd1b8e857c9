/* The SVG document as a whole: its size, style and script. */
#include "write/flame/svg.h"
#include "write/flame/canvas.h"
#include "write/flame/script_data.h"
#include "write/flame/style.h"

enum {
    EMPTY_ROWS = 3
};

/* The modules in script/, which the build joins and embeds. */
extern const char FLAME_JS[];

static bool is_drawn(const struct canvas *canvas, size_t node)
{
    struct amount total = canvas->graph->tree->nodes.items[node].total;
    return !amount_is_zero(total) && graph_share(canvas->graph, total) >= canvas->metrics.min_share;
}

size_t canvas_next(const struct canvas *canvas, size_t node)
{
    const struct flame_tree *tree = canvas->graph->tree;
    for (node++; node < tree->nodes.count && !is_drawn(canvas, node);)
        node = tree->nodes.items[node].end;
    return node;
}

static struct error *plan(struct canvas *canvas)
{
    const struct flame_tree *tree = canvas->graph->tree;
    bool is_empty = graph_empty_message(canvas->graph);
    canvas->row_count = is_empty ? EMPTY_ROWS : 1;
    for (size_t i = 0; i < tree->nodes.count && !is_empty; i = canvas_next(canvas, i)) {
        canvas->is_drawn[painter_choose(&canvas->painter, i)] = true;
        canvas->row_count = MAX(canvas->row_count, tree->nodes.items[i].depth + (size_t)1);
    }
    return draw_header(canvas, NULL, &canvas->frames_top);
}

static void write_definitions(const struct canvas *canvas)
{
    const struct background *background = &canvas->graph->style->background;

    output_text(canvas->out, "<defs>\n" HATCH_PATTERN);
    if (background->is_fixed)
        output_format(canvas->out,
                      "<linearGradient id=\"backdrop\" x2=\"0\" y2=\"1\"><stop "
                      "stop-color=\"#%06x\"/><stop offset=\"1\" stop-color=\"#%06x\"/>"
                      "</linearGradient>\n",
                      background->top, background->bottom);
    output_text(canvas->out, "</defs>\n");
}

static void open_document(const struct canvas *canvas)
{
    struct output *out = canvas->out;
    const struct graph_style *style = canvas->graph->style;
    const struct graph_metrics *metrics = &canvas->metrics;
    double height =
        canvas->frames_top + (double)canvas->row_count * metrics->frame_height + GRAPH_MARGIN;
    svg_open(out, "flame", metrics->width, height, metrics->font_size, style->font);

    if (style->notes) {
        output_text(out, "<desc>");
        xml_text(out, style->notes);
        output_text(out, "</desc>\n");
    }
    write_flame_style(out, canvas->graph);
    write_definitions(canvas);
    output_text(out, "<rect class=\"page\" width=\"100%\" height=\"100%\"/>\n");
}

static struct error *draw_body(struct canvas *canvas)
{
    const char *empty_message = graph_empty_message(canvas->graph);
    if (empty_message) {
        output_format(
            canvas->out, "<text class=\"muted\" x=\"%d\" y=\"%s\">%s</text>\n", GRAPH_MARGIN,
            pixels(canvas->frames_top + 2 * canvas->metrics.frame_height).text, empty_message);
        return NULL;
    }

    TRY(draw_frames(canvas));
    output_text(canvas->out, "<metadata id=\"graph\">");
    TRY(write_script_data(canvas->out, canvas->graph));
    output_format(canvas->out, "</metadata>\n<script><![CDATA[\n%s]]></script>\n", FLAME_JS);
    return NULL;
}

static struct error *draw(struct canvas *canvas)
{
    double header_end;
    TRY(plan(canvas));
    open_document(canvas);
    TRY(draw_header(canvas, canvas->out, &header_end));
    TRY(draw_body(canvas));
    output_text(canvas->out, "</svg>\n");
    return NULL;
}

struct error *write_svg(struct output *out, const struct graph *graph)
{
    struct canvas canvas = {.out = out,
                            .graph = graph,
                            .metrics = graph_metrics_of(graph->style),
                            .painter = painter_for(graph)};
    struct error *err = draw(&canvas);
    buffer_deinit(&canvas.scratch);
    buffer_deinit(&canvas.text);
    return err;
}
