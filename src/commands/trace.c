/* trace: the events, each with its site and the running totals. */
#include "report/reports.h"
#include "report/workspace.h"
#include "write/table/figures.h"

/** A free belongs to the site that made the block, which says more than where it was let go. */
static struct owner owner_of_event(const struct replay *replay, int32_t index)
{
    const struct event *event = &replay->events[index];
    if (replay->allocation_of_event[index] != NO_INDEX)
        return owner_of_allocation(&replay->allocations.items[replay->allocation_of_event[index]]);
    return (struct owner){.stack = event->stack,
                          .stream = event_stream_pool(&replay->snapshot->log, event)->stream};
}

static struct error *write_event(struct report *report, struct workspace *workspace,
                                 const struct replay_cursor *cursor)
{
    const struct replay *replay = cursor->replay;
    const struct event *event = &replay->events[cursor->event];
    uint32_t subject = replay->allocation_of_event[cursor->event];
    uint64_t size = subject == NO_INDEX ? event->size
                                        : MAX(replay->allocations.items[subject].size, event->size);
    struct owner owner = owner_of_event(replay, cursor->event);

    struct attributed site;
    TRY(attribute(&workspace->attribution, owner, &site));
    bool is_wanted = size >= workspace->question->min_size || event->action == ACTION_OOM;
    if (!is_wanted || !site.is_selected ||
        !selection_has_stream(&workspace->question->selection, owner.stream))
        return NULL;

    const uint64_t *counters = cursor->counters.of;
    bool has_site = subject != NO_INDEX || event->stack != EMPTY_STACK;
    report_row(
        report,
        (struct cell[]){INDEX_CELL(cursor->event), time_cell(replay, cursor->event),
                        TEXT_CELL(action_name(event->action)), BYTES_CELL(size),
                        subject == NO_INDEX ? NO_CELL : BYTES_CELL(event->size),
                        event->action == ACTION_OOM || event->action == ACTION_SNAPSHOT ||
                                event->address >= INVENTED_ADDRESSES
                            ? NO_CELL
                            : HANDLE_CELL(event->address),
                        HANDLE_CELL(owner.stream), BYTES_CELL(counters[ALLOCATED]),
                        BYTES_CELL(counters[ACTIVE]), BYTES_CELL(counters[REQUESTED]),
                        BYTES_CELL(counters[RESERVED]),
                        has_site ? FRAME_CELL(attribution_text(&workspace->attribution, site.name))
                                 : NO_CELL});
    return NULL;
}

static bool has_several_streams(const struct replay *replay)
{
    const struct event_log *log = &replay->snapshot->log;
    for (int32_t i = 1; i < replay->event_count; i++) {
        if (event_stream_pool(log, &replay->events[i])->stream !=
                event_stream_pool(log, &replay->events[0])->stream &&
            replay->events[i].action != ACTION_SNAPSHOT)
            return true;
    }
    return false;
}

static struct error *write_trace(struct workspace *workspace)
{
    struct stretch stretch;
    TRY(choose_stretch(workspace, &stretch));

    const struct replay *replay = stretch.replay;
    const struct column columns[] = {
        {"event", "event", false},
        {"time", replay->has_times ? "seconds" : NULL, false},
        {"action", "action", true},
        {"size", "size", false},
        {"requested_size", NULL, false},
        {"address", "address", false},
        {"stream", has_several_streams(replay) ? "stream" : NULL, false},
        {"allocated", "allocated", false},
        {"active", NULL, false},
        {"requested", NULL, false},
        {"reserved", "reserved", false},
        {"site", "site", true},
    };

    struct report report;
    begin_report(&report, workspace->inquiry);
    report_field(&report, "device", INDEX_CELL(replay->device));
    report_table(&report, (struct table){"events", true, COLUMNS_OF(columns)});

    struct error *err = NULL;
    struct replay_cursor cursor = replay_begin(replay);
    while (!err && !report.out->failure && cursor.event < stretch.to && replay_advance(&cursor)) {
        if (cursor.event >= stretch.from)
            err = write_event(&report, workspace, &cursor);
    }
    report_end_table(&report);
    if (!report.has_header)
        report_say(&report, "No event passes the filters.");
    return end_report(&report, workspace->inquiry, err);
}

struct error *answer_trace(const struct inquiry *inquiry, const struct question *question)
{
    return with_workspace(inquiry, question, false, write_trace);
}
