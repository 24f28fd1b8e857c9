/* The segments as rows of boxes. Each is one element, whose blocks are a gradient's stops. */
#include "write/html/page.h"

enum {
    ROWS = 14,
    CELLS_PER_ROW = 500,
};

/* A cell's fill is a category, or one of these. */
enum {
    FILL_PENDING = CATEGORY_COUNT,
    FILL_FREE,
    FILL_COUNT,
};

static unsigned fill_of(const struct heap *heap, const struct block *block)
{
    if (block->state == BLOCK_INACTIVE)
        return FILL_FREE;
    return block->state == BLOCK_ALLOCATED ? block_category(heap, block) : FILL_PENDING;
}

/** The cells of a segment, from left to right. */
struct scan {
    const struct heap *heap;
    const struct segment *segment;
    size_t block;
    double block_start; /* In bytes from the segment's. */
};

/** The live kind that has most of the cell. Any live block wins over free memory, as it pins it. */
static unsigned scan_cell(struct scan *scan, double start, double end)
{
    double bytes[FILL_COUNT] = {0};
    for (; scan->block < scan->segment->block_count; scan->block++) {
        const struct block *block = heap_block(scan->heap, scan->segment, scan->block);
        double block_end = scan->block_start + (double)block->size;
        bytes[fill_of(scan->heap, block)] += MIN(block_end, end) - MAX(scan->block_start, start);
        if (block_end > end)
            break;
        scan->block_start = block_end;
    }

    unsigned best = FILL_FREE;
    bytes[FILL_FREE] = 0;
    for (unsigned fill = 0; fill < FILL_FREE; fill++)
        best = bytes[fill] > bytes[best] ? fill : best;
    return best;
}

static void write_gradient(struct output *out, struct scan scan, double size, size_t cell_count)
{
    double cell_size = size / (double)cell_count;
    unsigned fill = scan_cell(&scan, 0, cell_size);
    output_text(out, "linear-gradient(90deg");
    for (size_t cell = 1; cell <= cell_count; cell++) {
        unsigned next = cell < cell_count ? scan_cell(&scan, cell_size * (double)cell,
                                                      cell_size * (double)(cell + 1))
                                          : FILL_COUNT;
        if (next != fill)
            output_format(out, ",var(--k%u) 0 %s", fill,
                          percent_format((double)cell / (double)cell_count, 1).text);
        fill = next;
    }
    output_text(out, ")");
}

static void write_segment(struct output *out, const struct heap *heap,
                          const struct segment *segment, uint64_t row_bytes)
{
    struct totals totals = segment_totals(heap, segment);
    double width = share_of(totals.reserved, row_bytes);

    output_format(out, "<i title=\"%s at 0x%llx, stream %s: %s free\" style=\"width:%s;--blocks:",
                  size_format(totals.reserved).text, (unsigned long long)segment->address.bits,
                  integer_format(segment->stream).text,
                  size_format(totals.reserved - totals.active).text, percent_format(width, 2).text);
    write_gradient(out, (struct scan){.heap = heap, .segment = segment}, (double)totals.reserved,
                   (size_t)(width * CELLS_PER_ROW) + 1);
    output_text(out, "\"></i>\n");
}

static void write_legend(struct output *out, const uint64_t bytes[FILL_COUNT])
{
    output_text(out, "<figcaption><ul class=\"legend\">\n");
    for (unsigned fill = 0; fill < FILL_COUNT; fill++) {
        if (bytes[fill])
            output_format(out,
                          "<li><i style=\"--blocks:linear-gradient(var(--k%u) 0 0)\"></i>"
                          "<b>%s</b><span>%s</span></li>\n",
                          fill, size_format(bytes[fill]).text,
                          fill == FILL_FREE      ? "free"
                          : fill == FILL_PENDING ? "pending free"
                                                 : category_name(fill));
    }
    output_text(out, "</ul></figcaption>");
}

void page_layout(struct output *out, const struct heap *heap, int32_t device, size_t most_segments)
{
    uint64_t bytes[FILL_COUNT] = {0}, total = 0, largest = 0;
    for (size_t i = 0; i < heap->segments.count; i++) {
        const struct segment *segment = &heap->segments.items[i];
        uint64_t start = total;
        for (size_t j = 0; segment->device == device && j < segment->block_count; j++) {
            bytes[fill_of(heap, heap_block(heap, segment, j))] +=
                heap_block(heap, segment, j)->size;
            total += heap_block(heap, segment, j)->size;
        }
        largest = MAX(largest, total - start);
    }

    size_t count = 0;
    output_text(out, "<figure class=\"layout\"><div>\n");
    for (size_t i = 0; i < heap->segments.count; i++) {
        if (heap->segments.items[i].device == device && count++ < most_segments)
            write_segment(out, heap, &heap->segments.items[i], MAX(largest, total / ROWS));
    }
    output_text(out, "</div>");
    if (count > most_segments)
        output_format(out, "<p>%s more segments are not drawn.</p>",
                      count_format(count - most_segments).text);
    write_legend(out, bytes);
    output_text(out, "</figure>\n");
}
