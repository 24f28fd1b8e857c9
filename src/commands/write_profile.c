#include "commands/write_profile.h"

#include "analysis/flame/flame_graph.h"
#include "cli/messages.h"
#include "cli/terminal.h"
#include "write/export/export.h"
#include "write/export/folded.h"
#include "write/flame/svg.h"
#include "write/flame/tree.h"

static struct error *check_total(const struct graph *graph, struct warnings *warnings)
{
    struct amount given = graph->style->total;
    struct amount actual = graph->tree->nodes.items[0].total;
    if (amount_is_zero(given) || amount_compare(given, actual) >= 0)
        return NULL;

    struct error *warning =
        error_create(ERROR_USAGE, "--total %s is less than the real total of %s",
                     amount_format(given).text, amount_format(actual).text);
    return warnings_add(warnings, error_advise(warning, "the real total is used"));
}

static struct error *draw(const struct options *options, struct graph graph, struct output *out)
{
    struct graph_style style = options->style;
    graph.style = &style;

    struct warnings warnings = {0};
    struct error *err = check_total(&graph, &warnings);
    print_warnings(options, NULL, &warnings);
    warnings_deinit(&warnings);
    TRY(err);

    if (options->format == FORMAT_SVG)
        return write_svg(out, &graph);

    /* Whoever did not ask for a tree meant pixels. */
    if (style.width <= 0 || options->is_format_guessed)
        style.width = (double)terminal_columns(out->file);
    return write_tree(out, &graph, terminal_takes_color(out->file));
}

struct error *write_profile(const struct options *options, const struct profile *profile,
                            const struct graph *caption, struct output *out)
{
    if (options->format == FORMAT_FOLDED) {
        write_folded(out, profile);
        return NULL;
    }

    const char *title = caption->source ? caption->source : caption->default_title;
    if (options->format == FORMAT_SPEEDSCOPE)
        return write_speedscope(out, profile, title);
    if (options->format == FORMAT_PPROF)
        return write_pprof(out, profile, title);

    struct flame_graph flame;
    struct listing_options listing = {graph_metrics_of(&options->style).min_share,
                                      SVG_LISTING_BYTES};
    struct graph graph = *caption;
    graph.flame = &flame;
    graph.tree = &flame.tree;
    struct error *err = flame_graph_build(profile, &options->merge,
                                          options->format == FORMAT_SVG ? &listing : NULL, &flame);
    if (!err)
        err = draw(options, graph, out);
    flame_graph_deinit(&flame);
    return err;
}
