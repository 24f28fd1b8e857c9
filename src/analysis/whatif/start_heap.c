/* The segments with which a late log begins, in the form that the simulator takes. */
#include "analysis/whatif/builder.h"

/** A snapshot shows each mapped stretch of an expandable segment as a segment of its own. */
static bool continues(const struct restored_segment *earlier, const struct restored_segment *later)
{
    return earlier->is_expandable && later->is_expandable && earlier->queue == later->queue &&
           earlier->is_small == later->is_small;
}

static struct error *add_segment(struct workload_builder *builder, const struct heap *heap,
                                 const struct segment *segment, struct restored_block *blocks)
{
    struct workload *workload = builder->workload;
    for (size_t i = 0; i < segment->block_count; i++) {
        const struct block *block = heap_block(heap, segment, i);
        const struct allocation *allocation = block_allocation(heap, block);
        blocks[i] = (struct restored_block){
            block->address, block->size,
            allocation ? (uint32_t)(allocation - workload->replay->allocations.items) : NO_INDEX};
    }

    struct restored_segment added = {
        0,      segment->is_small,   segment->is_expandable, segment->address.bits,
        blocks, segment->block_count};
    TRY(find_queue(builder, segment->pool, segment->stream.bits, &added.queue));
    if (!workload->start_segments.count || !continues(&VEC_LAST(&workload->start_segments), &added))
        return VEC_PUSH(&workload->start_segments, added);
    VEC_LAST(&workload->start_segments).block_count += added.block_count;
    return NULL;
}

struct error *add_start_heap(struct workload_builder *builder, struct seeker *seeker)
{
    const struct heap *heap;
    TRY(seek_heap(seeker, LOG_START, &heap));
    TRY(ALLOCATE(&builder->workload->start_blocks, heap->blocks.count));

    struct restored_block *blocks = builder->workload->start_blocks;
    for (size_t i = 0; i < heap->segments.count; i++) {
        const struct segment *segment = &heap->segments.items[i];
        if (segment->block_count)
            TRY(add_segment(builder, heap, segment, blocks));
        blocks += segment->block_count;
    }
    return NULL;
}
