/*
 * The top of the SVG: title, file, figures, sites, warnings and legend. It wraps to any width.
 * script/svg.js reads its rows back, and sets them anew for the window.
 */
#include "base/utf8.h"
#include "write/flame/canvas.h"
#include "write/short_label.h"

#define TITLE_SCALE 1.5
#define FIGURE_SCALE 1.17
#define LINE_SPACING 1.6

enum {
    ITEM_GAP_CELLS = 3,
    SWATCH_CELLS = 3,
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
    flow->x = GRAPH_MARGIN;
    flow->scale = scale;
    flow->baseline += flow->canvas->metrics.font_size * scale * LINE_SPACING;
}

/** Makes room for an item, and returns where it starts. */
static double place(struct flow *flow, size_t cells)
{
    double cell_width = flow->canvas->metrics.cell_width * flow->scale;
    if (flow->x > GRAPH_MARGIN &&
        flow->x + (double)cells * cell_width > flow->canvas->metrics.width - GRAPH_MARGIN)
        new_line(flow, flow->scale);

    double start = flow->x;
    flow->x += (double)(cells + ITEM_GAP_CELLS) * cell_width;
    return start;
}

static void open_text(const struct flow *flow, const char *css_class, double x)
{
    output_format(flow->out, "<text class=\"%s\" x=\"%s\" y=\"%s\" font-size=\"%s\">", css_class,
                  pixels(x).text, pixels(flow->baseline).text,
                  pixels(flow->canvas->metrics.font_size * flow->scale).text);
}

static size_t cells_in_line(const struct flow *flow, double scale)
{
    const struct graph_metrics *metrics = &flow->canvas->metrics;
    return (size_t)((metrics->width - 2 * GRAPH_MARGIN) / (metrics->cell_width * scale));
}

static void draw_paragraph(struct flow *flow, const char *css_class, double scale,
                           struct slice text)
{
    if (!text.length)
        return;

    output_text(flow->out, "<g aria-label=\"");
    xml_add(flow->out, text);
    output_text(flow->out, "\">");
    while (text.length) {
        new_line(flow, scale);
        open_text(flow, css_class, GRAPH_MARGIN);
        xml_add(flow->out, utf8_take_line(&text, cells_in_line(flow, scale)));
        output_text(flow->out, "</text>");
    }
    output_text(flow->out, "</g>\n");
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

/** A weight and what it is, in a row of such. */
struct item {
    struct amount weight;
    struct slice words;
    const char *css_class;
    struct slice frame; /* The name that a click on it searches for; may be empty. */
};

static void draw_item(struct flow *flow, struct item item)
{
    const struct graph *graph = flow->canvas->graph;
    struct number_text weight = graph_format_weight(graph, item.weight);
    size_t used = strlen(weight.text) + 1, room = cells_in_line(flow, flow->scale);
    struct slice words = utf8_fit(item.words, room - MIN(room, used));

    output_text(flow->out, "<g");
    if (item.frame.length) {
        output_text(flow->out, " data-frame=\"");
        xml_add(flow->out, item.frame);
        output_text(flow->out, "\"");
    }
    output_text(flow->out, "><title>");
    xml_add(flow->out, item.frame.length ? item.frame : item.words);
    output_text(flow->out, ": ");
    write_exact_weight(flow->out, graph, item.weight);
    output_text(flow->out, "</title>");

    open_text(flow, item.css_class, place(flow, used + utf8_width(words)));
    output_format(flow->out, "<tspan class=\"strong\">%s</tspan> ", weight.text);
    xml_add(flow->out, words);
    output_text(flow->out, "</text></g>\n");
}

/** `lead` may be empty. */
static void open_row(struct flow *flow, double scale, const char *lead)
{
    new_line(flow, scale);
    output_text(flow->out, "<g>\n");
    if (lead[0]) {
        output_text(flow->out, "<g>");
        open_text(flow, "muted", place(flow, strlen(lead) - 1));
        output_format(flow->out, "%s</text></g>\n", lead);
    }
}

static struct error *draw_figures(struct flow *flow)
{
    const struct graph *graph = flow->canvas->graph;
    struct figure figures[MAX_FIGURES];
    size_t count = graph_figures(graph, figures);

