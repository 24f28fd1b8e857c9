#include "analysis/log_table/log_table.h"

struct builder {
    struct log_table *table;
    struct range_set ranges;
    struct intern_table starts;
    VEC(size_t) latest; /* By start: its last segment in the table. */
};

static void builder_deinit(struct builder *builder)
{
    range_set_deinit(&builder->ranges);
    intern_deinit(&builder->starts);
    VEC_DEINIT(&builder->latest);
}

static struct error *open_segment(struct builder *builder, const struct range *range, int32_t event)
{
    uint32_t id;
    TRY(intern(&builder->starts, KEY_OF(range->start), &id));
    if (id == builder->latest.count)
        TRY(VEC_PUSH(&builder->latest, 0));
    builder->latest.items[id] = builder->table->segments.count;
    return VEC_PUSH(&builder->table->segments,
                    (struct table_segment){range->start, range->end, range->stream, event,
                                           builder->table->device->replay.event_count,
                                           range->is_expandable, range->is_small,
                                           range->pool[0] || range->pool[1]});
}

static struct error *close_segment(struct builder *builder, const struct range *range,
                                   int32_t event)
{
    uint32_t id;
    if (intern_find(&builder->starts, KEY_OF(range->start), &id))
        builder->table->segments.items[builder->latest.items[id]].released = event;
    return NULL;
}

typedef struct error *range_visitor(struct builder *builder, const struct range *range,
                                    int32_t event);

/** A change can join or cut just the ranges that it overlaps or touches. */
static struct error *visit_touched(struct builder *builder, const struct range_change *change,
                                   range_visitor *visit)
{
    uint64_t below = change->range.start - MIN(change->range.start, (uint64_t)1);
    for (const struct range *range = range_set_from(&builder->ranges, below);
         range && range->start <= change->range.end;
         range = range_set_from(&builder->ranges, range->end))
        TRY(visit(builder, range, change->event));
    return NULL;
}

static struct error *add_logged_segments(struct builder *builder, const struct replay *replay)
{
    TRY(range_set_copy(&replay->start_ranges, &builder->ranges));
    FOR_EACH_RANGE (range, &builder->ranges)
        TRY(open_segment(builder, range, LOG_START));

    for (size_t i = 0; i < replay->changes.count; i++) {
        const struct range_change *change = &replay->changes.items[i];
        TRY(visit_touched(builder, change, close_segment));
        TRY(change->is_added
                ? range_set_add(&builder->ranges, change->range)
                : range_set_remove(&builder->ranges, change->range.start, change->range.end));
        TRY(visit_touched(builder, change, open_segment));
    }
    return NULL;
}

/** The dump has the last word, whatever the log says. */
static struct error *add_final_segments(struct log_table *table, const struct replay *replay)
{
    const struct heap *heap = &replay->snapshot->heap;
    for (size_t i = 0; i < heap->segments.count; i++) {
        const struct segment *segment = &heap->segments.items[i];
        uint64_t start = segment->address.bits, size = segment_totals(heap, segment).reserved;
        if (segment->device == replay->device)
            TRY(VEC_PUSH(&table->segments,
                         (struct table_segment){start, start + MIN(size, UINT64_MAX - start),
                                                segment->stream.bits, replay->event_count, NEVER,
                                                segment->is_expandable, segment->is_small,
                                                segment->pool[0] || segment->pool[1]}));
    }
    return NULL;
}

/** Of too many, the latest are kept. */
static void keep_segments_of_moments(struct log_table *table)
{
    struct table_segment *segments = table->segments.items;
    size_t kept = 0;
    for (size_t i = 0; i < table->segments.count; i++) {
        if (moment_from(table, segments[i].born) < segments[i].released)
            segments[kept++] = segments[i];
    }

    table->segments.count = MIN(kept, table->limits.moments);
    table->segments_left_out = kept - table->segments.count;
    if (table->segments_left_out)
        memmove(segments, segments + table->segments_left_out,
                table->segments.count * sizeof(*segments));
}

struct error *add_table_segments(struct log_table *table)
{
    const struct replay *replay = &table->device->replay;
    CLEANUP(builder_deinit) struct builder builder = {.table = table};
    if (!replay->has_layout)
        return NULL;

    if (replay->event_count)
        TRY(add_logged_segments(&builder, replay));
    TRY(add_final_segments(table, replay));
    keep_segments_of_moments(table);
    return NULL;
}
