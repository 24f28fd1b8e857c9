/* top: the largest owners at a moment, or over the whole log. */
#include "analysis/ranking.h"
#include "commands/commands.h"
#include "write/table/site_table.h"

enum {
    DEFAULT_ROWS = 20
};

static struct error *write_top(struct command_context *context, const struct selection *selection,
                               const struct sites *sites, const char *what, bool is_end_of_log)
{
    const struct query *query = &context->options->query;
    if (query->by != BY_DEVICE)
        TRY(selection_note_merged_devices(selection, &context->snapshot.heap,
                                          "pick one with --device N", &context->warnings));

    CLEANUP(report_deinit) struct report report = begin_report(context);
    report_field(&report, "device",
                 selection->has_device ? INDEX_CELL(selection->device) : NO_CELL);
    report_field(&report, "by", TEXT_CELL(dimension_name(query->by)));
    report_field(&report, "total", BYTES_CELL(sites->total));
    report_say(&report, "%s in %s block%s %s%s%s.", size_format(sites->total).text,
               count_format(sites->total_blocks).text, plural(sites->total_blocks), what,
               selection->has_device ? ", on " : "",
               selection->has_device ? device_name(selection->device).text : "");
    if (is_end_of_log)
        report_say(&report, END_OF_LOG_HINT);

    report_sites(&report, sites, query->by, "rows");
    if (!sites->total_blocks &&
        (selection->has_stream || !patterns_are_empty(&query->stacks.focus)))
        report_say(&report, "No block passes the filters; check --stream and --focus.");
    report_field(&report, "other", BYTES_CELL(sites->other));
    return end_report(context, &report);
}

struct error *run_top(struct command_context *context)
{
    const struct options *options = context->options;
    const struct query *query = &options->query;
    TRY(analyse_only_file(context, options->churn || query_needs_history(query) ? READ_HISTORY
                                                                                : READ_SEGMENTS));

    CLEANUP(arena_deinit) struct arena arena = {0};
    struct sites sites;
    size_t most = rows_wanted(options, DEFAULT_ROWS);
    if (options->churn) {
        TRY(rank_churn(&context->analysis, most, &arena, &sites));
        return write_top(context, &query->selection, &sites, "allocated over the whole log", false);
    }

    struct heap_view view;
    TRY(view_heap(&context->analysis, &view));
    TRY(rank_blocks(&context->analysis, &view, most, &arena, &sites));
    char what[sizeof(view.moment.text) + 32];
    snprintf(what, sizeof(what), "%sat %s", query->selection.states ? "" : "allocated ",
             view_moment(&view));
    return write_top(context, &view.selection, &sites, what, view.is_end_of_log);
}
