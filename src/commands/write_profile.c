#include "commands/write_profile.h"

#include "analysis/flame/flame_graph.h"
#include "cli/options/table.h"
#include "cli/terminal.h"
#include "write/export/export.h"
#include "write/export/folded.h"
#include "write/flame/svg.h"
#include "write/flame/tree.h"

static void warn_of_low_total(const struct options *options, const struct graph *graph)
{
    struct amount given = graph->style->total;
    struct amount actual = graph->tree->nodes.items[0].total;
    if (amount_is_zero(given) || amount_compare(given, actual) >= 0)
        return;

    struct error *warning =
        error_create(ERROR_USAGE, "--total %s is less than the real total of %s",
                     amount_format(given).text, amount_format(actual).text);
    print_warning(options, NULL, error_advise(warning, "the real total is used"));
    error_destroy(warning);
}

static struct error *draw(const struct options *options, const struct profile *profile,
                          struct graph graph, struct output *out)
{
    struct graph_style style = options->style;
    struct merge_options merge = options->merge;
    merge.shows_losses = options->command == &COMMANDS[COMMAND_DIFF];
    struct listing_options listing = {graph_metrics_of(&style).min_share, SVG_LISTING_BYTES, NULL};
    CLEANUP(flame_graph_deinit) struct flame_graph flame = {0};
    TRY(flame_graph_build(profile, &merge, options->format == FORMAT_SVG ? &listing : NULL,
                          &flame));

    graph.flame = &flame;
    graph.tree = &flame.tree;
    graph.style = &style;
    warn_of_low_total(options, &graph);
    if (options->format == FORMAT_SVG)
        return write_svg(out, &graph);

    /* Whoever did not ask for a tree meant pixels. */
    if (style.width <= 0 || options->is_format_guessed)
        style.width = (double)terminal_columns(out->file, USUAL_PICTURE_COLUMNS);
    return write_tree(out, &graph, terminal_takes_color(out->file));
}

struct error *write_profile(struct command_context *context, const struct profile *profile,
                            struct graph caption)
{
    const struct options *options = context->options;
    print_warnings_early(context);
    if (options->format == FORMAT_FOLDED) {
        write_folded(context->out, profile);
        return NULL;
    }

    const char *title = caption.source ? caption.source : caption.default_title;
    if (options->format == FORMAT_SPEEDSCOPE)
        return write_speedscope(context->out, profile, title);
    if (options->format == FORMAT_PPROF)
        return write_pprof(context->out, profile, title);

    caption.warnings = &context->warnings;
    return draw(options, profile, caption, context->out);
}
