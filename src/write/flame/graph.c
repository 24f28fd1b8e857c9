#include "write/flame/graph.h"

#include "base/utf8.h"

/* The advance of common monospaced fonts, and a generous average for any other. */
#define MONOSPACE_EM 0.603
#define OTHER_FONT_EM 0.62

struct graph_metrics graph_metrics_of(const struct graph_style *style)
{
    struct graph_metrics out = {
        .width = style->width > 0 ? style->width : DEFAULT_WIDTH,
        .font_size = style->font_size > 0 ? style->font_size : DEFAULT_FONT_SIZE,
    };
    out.cell_width = out.font_size * (style->font_width > 0 ? style->font_width
                                      : style->font         ? OTHER_FONT_EM
                                                            : MONOSPACE_EM);
    out.frame_height =
        style->frame_height > 0 ? style->frame_height : (double)(int)(out.font_size * 1.5);

    struct min_width min = style->min_width;
    out.min_share = (min.is_given ? min.value : DEFAULT_MIN_WIDTH) /
                    (min.is_percent ? 100 : out.width - 2 * GRAPH_MARGIN);
    return out;
}

static const struct flame_node *root_of(const struct graph *graph)
{
    return &graph->tree->nodes.items[0];
}

const char *graph_count_name(const struct graph *graph)
{
    if (graph->style->count_name)
        return graph->style->count_name;
    if (graph->count_name)
        return graph->count_name;
    return graph->has_kinds ? "bytes" : "samples";
}

/* script/numbers.js has the same. */
static const struct scale *scale_of(const struct graph *graph)
{
    static const struct scale TIME = {1000, {"ns", "us", "ms", "s"}};
    static const struct scale FLOPS = {
        1000, {"FLOP", "kFLOP", "MFLOP", "GFLOP", "TFLOP", "PFLOP", "EFLOP"}};

    const char *name = graph_count_name(graph);
    if (strcmp(name, "bytes") == 0)
        return &BYTE_SCALE;
    if (strcmp(name, "nanoseconds") == 0)
        return &TIME;
    return strcmp(name, "FLOPs") == 0 ? &FLOPS : NULL;
}

bool graph_has_units(const struct graph *graph)
{
    return scale_of(graph);
}

bool graph_rounds(const struct graph *graph, struct amount weight)
{
    return scale_of(graph) && weight.whole >= scale_of(graph)->step;
}

struct amount graph_span(const struct graph *graph)
{
    struct amount total = root_of(graph)->total;
    return amount_compare(graph->style->total, total) > 0 ? graph->style->total : total;
}

double graph_share(const struct graph *graph, struct amount weight)
{
    struct amount span = graph_span(graph);
    return amount_is_zero(span) ? 0 : amount_to_double(weight) / amount_to_double(span);
}

struct number_text graph_format_weight(const struct graph *graph, struct amount weight)
{
    const struct scale *scale = scale_of(graph);
    if (!scale)
        return amount_format(weight);

    if (graph_rounds(graph, weight))
        return scaled_format(weight.whole, scale);

    struct number_text out;
    snprintf(out.text, sizeof(out.text), "%.30s %s", amount_format_plain(weight).text,
             scale->units[0]);
    return out;
}

struct number_text graph_format_change(const struct graph *graph, const struct flame_node *node)
{
    struct number_text size =
        graph_format_weight(graph, amount_distance(node->after, node->before));
    struct number_text out = {{amount_compare(node->after, node->before) < 0 ? '-' : '+'}};
    memcpy(out.text + 1, size.text, strlen(size.text));
    return out;
}

const char *graph_empty_message(const struct graph *graph)
{
    if (!amount_is_zero(root_of(graph)->total))
        return NULL;
    if (graph->empty_message)
        return graph->empty_message;
    if (!graph->totals)
        return "Nothing to draw: every count is 0.";
    if (!graph->totals->reserved && graph->moment && graph->moment[0])
        return "No memory was reserved at this moment.";
    return graph->totals->reserved ? "Nothing to draw: no block passes the filters."
                                   : "This snapshot has no segments: it holds no memory.";
}

size_t graph_figures(const struct graph *graph, struct figure ret[MAX_FIGURES])
{
    const struct totals *totals = graph->totals;
    const struct flame_node *root = root_of(graph);
    size_t count = 0;

    if (!totals && graph->tree->profile->is_differential) {
        ret[count++] = (struct figure){root->before, "before"};
        ret[count++] = (struct figure){root->after, "after"};
        if (graph->tree->shows_losses)
            ret[count++] =
                (struct figure){amount_distance(root->after, root->before),
                                amount_compare(root->after, root->before) < 0 ? "less" : "more"};
    } else if (!totals) {
        ret[count++] = (struct figure){root->total, "in all"};
    } else {
        ret[count++] = (struct figure){amount_of(totals->reserved), "reserved"};
        ret[count++] = (struct figure){amount_of(totals->allocated), "allocated"};
        if (totals->active > totals->allocated)
            ret[count++] =
                (struct figure){amount_of(totals->active - totals->allocated), "pending free"};
        ret[count++] = (struct figure){amount_of(totals->reserved - totals->active), "free"};
        if (root->total.whole != totals->reserved)
            ret[count++] = (struct figure){root->total, "shown"};
    }
    return count;
}

void graph_describe_source(const struct graph *graph, struct buffer *out)
{
    if (graph->source)
        utf8_add_printable(out, slice_of(graph->source));
    if (graph->device) {
        buffer_add_text(out, graph->source ? ", " : "");
        buffer_add_text(out, device_name(*graph->device).text);
    }
    if (graph->moment && graph->moment[0]) {
        buffer_add_text(out, ", at ");
        buffer_add_text(out, graph->moment);
    }
}

void graph_describe_free_block(const struct graph *graph, struct buffer *out)
{
    struct id_list place = graph->flame->its_place;
    buffer_add_text(out, "in ");
    for (size_t i = place.count; i-- > 0;) {
        if (graph->tree->profile->labels.items[place.ids[i]].kind != KIND_GROUP)
            continue;
        buffer_add_text(out, i + 1 < place.count ? ", " : "");
        utf8_add_printable(out, profile_label_text(graph->tree->profile, place.ids[i]));
    }

    const char *remarks =
        strchr(profile_label_text(graph->tree->profile, graph->flame->its_label).data, ',');
    buffer_add_text(out, remarks ? remarks : "");
}
