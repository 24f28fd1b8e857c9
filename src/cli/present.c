#include "cli/present.h"

#include "cli/report.h"
#include "write/folded.h"

#include <sys/ioctl.h>
#include <unistd.h>

enum {
    DEFAULT_COLUMNS = 100,
    FEWEST_COLUMNS = 30,
    MOST_COLUMNS = 10000
};

static double columns_of(FILE *file)
{
    struct winsize size;
    const char *variable = getenv("COLUMNS");
    long columns = variable ? strtol(variable, NULL, 10) : 0;
    if (columns <= 0 && ioctl(fileno(file), TIOCGWINSZ, &size) == 0 && size.ws_col)
        columns = size.ws_col;
    return columns > 0 ? (double)MIN(MAX(columns, FEWEST_COLUMNS), MOST_COLUMNS) : DEFAULT_COLUMNS;
}

static bool takes_color(FILE *file)
{
    const char *no_color = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    return isatty(fileno(file)) && !(no_color && no_color[0]) &&
           !(terminal && strcmp(terminal, "dumb") == 0);
}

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

static struct error *draw(const struct request *request, struct graph graph, struct output *out)
{
    struct graph_style style = request->style;
    graph.style = &style;

    struct warnings warnings = {0};
    struct error *err = check_total(&graph, &warnings);
    report_warnings(request, NULL, &warnings);
    warnings_deinit(&warnings);
    TRY(err);

    if (request->format == FORMAT_SVG)
        return write_svg(out, &graph);

    /* Whoever did not ask for a tree meant pixels. */
    if (style.width <= 0 || request->is_format_guessed)
        style.width = columns_of(out->file);
    return write_tree(out, &graph, takes_color(out->file));
}

static struct error *write_profile(const struct request *request, const struct profile *profile,
                                   const struct graph *caption, struct output *out)
{
    if (request->format == FORMAT_FOLDED) {
        write_folded(out, profile);
        return NULL;
    }

    struct flame_tree tree;
    struct graph graph = *caption;
    graph.tree = &tree;
    struct error *err = merge_stacks(profile, &request->merge, &tree);
    if (!err)
        err = draw(request, graph, out);
    flame_tree_deinit(&tree);
    return err;
}

enum status present_profile(const struct request *request, const struct profile *profile,
                            const struct graph *caption, struct destination *destination)
{
    struct error *err = write_profile(request, profile, caption, &destination->out);
    if (err) {
        destination_abandon(destination);
        return report_failure(caption->source, err);
    }

    enum status status = report_failure(destination->name, destination_commit(destination));
    if (status == STATUS_DONE && request->is_format_guessed)
        report_hint(request, "for the flame graph itself, add -o FILE.svg");
    return status;
}