    flow->baseline += flow->canvas->metrics.font_size / 3;
    open_row(flow, FIGURE_SCALE, "");
    for (size_t i = 0; i < count; i++) {
        struct buffer *scratch = &flow->canvas->scratch;
        struct item item = {figures[i].weight, .css_class = "muted"};
        buffer_truncate(scratch, 0);
        if (!graph_has_units(graph))
            buffer_format(scratch, "%s ", graph_count_name(graph));
        buffer_add_text(scratch, figures[i].name);
        TRY(buffer_finish(scratch, &item.words));
        draw_item(flow, item);
    }
    output_text(flow->out, "</g>\n");
    return NULL;
}

static struct error *draw_sites(struct flow *flow)
{
    const struct flame_graph *flame = flow->canvas->graph->flame;
    const struct profile *profile = flame->tree.profile;
    if (!flame->site_count)
        return NULL;

    uint64_t bytes = 0;
    open_row(flow, 1, flame->site_count > 1 ? "Largest sites:" : "Only site:");
    for (size_t i = 0; i < flame->site_count; i++) {
        const struct label *label = &profile->labels.items[flame->largest_sites[i]];
        struct label_forms forms;
        TRY(label_forms_of(profile_label_text(profile, flame->largest_sites[i]), label->kind,
                           label->kind, &flow->canvas->scratch, &forms));
        bytes = label->site_bytes;
        draw_item(flow,
                  (struct item){amount_of(bytes),
                                label->kind == KIND_USER ? forms.shortened : forms.core, "plain",
                                label->kind == KIND_OPERATOR ? forms.shortened : forms.name});
    }
    if (flame->bytes_without_stack > bytes)
        draw_item(flow, (struct item){amount_of(flame->bytes_without_stack),
                                      slice_of("has no stack"), .css_class = "muted"});
    output_text(flow->out, "</g>\n");
    return NULL;
}

static struct error *draw_free_block(struct flow *flow)
{
    const struct graph *graph = flow->canvas->graph;
    struct id_list place = graph->flame->its_place;
    if (!graph->flame->largest_free_block)
        return NULL;

    struct item item = {amount_of(graph->flame->largest_free_block), .css_class = "plain",
                        .frame =
                            profile_label_text(graph->tree->profile, place.ids[place.count - 1])};
    buffer_truncate(&flow->canvas->scratch, 0);
    graph_describe_free_block(graph, &flow->canvas->scratch);
    TRY(buffer_finish(&flow->canvas->scratch, &item.words));
    open_row(flow, 1, "Largest free block:");
    draw_item(flow, item);
    output_text(flow->out, "</g>\n");
    return NULL;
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
        paint->css_class, pixels(x).text,
        pixels(flow->baseline - canvas->metrics.font_size * 0.85).text,
        pixels(canvas->metrics.cell_width * (SWATCH_CELLS - 0.8)).text,
        pixels(canvas->metrics.font_size).text);
    open_text(flow, "plain", x + canvas->metrics.cell_width * SWATCH_CELLS);
    output_format(flow->out, "%s</text>\n", paint->legend);
}

static void draw_legend(struct flow *flow)
{
    const char *previous = NULL;
    output_text(flow->out, "<g id=\"legend\">\n");
    for (unsigned number = 0; number < PAINT_COUNT; number++) {
        struct paint paint = painter_describe(&flow->canvas->painter, number);
        if (!flow->canvas->is_drawn[number] || !paint.legend ||
            (previous && strcmp(previous, paint.legend) == 0))
            continue;

        if (!previous) {
            flow->baseline += flow->canvas->metrics.font_size / 3;
            new_line(flow, 1);
        }
        draw_swatch(flow, &paint);
        previous = paint.legend;
    }
    output_text(flow->out, "</g>\n");
}

struct error *draw_header(struct canvas *canvas, struct output *out, double *ret)
{
    const struct graph *graph = canvas->graph;
    const struct graph_style *style = graph->style;
    struct output nowhere = output_nowhere();
    struct flow flow = {.canvas = canvas, .out = out ? out : &nowhere};

    output_text(flow.out, "<g id=\"header\">\n");
    draw_paragraph(&flow, "strong", TITLE_SCALE,
                   slice_of(style->title ? style->title : graph->default_title));
    draw_paragraph(&flow, "plain", 1, slice_of(style->subtitle ? style->subtitle : ""));
    TRY(draw_source(&flow));
    TRY(draw_figures(&flow));
    TRY(draw_sites(&flow));
    TRY(draw_free_block(&flow));
    draw_paragraph(&flow, "warning", 1, slice_of(graph->is_end_of_log ? END_OF_LOG_HINT : ""));
    draw_warnings(&flow, graph->warnings);
    draw_paragraph(&flow, "muted", 1, slice_of(graph->how_to_read ? graph->how_to_read : ""));
    output_text(flow.out, "</g>\n");
    draw_legend(&flow);

    /* A whole number keeps the frames' edges sharp. */
    *ret = (double)(uint64_t)(flow.baseline + canvas->metrics.font_size * 1.25);
    return NULL;
}
