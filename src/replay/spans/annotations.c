/* Pairs the ends of `record_function` ranges, and finds their events by time, the only link. */
#include "replay/spans/finder.h"

struct pairing {
    struct spans *spans;
    uint32_t *open;      /* By name: its innermost open range, plus one. */
    VEC(uint32_t) outer; /* By range: what `open` was before it. */
};

static void pairing_deinit(struct pairing *pairing)
{
    free(pairing->open);
    VEC_DEINIT(&pairing->outer);
}

static struct error *add_end(struct pairing *pairing, const struct annotation *end)
{
    struct spans *spans = pairing->spans;
    uint32_t *open = &pairing->open[end->name];
    if (!end->is_start && *open) {
        spans->annotations.items[*open - 1].end_us = end->time_us;
        *open = pairing->outer.items[*open - 1];
        return NULL;
    }

    struct annotation_range range = {.start_us = end->is_start ? end->time_us : INT64_MIN,
                                     .end_us = end->is_start ? INT64_MAX : end->time_us,
                                     .name = end->name};
    TRY(VEC_PUSH(&pairing->outer, *open));
    TRY(VEC_PUSH(&spans->annotations, range));
    *open = end->is_start ? (uint32_t)spans->annotations.count : 0;
    return NULL;
}

/** An annotation has its thread's current device. One thread may well use several devices. */
static bool all_have_one_device(const struct event_log *log)
{
    for (size_t i = 1; i < log->annotations.count; i++) {
        if (log->annotations.items[i].device != log->annotations.items[0].device)
            return false;
    }
    return true;
}

static struct error *pair_ends(struct spans *spans)
{
    const struct snapshot *snapshot = spans->replay->snapshot;
    const struct event_log *log = &snapshot->log;
    CLEANUP(pairing_deinit) struct pairing pairing = {.spans = spans};
    TRY(ALLOCATE(&pairing.open, intern_count(&snapshot->stacks.strings)));

    bool all_apply = all_have_one_device(log);
    for (size_t i = 0; i < log->annotations.count; i++) {
        const struct annotation *end = &log->annotations.items[i];
        if (all_apply || annotation_applies(end, spans->replay->device))
            TRY(add_end(&pairing, end));
    }
    return NULL;
}

static int compare_ranges(const void *left, const void *right)
{
    const struct annotation_range *a = left, *b = right;
    if (a->start_us != b->start_us)
        return COMPARE(a->start_us, b->start_us);
    return a->end_us != b->end_us ? COMPARE(b->end_us, a->end_us) : COMPARE(a->name, b->name);
}

struct open_ranges {
    VEC(const struct annotation_range *) list;
    int32_t next_event; /* Those before it have their innermost annotation. */
};

static struct error *add_innermost_until(struct spans *spans, struct open_ranges *open,
                                         int32_t last)
{
    while (open->list.count && open->next_event <= last) {
        const struct annotation_range *range = VEC_LAST(&open->list);
        struct span stretch = {open->next_event, MIN(range->events.last, last)};
        open->list.count -= range->events.last <= last;
        if (stretch.first > stretch.last)
            continue;

        TRY(VEC_PUSH(&spans->innermost.list, stretch));
        TRY(VEC_PUSH(&spans->innermost_names, range->name));
        open->next_event = stretch.last + 1;
    }
    open->next_event = MAX(open->next_event, last + 1);
    return NULL;
}

struct error *find_annotations(struct spans *spans)
{
    const struct replay *replay = spans->replay;
    if (!replay->has_times || !replay->snapshot->log.annotations.count)
        return NULL;
    TRY(pair_ends(spans));
    VEC_SORT(&spans->annotations, compare_ranges);

    AUTO_FREE struct open_ranges open = {0};
    for (size_t i = 0; i < spans->annotations.count; i++) {
        struct annotation_range *range = &spans->annotations.items[i];
        range->events =
            (struct span){replay_event_after(replay, MAX(range->start_us, INT64_MIN + 1) - 1),
                          replay_event_after(replay, range->end_us) - 1};
        TRY(add_innermost_until(spans, &open, range->events.first - 1));
        TRY(VEC_PUSH(&open.list, range));
    }
    return add_innermost_until(spans, &open, replay->event_count - 1);
}
