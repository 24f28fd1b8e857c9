#include "analysis/log_table/log_table.h"

#include "replay/lifetime_peaks.h"

void log_table_deinit(struct log_table *table)
{
    VEC_DEINIT(&table->moments);
    VEC_DEINIT(&table->rows);
    VEC_DEINIT(&table->segments);
    for (size_t kind = 0; kind < MARK_KIND_COUNT; kind++)
        VEC_DEINIT(&table->marks[kind].list);
    intern_deinit(&table->annotation_names);
}

int32_t moment_from(const struct log_table *table, int32_t event)
{
    if (has_every_event(table))
        return event;

    size_t low = 0, high = table->moments.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (table->moments.items[middle].event < event)
            low = middle + 1;
        else
            high = middle;
    }
    return low < table->moments.count ? table->moments.items[low].event : NEVER;
}

static struct table_moment moment_at(const struct replay_cursor *cursor)
{
    return (struct table_moment){cursor->event, cursor->counters.of[RESERVED]};
}

/** Keeps the highest event of each stretch, so that no peak is lost, and the last OOM. */
static struct error *add_moments(struct log_table *table)
{
    const struct replay *replay = &table->device->replay;
    size_t stretch = (size_t)replay->event_count / table->limits.moments + 1;
    int32_t oom = replay->last_oom;
    struct replay_cursor cursor = replay_begin(replay);
    TRY(VEC_PUSH(&table->moments, moment_at(&cursor)));

    uint64_t highest = 0;
    for (size_t left = 0; replay_advance(&cursor); left--) {
        if (!left || cursor.event == oom || cursor.event - 1 == oom) {
            left = stretch;
            TRY(VEC_PUSH(&table->moments, moment_at(&cursor)));
        } else if (cursor.counters.of[ALLOCATED] <= highest) {
            continue;
        }
        highest = cursor.counters.of[ALLOCATED];
        VEC_LAST(&table->moments) = moment_at(&cursor);
    }
    return VEC_PUSH(&table->moments,
                    (struct table_moment){replay->event_count, replay->end.of[RESERVED]});
}

struct error *log_table_init(struct log_table *table, const struct analysed_device *device,
                             const struct origins *origins, struct log_table_limits limits)
{
    *table = (struct log_table){device, origins, .limits = limits};
    table->is_peak_before_log = peak_is_before_log(&device->replay, ALLOCATED);
    TRY(add_moments(table));
    table->time_stride = table->moments.count / limits.times + 1;
    TRY(add_table_rows(table));
    TRY(add_table_segments(table));
    return add_table_marks(table);
}
