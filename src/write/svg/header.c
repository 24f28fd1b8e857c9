/* The top of the SVG: title, file, figures, warnings and legend. It wraps to any width. */
#include "base/utf8.h"
#include "write/svg/canvas.h"

#define TITLE_SCALE 1.5
#define FIGURE_SCALE 1.17
#define LINE_SPACING 1.6

enum {
    ITEM_GAP_CELLS = 3,
    SWATCH_CELLS = 3,
    TOWER_ROWS = 40,
};

/** Sets items from left to right, and begins a new line when one does not fit. */
struct flow {
    struct canvas *canvas;
    struct output *out;
    double x;
    double baseline;
    double scale; /* Of the present line's font. */
};

static void new_line(struct flow *flow, double scale)
{
    flow->x = MARGIN;
    flow->scale = scale;
    flow->baseline += flow->canvas->font_size * scale * LINE_SPACING;
}

/** Makes room for an item, and returns where it starts. */
static double place(struct flow *flow, size_t cells)
{
    double cell_width = flow->canvas->cell_width * flow->scale;
    if (flow->x > MARGIN && flow->x + (double)cells * cell_width > flow->canvas->width - MARGIN)
        new_line(flow, flow->scale);

    double start = flow->x;
    flow->x += (double)(cells + ITEM_GAP_CELLS) * cell_width;
    return start;
}

static void open_text(const struct flow *flow, const char *css_class, double x)
{
    output_format(flow->out, "<text class=\"%s\" x=\"%s\" y=\"%s\" font-size=\"%s\">", css_class,
                  pixels(x).text, pixels(flow->baseline).text,
                  pixels(flow->canvas->font_size * flow->scale).text);
}

static void draw_paragraph(struct flow *flow, const char *css_class, double scale,
                           struct slice text)
{
    const struct canvas *canvas = flow->canvas;
    size_t cells = (size_t)((canvas->width - 2 * MARGIN) / (canvas->cell_width * scale));
    while (text.length) {
        new_line(flow, scale);
        open_text(flow, css_class, MARGIN);
        xml_add(flow->out, utf8_take_line(&text, cells));
        output_text(flow->out, "</text>\n");
    }
}

static struct error *draw_source(struct flow *flow)
{
    struct buffer *scratch = &flow->canvas->scratch;
    struct slice text;
    buffer_truncate(scratch, 0);
    graph_describe_source(flow->canvas->graph, scratch);
    TRY(buffer_finish(scratch, &text));
    draw_paragraph(flow, "muted", 1, text);
    return NULL;
}

void write_exact_weight(struct output *out, const struct graph *graph, struct amount weight)
{
    bool is_rounded = graph_rounds(graph, weight);
    if (is_rounded)
        output_format(out, "%s (", graph_format_weight(graph, weight).text);
    output_format(out, "%s ", amount_format(weight).text);
    xml_text(out, graph_count_name(graph));
    output_text(out, is_rounded ? ")" : "");
}

static void draw_figure(struct flow *flow, const struct figure *figure)
{
    const struct graph *graph = flow->canvas->graph;
    struct number_text weight = graph_format_weight(graph, figure->weight);
    const char *unit = graph_has_units(graph) ? "" : graph_count_name(graph);
    const char *space = unit[0] ? " " : "";

    size_t cells =
        strlen(weight.text) + 1 + utf8_width(slice_of(unit)) + strlen(space) + strlen(figure->name);
    output_format(flow->out, "<g><title>%s: ", figure->name);
    write_exact_weight(flow->out, graph, figure->weight);
    output_text(flow->out, "</title>");

    open_text(flow, "muted", place(flow, cells));
    output_format(flow->out, "<tspan class=\"strong\">%s</tspan> ", weight.text);
    xml_text(flow->out, unit);
    output_format(flow->out, "%s%s</text></g>\n", space, figure->name);
}

static void draw_figures(struct flow *flow)
{
    struct figure figures[MAX_FIGURES];
    size_t count = graph_figures(flow->canvas->graph, figures);

    flow->baseline += flow->canvas->font_size / 3;
    new_line(flow, FIGURE_SCALE);
    for (size_t i = 0; i < count; i++)
        draw_figure(flow, &figures[i]);
}

static void draw_warnings(struct flow *flow, const struct warnings *warnings)
{
    for (size_t i = 0; warnings && i < warnings->list.count; i++) {
        char message[ERROR_MESSAGE_SIZE];
        error_describe(warnings->list.items[i], message);
        capitalise(message);
        draw_paragraph(flow, "warning", 1, slice_of(message));
    }
}

static void draw_swatch(struct flow *flow, const struct paint *paint)
{
    const struct canvas *canvas = flow->canvas;
    double x = place(flow, SWATCH_CELLS + strlen(paint->legend));

    output_format(
        flow->out,
        "<g class=\"%s\"><rect x=\"%s\" y=\"%s\" width=\"%s\" height=\"%s\" rx=\"2\"/></g>",
        paint->css_class, pixels(x).text, pixels(flow->baseline - canvas->font_size * 0.85).text,
        pixels(canvas->cell_width * (SWATCH_CELLS - 0.8)).text, pixels(canvas->font_size).text);
    open_text(flow, "legend", x + canvas->cell_width * SWATCH_CELLS);
    output_format(flow->out, "%s</text>\n", paint->legend);
}

static void draw_legend(struct flow *flow)
{
    const char *previous = NULL;
    for (unsigned number = 0; number < PAINT_COUNT; number++) {
        struct paint paint = painter_describe(&flow->canvas->painter, number);
        if (!flow->canvas->is_painted[number] || !paint.legend ||
            (previous && strcmp(previous, paint.legend) == 0))
            continue;

        if (!previous) {
            flow->baseline += flow->canvas->font_size / 3;
            new_line(flow, 1);
        }
        draw_swatch(flow, &paint);
        previous = paint.legend;
    }
}

/** Towers of C++ frames hide the user's code, and the option that removes them is easy to miss. */
static void draw_tower_tip(struct flow *flow)
{
    static const char TIP[] = "(--frames user draws only your code)";

    const struct canvas *canvas = flow->canvas;
    if (canvas->graph->totals && canvas->row_count > TOWER_ROWS && canvas->is_painted[KIND_USER] &&
        canvas->is_painted[KIND_NATIVE]) {
        open_text(flow, "muted", place(flow, strlen(TIP)));
        output_format(flow->out, "%s</text>\n", TIP);
    }
}

struct error *draw_header(struct canvas *canvas, struct output *out, double *ret)
{
    const struct graph *graph = canvas->graph;
    const struct graph_style *style = graph->style;
    struct output nowhere = output_nowhere();
    struct flow flow = {.canvas = canvas, .out = out ? out : &nowhere};

    draw_paragraph(&flow, "strong", TITLE_SCALE,
                   slice_of(style->title ? style->title : graph->default_title));
    draw_paragraph(&flow, "legend", 1, slice_of(style->subtitle ? style->subtitle : ""));
    TRY(draw_source(&flow));
    draw_figures(&flow);
    draw_warnings(&flow, graph->warnings);
    draw_legend(&flow);
    draw_tower_tip(&flow);
    draw_paragraph(&flow, "muted", 1, slice_of(graph->remark ? graph->remark : ""));

    /* A whole number keeps the frames' edges sharp. */
    *ret = (double)(uint64_t)(flow.baseline + canvas->font_size * 1.25);
    return NULL;
}
