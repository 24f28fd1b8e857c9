/* The SVG document as a whole: its size, style and script. */
#include "write/svg/svg.h"
#include "write/svg/canvas.h"

/* The advance of common monospaced fonts, and a generous average for any other. */
#define MONOSPACE_EM 0.603
#define OTHER_FONT_EM 0.62

enum {
    EMPTY_ROWS = 3
};

bool canvas_shows(const struct canvas *canvas, size_t node, double min_share)
{
    struct amount total = canvas->graph->tree->nodes.items[node].total;
    return !amount_is_zero(total) && (node == 0 || graph_share(canvas->graph, total) >= min_share);
}

size_t canvas_next(const struct canvas *canvas, size_t node, double min_share)
{
    const struct flame_tree *tree = canvas->graph->tree;
    for (node++; node < tree->nodes.count && !canvas_shows(canvas, node, min_share);)
        node = tree->nodes.items[node].end;
    return node;
}

static void set_metrics(struct canvas *canvas)
{
    const struct graph_style *style = canvas->graph->style;
    canvas->width = style->width > 0 ? style->width : DEFAULT_WIDTH;
    canvas->font_size = style->font_size > 0 ? style->font_size : DEFAULT_FONT_SIZE;
    canvas->cell_width = canvas->font_size * (style->font ? OTHER_FONT_EM : MONOSPACE_EM);
    canvas->frame_height =
        style->frame_height > 0 ? style->frame_height : (double)(int)(canvas->font_size * 1.5);

    struct min_width min = style->min_width;
    canvas->min_share = (min.is_given ? min.value : DEFAULT_MIN_WIDTH) /
                        (min.is_percent ? 100 : canvas->width - 2 * MARGIN);
}

static struct error *plan(struct canvas *canvas)
{
    const struct flame_tree *tree = canvas->graph->tree;
    set_metrics(canvas);
    TRY(plan_script_data(canvas));

    canvas->row_count = graph_empty_message(canvas->graph) ? EMPTY_ROWS : 1;
    for (size_t i = 0; i < tree->nodes.count;
         i = canvas_next(canvas, i, canvas->min_listed_share)) {
        if (canvas_shows(canvas, i, canvas->min_listed_share))
            canvas->is_painted[painter_choose(&canvas->painter, i)] = true;
        if (canvas_shows(canvas, i, canvas->min_share))
            canvas->row_count = MAX(canvas->row_count, tree->nodes.items[i].depth + (size_t)1);
    }
    return draw_header(canvas, NULL, &canvas->frames_top);
}

static bool is_dark(uint32_t color)
{
    return 3 * (color >> 16) + 6 * (color >> 8 & 0xFF) + (color & 0xFF) < 10 * 128;
}

static void write_style(const struct canvas *canvas)
{
    struct output *out = canvas->out;
    const struct background *background = &canvas->graph->style->background;

    output_format(out, "<style>\n%s", FLAME_CSS);
    if (!background->is_fixed)
        output_format(out, "@media (prefers-color-scheme: dark) {\n%s}\n", FLAME_DARK_CSS);
    else if (is_dark(background->top))
        output_text(out, FLAME_DARK_CSS);
    if (background->is_fixed)
        output_text(out, ".page { fill: url(#backdrop); }\n");

    for (unsigned number = 0; number < PAINT_COUNT; number++) {
        struct paint paint = painter_describe(&canvas->painter, number);
        if (canvas->is_painted[number] && paint.has_color)
            output_format(out, ".%s rect { fill: #%06x; }\n", paint.css_class, paint.color);
    }
    output_text(out, "</style>\n");
}

static void write_definitions(const struct canvas *canvas)
{
    const struct background *background = &canvas->graph->style->background;

    /* Free memory is hatched, so that it stands out without any colour vision. */
    output_text(canvas->out,
                "<defs>\n<pattern id=\"hatch\" width=\"8\" height=\"8\" "
                "patternUnits=\"userSpaceOnUse\"><path class=\"hatch-ground\" d=\"M0 0h8v8h-8z\"/>"
                "<path class=\"hatch-line\" d=\"M-1 1l2-2M0 8l8-8M7 9l2-2\"/></pattern>\n");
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
    double bar_height = canvas->font_size * 3;
    double height =
        canvas->frames_top + (double)canvas->row_count * canvas->frame_height + bar_height;
    svg_open(out, canvas->width, height, canvas->font_size, style->font);

    if (style->notes) {
        output_text(out, "<desc>");
        xml_text(out, style->notes);
        output_text(out, "</desc>\n");
    }
    write_style(canvas);
    write_definitions(canvas);
    output_text(out, "<rect class=\"page\" width=\"100%\" height=\"100%\"/>\n");
}

static struct error *draw_body(struct canvas *canvas)
{
    const char *empty_message = graph_empty_message(canvas->graph);
    if (empty_message) {
        output_format(canvas->out, "<text class=\"muted\" x=\"%d\" y=\"%s\">%s</text>\n", MARGIN,
                      pixels(canvas->frames_top + 2 * canvas->frame_height).text, empty_message);
        return NULL;
    }

    TRY(draw_frames(canvas));
    TRY(write_script_data(canvas));
    output_format(canvas->out, "<script><![CDATA[\n%s]]></script>\n", FLAME_JS);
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
    struct canvas canvas = {.out = out, .graph = graph, .painter = painter_for(graph)};
    struct error *err = draw(&canvas);
    buffer_deinit(&canvas.scratch);
    return err;
}
