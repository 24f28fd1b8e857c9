#include "analysis/log_table/log_table.h"

enum {
    MOST_ANNOTATION_NAMES = 1000 /* Any others are left out. */
};

static struct error *add_steps(const struct spans *spans, struct table_marks *marks)
{
    for (size_t i = 0; i < spans->step_spans.list.count; i++)
        TRY(VEC_PUSH(&marks->list, (struct table_mark){spans->step_spans.list.items[i], i, 0}));
    return NULL;
}

/** A phase lasts from its first allocation until that of the next. */
static struct error *add_phases(const struct replay *replay, struct table_marks *marks)
{
    for (size_t i = 0; i < replay->allocations.count; i++) {
        const struct allocation *allocation = &replay->allocations.items[i];
        uint64_t current = marks->list.count ? VEC_LAST(&marks->list).value : PHASE_UNKNOWN;
        if (!allocation->is_logged || allocation->phase == current)
            continue;

        if (marks->list.count)
            VEC_LAST(&marks->list).events.last = allocation->born - 1;
        TRY(VEC_PUSH(&marks->list, (struct table_mark){{allocation->born, replay->event_count - 1},
                                                       allocation->phase,
                                                       0}));
    }
    return NULL;
}

static struct error *add_annotations(struct log_table *table, struct table_marks *marks)
{
    const struct spans *spans = table->device->spans;
    size_t most_names = MIN(table->limits.moments, (size_t)MOST_ANNOTATION_NAMES);
    for (size_t i = 0; i < spans->annotations.count; i++) {
        const struct annotation_range *range = &spans->annotations.items[i];
        struct slice name = intern_key(&spans->replay->snapshot->stacks.strings, range->name);
        uint32_t id;
        if (range->events.last < range->events.first)
            continue;

        if (intern_count(&table->annotation_names) < most_names)
            TRY(intern(&table->annotation_names, name, &id));
        if (intern_find(&table->annotation_names, name, &id))
            TRY(VEC_PUSH(&marks->list, (struct table_mark){range->events, id, 0}));
        else
            marks->left_out++;
    }
    return NULL;
}

static struct error *add_ooms(const struct log_table *table, struct table_marks *marks)
{
    const struct replay *replay = &table->device->replay;
    for (int32_t i = 0; i < replay->event_count; i++) {
        const struct event *event = &replay->events[i];
        if (event->action == ACTION_OOM)
            TRY(VEC_PUSH(&marks->list,
                         (struct table_mark){
                             {i, i}, event->size, origin_of(table->origins, event->stack, false)}));
    }
    return NULL;
}

static void keep_latest(struct table_marks *marks, size_t most)
{
    if (marks->list.count <= most)
        return;

    size_t extra = marks->list.count - most;
    memmove(marks->list.items, marks->list.items + extra, most * sizeof(*marks->list.items));
    marks->list.count = most;
    marks->left_out += extra;
}

struct error *add_table_marks(struct log_table *table)
{
    TRY(add_steps(table->device->spans, &table->marks[MARK_STEP]));
    TRY(add_phases(&table->device->replay, &table->marks[MARK_PHASE]));
    TRY(add_annotations(table, &table->marks[MARK_ANNOTATION]));
    TRY(add_ooms(table, &table->marks[MARK_OOM]));
    for (size_t kind = 0; kind < MARK_KIND_COUNT; kind++)
        keep_latest(&table->marks[kind], table->limits.moments);
    return NULL;
}
