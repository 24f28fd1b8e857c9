#include "analysis/heap_usage.h"

#include "allocator/sizing.h"

void heap_usage_deinit(struct heap_usage *usage)
{
    VEC_DEINIT(&usage->free);
}

double heap_fragmentation(const struct heap_usage *usage)
{
    return share_of(usage->trapped, usage->totals.reserved);
}

static uint64_t granule_of(const struct heap *heap, const struct segment *segment)
{
    return granule_size_under(heap->large_segment_size, segment->is_small);
}

uint64_t bytes_in_whole_granules(uint64_t granule, uint64_t offset, uint64_t size)
{
    uint64_t first = (offset + granule - 1) / granule, end = (offset + size) / granule;
    return end > first ? (end - first) * granule : 0;
}

/** An expandable segment can give back every whole granule; an ordinary one only all of itself. */
static uint64_t trapped_part(const struct heap *heap, const struct segment *segment,
                             const struct block *block)
{
    if (!segment->is_expandable)
        return block->size;

    return block->size - bytes_in_whole_granules(granule_of(heap, segment),
                                                 block->address - segment->address.bits,
                                                 block->size);
}

uint64_t trapped_in_segment(const struct heap *heap, const struct segment *segment)
{
    uint64_t trapped = 0;
    bool has_live_blocks = false;
    for (size_t i = 0; i < segment->block_count; i++) {
        const struct block *block = heap_block(heap, segment, i);
        if (block->state == BLOCK_INACTIVE)
            trapped += trapped_part(heap, segment, block);
        else
            has_live_blocks = has_live_blocks || block->size;
    }
    return has_live_blocks ? trapped : 0;
}

/** The part of a free block that shares a granule with the block below it. */
static uint64_t trapped_by_block_below(const struct heap *heap, const struct segment *segment,
                                       const struct block *block)
{
    uint64_t granule = granule_of(heap, segment);
    uint64_t offset = block->address - segment->address.bits;
    return MIN(block->size, (granule - offset % granule) % granule);
}

static uint64_t trapped_next_to(const struct heap *heap, const struct segment *segment,
                                size_t index)
{
    const struct block *block = heap_block(heap, segment, index);
    uint64_t bytes = 0;
    if (index > 0 && block[-1].state == BLOCK_INACTIVE)
        bytes += trapped_part(heap, segment, block - 1) -
                 trapped_by_block_below(heap, segment, block - 1);
    if (index + 1 < segment->block_count && block[1].state == BLOCK_INACTIVE)
        bytes += trapped_by_block_below(heap, segment, block + 1);
    return bytes;
}

static struct error *add_pins(const struct heap *heap, const struct segment *segment,
                              struct pins *pins)
{
    uint64_t trapped = trapped_in_segment(heap, segment), live_count = 0;
    for (size_t i = 0; trapped && i < segment->block_count; i++)
        live_count += heap_block(heap, segment, i)->state != BLOCK_INACTIVE;

    for (size_t i = 0; live_count; i++) {
        const struct block *block = heap_block(heap, segment, i);
        if (block->state == BLOCK_INACTIVE)
            continue;

        uint64_t bytes =
            segment->is_expandable ? trapped_next_to(heap, segment, i) : trapped / live_count;
        trapped -= bytes;
        live_count--;
        if (bytes || !segment->is_expandable)
            TRY(VEC_PUSH(&pins->list, (struct pin){segment, block, bytes}));
    }
    return NULL;
}

struct error *find_pins(const struct heap_view *view, struct pins *ret)
{
    for (size_t i = 0; i < view->heap->segments.count; i++) {
        if (selection_has_segment(&view->selection, &view->heap->segments.items[i]))
            TRY(add_pins(view->heap, &view->heap->segments.items[i], ret));
    }
    return NULL;
}

static struct error *add_free_block(struct heap_usage *usage, struct intern_table *stream_pools,
                                    const struct segment *segment, uint64_t size)
{
    uint64_t key[] = {segment->stream.bits, segment->pool[0], segment->pool[1]};
    uint32_t id;
    TRY(intern(stream_pools, KEY_OF(key), &id));
    if (id >= usage->free.count)
        TRY(VEC_PUSH(&usage->free,
                     (struct free_space){.stream = key[0], .pool = {key[1], key[2]}}));

    struct free_space *space = &usage->free.items[id];
    space->bytes += size;
    space->block_count++;
    space->largest = MAX(space->largest, size);
    usage->largest_free = MAX(usage->largest_free, size);
    return NULL;
}

static struct error *add_segment(struct heap_usage *usage, struct intern_table *stream_pools,
                                 const struct heap *heap, const struct segment *segment)
{
    totals_add_segment(&usage->totals, heap, segment);
    usage->segment_count++;
    usage->trapped += trapped_in_segment(heap, segment);

    for (size_t i = 0; i < segment->block_count; i++) {
        const struct block *block = heap_block(heap, segment, i);
        if (block->state == BLOCK_ALLOCATED)
            usage->categories[block_category(heap, block)] += block->size;
        if (block->state == BLOCK_INACTIVE)
            TRY(add_free_block(usage, stream_pools, segment, block->size));
    }
    return NULL;
}

static int compare_free_spaces(const void *left, const void *right)
{
    const struct free_space *a = left, *b = right;
    if (a->bytes != b->bytes)
        return COMPARE(b->bytes, a->bytes);
    if (a->stream != b->stream)
        return COMPARE(a->stream, b->stream);
    return a->pool[0] != b->pool[0] ? COMPARE(a->pool[0], b->pool[0])
                                    : COMPARE(a->pool[1], b->pool[1]);
}

struct error *heap_usage_init(struct heap_usage *usage, const struct heap_view *view)
{
    const struct heap *heap = view->heap;
    *usage = (struct heap_usage){0};
    CLEANUP(intern_deinit) struct intern_table stream_pools = {0};
    for (size_t i = 0; i < heap->segments.count; i++) {
        if (selection_has_segment(&view->selection, &heap->segments.items[i]))
            TRY(add_segment(usage, &stream_pools, heap, &heap->segments.items[i]));
    }
    VEC_SORT(&usage->free, compare_free_spaces);
    return NULL;
}
