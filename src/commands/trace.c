/* trace: the events, each with its site and the running totals. */
#include "analysis/event_rows.h"
#include "commands/commands.h"
#include "write/table/figures.h"

static void write_row(struct report *report, const struct replay *replay,
                      const struct event_row *row)
{
    const struct event *event = row->event;
    const uint64_t *counters = row->counters.of;
    bool has_address = event->action != ACTION_OOM && event->action != ACTION_SNAPSHOT;
    bool shows_free = event->action != ACTION_ALLOC || !report_is_for_people(report);

    report_row(report,
               (struct cell[]){INDEX_CELL(row->index), time_cell(replay, row->index),
                               TEXT_CELL(action_name(event->action)), BYTES_CELL(row->size),
                               row->allocation ? BYTES_CELL(event->size) : NO_CELL,
                               has_address ? address_cell(event->address) : NO_CELL,
                               HANDLE_CELL(row->stream), BYTES_CELL(counters[ALLOCATED]),
                               BYTES_CELL(counters[ACTIVE]), BYTES_CELL(counters[REQUESTED]),
                               BYTES_CELL(counters[RESERVED]), site_cell(row->site),
                               shows_free ? site_cell(row->freed_site) : NO_CELL});
}

struct error *run_trace(struct command_context *context)
{
    struct event_range range;
    TRY(analyse_only_file(context, READ_HISTORY));
    TRY(analysis_choose_range(&context->analysis, &range));
    TRY(note_unknown_frees(&context->analysis));

    const struct replay *replay = &range.device->replay;
    const struct column columns[] = {
        {"event", "event", false},
        {"time", replay->has_times ? "seconds" : NULL, false},
        {"action", "action", true},
        {"size", "size", false},
        {"requested_size", NULL, false},
        {"address", "address", false},
        {"stream", log_has_several_streams(replay) ? "stream" : NULL, false},
        {"allocated", "allocated", false},
        {"active", NULL, false},
        {"requested", NULL, false},
        {"reserved", "reserved", false},
        {"site", "made at", true},
        {"freed_site", "freed at", true},
    };

    CLEANUP(report_deinit) struct report report = begin_report(context);
    report_field(&report, "device", INDEX_CELL(replay->device));
    report_table(&report, (struct table){"events", true, COLUMNS_OF(columns)});

    struct event_rows rows =
        event_rows_begin(&context->analysis, range, context->options->min_size);
    struct event_row row;
    do {
        TRY(next_event_row(&rows, &row));
        if (row.event)
            write_row(&report, replay, &row);
    } while (row.event && !report.out->failure);

    report_end_table(&report);
    if (!report.has_header)
        report_say(&report, "No event passes the filters.");
    return end_report(context, &report);
}
