#include "write/table/segment_map.h"

#include "write/table/figures.h"

enum {
    MAP_CELLS = 48,
    NARROW_MAP_CELLS = 24,
    WIDE_TEXT = 100, /* From this width on, text has room for all the cells. */
};

/** A cell is never drawn full or empty unless it is, so that a small block which pins shows. */
static const char *glyph_of(uint64_t allocated, uint64_t active, uint64_t size)
{
    if (active == 0)
        return "·";
    if (allocated == 0)
        return "░";
    return active == size ? "█" : "▄";
}

static void draw_segment(char *out, const struct heap *heap, const struct segment *segment,
                         uint64_t size, uint64_t cell_count)
{
    size_t first = 0;
    uint64_t first_offset = 0;
    for (uint64_t cell = 0; cell < cell_count; cell++) {
        uint64_t start = size / cell_count * cell + size % cell_count * cell / cell_count;
        uint64_t end = size / cell_count * (cell + 1) + size % cell_count * (cell + 1) / cell_count;
        while (first < segment->block_count &&
               first_offset + heap_block(heap, segment, first)->size <= start)
            first_offset += heap_block(heap, segment, first++)->size;

        uint64_t allocated = 0, active = 0, offset = first_offset;
        for (size_t i = first; i < segment->block_count && offset < end; i++) {
            const struct block *block = heap_block(heap, segment, i);
            uint64_t overlap = MIN(offset + block->size, end) - MAX(offset, start);
            allocated += block->state == BLOCK_ALLOCATED ? overlap : 0;
            active += block->state != BLOCK_INACTIVE ? overlap : 0;
            offset += block->size;
        }
        out = stpcpy(out, glyph_of(allocated, active, end - start));
    }
}

static bool is_narrow(const struct report *report)
{
    return report->format == REPORT_TEXT && report->width < WIDE_TEXT;
}

void begin_segment_map(struct report *report)
{
    static const struct column COLUMNS[] = {
        {"device", NULL, false}, {"address", "segment", false}, {"stream", "stream", false},
        {"pool", "pool", false}, {"size", "size", false},       {"active", NULL, false},
        {NULL, "in use", false}, {"map", "map", true},          {"file", NULL, true},
    };
    report_table(report, (struct table){"map", true, COLUMNS_OF(COLUMNS)});
}

void add_to_segment_map(struct report *report, const struct heap *heap, int32_t device,
                        const char *path)
{
    for (size_t i = 0; i < heap->segments.count; i++) {
        const struct segment *segment = &heap->segments.items[i];
        if (segment->device != device)
            continue;

        struct totals totals = segment_totals(heap, segment);
        char map[MAP_CELLS * sizeof("█")];
        draw_segment(map, heap, segment, totals.reserved,
                     is_narrow(report) ? NARROW_MAP_CELLS : MAP_CELLS);
        report_row(report, (struct cell[]){INDEX_CELL(device), ADDRESS_CELL(segment->address.bits),
                                           HANDLE_CELL(segment->stream.bits),
                                           TEXT_CELL(pool_name(segment->pool).text),
                                           BYTES_CELL(totals.reserved), BYTES_CELL(totals.active),
                                           SHARE_CELL(share_of(totals.active, totals.reserved)),
                                           TEXT_CELL(map), TEXT_CELL(file_name(path))});
    }
}

void end_segment_map(struct report *report)
{
    report_end_table(report);
    if (report->has_header)
        report_say(report, "█ live  ▄ partly live  ░ pending  · free");
}
