#include "analysis/event_rows.h"

struct event_rows event_rows_begin(struct analysis *analysis, struct event_range range,
                                   uint64_t min_size)
{
    struct event_rows rows = {analysis, range, min_size, replay_begin(&range.device->replay)};
    while (rows.cursor.event + 1 < range.from && replay_advance(&rows.cursor))
        continue;
    return rows;
}

/** Leaves `ret` as it is if the query does not select the cursor's event. */
static struct error *make_row(const struct event_rows *rows, struct owner_names *names,
                              struct event_row *ret)
{
    const struct replay *replay = rows->cursor.replay;
    const struct event *event = &replay->events[rows->cursor.event];
    struct event_row row = {rows->cursor.event, event, .size = event->size,
                            .counters = rows->cursor.counters};
    struct owner owner = {.stack = event->stack,
                          .stream = event_context(&replay->snapshot->log, event)->stream};
    if (replay->allocation_of_event[row.index] != NO_INDEX) {
        row.allocation = &replay->allocations.items[replay->allocation_of_event[row.index]];
        row.size = MAX(row.size, row.allocation->size);
        owner = owner_of_allocation(replay, row.allocation);
    }

    struct owner_name name;
    TRY(name_owner(names, owner, &name));
    if ((row.size < rows->min_size && event->action != ACTION_OOM) || !name.is_selected ||
        !selection_has_stream(&rows->analysis->query.selection, owner.stream))
        return NULL;

    row.stream = owner.stream;
    if (row.allocation || event->stack != EMPTY_STACK)
        row.site = owner_text(names, name.name);
    if (row.allocation)
        TRY(site_text(names, row.allocation->freed_stack, &row.freed_site));
    *ret = row;
    return NULL;
}

struct error *next_event_row(struct event_rows *rows, struct event_row *ret)
{
    struct owner_names *names;
    TRY(analysis_names(rows->analysis, BY_SITE, &names));
    ret->event = NULL;
    while (!ret->event && rows->cursor.event < rows->range.to && replay_advance(&rows->cursor))
        TRY(make_row(rows, names, ret));
    return NULL;
}

bool log_has_several_streams(const struct replay *replay)
{
    const struct event_log *log = &replay->snapshot->log;
    for (int32_t i = 1; i < replay->event_count; i++) {
        if (event_context(log, &replay->events[i])->stream !=
                event_context(log, &replay->events[0])->stream &&
            replay->events[i].action != ACTION_SNAPSHOT)
            return true;
    }
    return false;
}
