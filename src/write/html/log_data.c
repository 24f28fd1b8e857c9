#include "write/html/log_data.h"

#include "write/html/packed.h"
#include "write/json.h"
#include "write/short_label.h"

#include <inttypes.h>

enum row_flag {
    ROW_IS_MERGED = 1,
    ROW_IS_LOGGED = 2,
    ROW_HAS_FREED_STACK = 4,
};

struct packer {
    struct buffer *out;
    const struct log_table *table;
    const struct replay *replay;
    struct intern_table addresses; /* In the order of first use, which repeats with each step. */
    struct buffer json;
};

static void packer_deinit(struct packer *packer)
{
    intern_deinit(&packer->addresses);
    buffer_deinit(&packer->json);
}

static void add_name(struct buffer *json, size_t index, const char *name)
{
    buffer_add_text(json, index ? "," : "");
    json_add_string(json, slice_of(name));
}

static void add_names(struct buffer *json, const struct log_table *table)
{
    buffer_add_text(json, "\"sites\":[");
    for (size_t i = 0; i < table->origins->sites.count; i++)
        add_name(json, i, short_label_of(table->origins->sites.items[i]).text);
    buffer_add_text(json, "],\"annotations\":[");
    for (uint32_t i = 0; i < intern_count(&table->annotation_names); i++)
        add_name(json, i, short_label_of(intern_key(&table->annotation_names, i)).text);
    buffer_add_text(json, "],\"categories\":[");
    for (enum category category = 0; category < CATEGORY_COUNT; category++)
        add_name(json, category, category_name(category));
    buffer_add_text(json, "],\"phases\":[");
    for (enum phase phase = 0; phase < PHASE_COUNT; phase++)
        add_name(json, phase, phase_name(phase));
    buffer_add_text(json, "],\"stacklessSites\":[");
    for (size_t i = 0, count = 0; i < table->origins->sites.count; i++) {
        struct slice site = table->origins->sites.items[i];
        if (slice_is(site, LABEL_NO_FRAMES) || slice_is(site, LABEL_BEFORE_LOG))
            buffer_format(json, "%s%zu", count++ ? "," : "", i);
    }
    buffer_add_byte(json, ']');
}

static void add_figure(struct buffer *json, const char *key, uint64_t figure)
{
    buffer_format(json, ",\"%s\":%" PRIu64, key, figure);
}

static struct error *pack_facts(struct packer *packer, uint64_t capacity)
{
    const struct log_table *table = packer->table;
    const struct replay *replay = packer->replay;
    uint64_t large_segment_size = replay->snapshot->heap.large_segment_size;
    size_t marks_left_out = 0;
    for (size_t kind = 0; kind < MARK_KIND_COUNT; kind++)
        marks_left_out += table->marks[kind].left_out;

    struct buffer *json = &packer->json;
    buffer_add_byte(json, '{');
    add_names(json, table);
    buffer_format(json, ",\"peakEvent\":%" PRId32, replay->peak_event[ALLOCATED]);
    add_figure(json, "isPeakBeforeLog", table->is_peak_before_log);
    add_figure(json, "eventCount", (uint64_t)replay->event_count);
    add_figure(json, "capacity", capacity);
    add_figure(json, "timeStride", table->time_stride);
    add_figure(json, "hasTimes", replay->has_times && replay->event_count);
    add_figure(json, "hasLayout", replay->has_layout);
    add_figure(json, "smallGranule", granule_size_under(large_segment_size, true));
    add_figure(json, "largeGranule", granule_size_under(large_segment_size, false));
    add_figure(json, "mergedCount", table->merged_count);
    add_figure(json, "largestMerged", table->largest_merged);
    add_figure(json, "segmentsLeftOut", table->segments_left_out);
    add_figure(json, "marksLeftOut", marks_left_out);
    buffer_add_byte(json, '}');
    return pack_text(packer->out, json);
}

static void pack_origins(struct buffer *out, const struct origins *origins)
{
    pack_number(out, intern_count(&origins->list));
    for (size_t field = 0; field < 2; field++) {
        for (uint32_t id = 0; id < intern_count(&origins->list); id++)
            pack_number(out, intern_key_ids(&origins->list, id).ids[field]);
    }
}

/** In microseconds. A time that goes backward stays where it was. */
static void pack_times(const struct packer *packer)
{
    const struct log_table *table = packer->table;
    size_t last = table->moments.count - 1;
    uint64_t before = 0;
    for (size_t i = 0; i < last + table->time_stride; i += table->time_stride) {
        double seconds = replay_seconds(packer->replay, table->moments.items[MIN(i, last)].event);
        uint64_t time = MAX((uint64_t)MIN(seconds * 1e6 + 0.5, 9e15), before);
        pack_number(packer->out, time - before);
        before = time;
    }
}

static void pack_moments(const struct packer *packer)
{
    const struct table_moment *moments = packer->table->moments.items;
    size_t count = packer->table->moments.count;
    pack_number(packer->out, count);
    for (size_t i = 1; i < count && !has_every_event(packer->table); i++)
        pack_number(packer->out, (uint64_t)(moments[i].event - moments[i - 1].event));

    /* Reserved memory seldom changes. */
    for (size_t i = 0, end; i < count; i = end) {
        for (end = i + 1; end < count && moments[end].reserved == moments[i].reserved;)
            end++;
        pack_number(packer->out, end - i);
        pack_number(packer->out, moments[i].reserved);
    }
    if (packer->replay->has_times && packer->replay->event_count)
        pack_times(packer);
}

/** 0 for NEVER, and else one more than the events in between. */
static uint64_t events_until(int32_t from, int32_t to)
{
    return to == NEVER ? 0 : (uint64_t)MAX((int64_t)to - from, 0) + 1;
}

static unsigned flags_of(const struct allocation *single)
{
    if (!single)
        return ROW_IS_MERGED;
    return (single->is_logged ? ROW_IS_LOGGED : 0U) |
           (single->freed_stack != EMPTY_STACK ? ROW_HAS_FREED_STACK : 0U);
}

/* Like numbers compress best side by side, so each of these is a column. */
#define PACK_COLUMN(out, vec, item, value)                                                         \
    for (size_t index_ = 0; index_ < (vec).count; index_++) {                                      \
        __typeof__((vec).items)(item) = (vec).items + index_;                                      \
        pack_number(out, (uint64_t)(value));                                                       \
    }

static void pack_rows(struct buffer *out, const struct log_table *table)
{
    const struct table_row *first = table->rows.items;
    pack_number(out, table->rows.count);
    PACK_COLUMN(out, table->rows, row, row->born - (row == first ? LOG_START : row[-1].born));
    PACK_COLUMN(out, table->rows, row, events_until(row->born, row->released));
    PACK_COLUMN(out, table->rows, row,
                row->single ? events_until(row->released, row->single->done) : 1);
    PACK_COLUMN(out, table->rows, row, row->size);
    PACK_COLUMN(out, table->rows, row,
                row->single ? row->size - MIN(row->single->requested, row->size) : 0);
    PACK_COLUMN(out, table->rows, row, row->count);
    PACK_COLUMN(out, table->rows, row, row->origin);
    PACK_COLUMN(out, table->rows, row,
                row->single ? origin_of(table->origins, row->single->freed_stack, false) : 0);
    PACK_COLUMN(out, table->rows, row, row->category);
    PACK_COLUMN(out, table->rows, row, row->phase);
    PACK_COLUMN(out, table->rows, row, flags_of(row->single));
}

/** 0 stands for a new address, 1 for none, and any other for an earlier one. */
static struct error *pack_addresses(struct packer *packer)
{
    for (size_t i = 0; i < packer->table->rows.count; i++) {
        const struct allocation *single = packer->table->rows.items[i].single;
        size_t known = intern_count(&packer->addresses);
        uint32_t id;
        if (!single || single->address >= INVENTED_ADDRESSES) {
            pack_number(packer->out, 1);
            continue;
        }
        TRY(intern(&packer->addresses, KEY_OF(single->address), &id));
        pack_number(packer->out, id == known ? 0 : (uint64_t)id + 2);
    }

    uint64_t before = 0, address;
    for (uint32_t id = 0; id < intern_count(&packer->addresses); id++, before = address) {
        memcpy(&address, intern_key(&packer->addresses, id).data, sizeof(address));
        pack_number(packer->out, address < before);
        pack_number(packer->out, address < before ? before - address : address - before);
    }
    return NULL;
}

static void pack_segments(struct buffer *out, const struct log_table *table)
{
    const struct table_segment *first = table->segments.items;
    pack_number(out, table->segments.count);
    PACK_COLUMN(out, table->segments, each,
                each->born - (each == first ? LOG_START : each[-1].born));
    PACK_COLUMN(out, table->segments, each, events_until(each->born, each->released));
    PACK_COLUMN(out, table->segments, each, each->end - each->start);
    PACK_COLUMN(out, table->segments, each,
                each->is_expandable | each->is_small << 1 | each->is_private << 2);
    PACK_COLUMN(out, table->segments, each, each->start);
    PACK_COLUMN(out, table->segments, each, each->stream);
}

static void pack_marks(struct buffer *out, const struct table_marks *marks)
{
    pack_number(out, marks->list.count);
    for (size_t i = 0; i < marks->list.count; i++)
        pack_change(out, (int64_t)marks->list.items[i].events.first -
                             (i ? marks->list.items[i - 1].events.first : 0));
    PACK_COLUMN(out, marks->list, mark, MAX(mark->events.last - mark->events.first, 0));
    PACK_COLUMN(out, marks->list, mark, mark->value);
    PACK_COLUMN(out, marks->list, mark, mark->origin);
}

struct error *pack_log_table(struct buffer *out, const struct log_table *table, uint64_t capacity)
{
    CLEANUP(packer_deinit) struct packer packer = {out, table, .replay = &table->device->replay};
    buffer_truncate(out, 0);
    TRY(pack_facts(&packer, capacity));
    pack_origins(out, table->origins);
    pack_moments(&packer);
    pack_rows(out, table);
    TRY(pack_addresses(&packer));
    pack_segments(out, table);
    for (size_t kind = 0; kind < MARK_KIND_COUNT; kind++)
        pack_marks(out, &table->marks[kind]);
    return compress_packed(out);
}
