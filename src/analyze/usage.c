#include "analyze/usage.h"

void heap_usage_deinit(struct heap_usage *usage)
{
    VEC_DEINIT(&usage->free);
}

double heap_fragmentation(const struct heap_usage *usage)
{
    return usage->totals.reserved ? (double)usage->trapped / (double)usage->totals.reserved : 0;
}

/** An expandable segment can give back every whole granule; an ordinary one only all of itself. */
static uint64_t trapped_part(const struct segment *segment, const struct block *block)
{
    if (!segment->is_expandable)
        return block->size;

    uint64_t granule = segment->is_small ? SMALL_SEGMENT : LARGE_SEGMENT;
    uint64_t offset = block->address - segment->address.bits;
    uint64_t first = (offset + granule - 1) / granule, end = (offset + block->size) / granule;
    return block->size - (end > first ? (end - first) * granule : 0);
}

uint64_t trapped_in_segment(const struct heap *heap, const struct segment *segment)
{
    uint64_t trapped = 0;
    bool has_live_blocks = false;
    for (size_t i = 0; i < segment->block_count; i++) {
        const struct block *block = heap_block(heap, segment, i);
        if (block->state == BLOCK_INACTIVE)
            trapped += trapped_part(segment, block);
        else
            has_live_blocks = has_live_blocks || block->size;
    }
    return has_live_blocks ? trapped : 0;
}

static struct error *add_free_block(struct heap_usage *usage, struct intern_table *lanes,
                                    const struct segment *segment, uint64_t size)
{
    uint64_t key[] = {segment->stream.bits, segment->pool[0], segment->pool[1]};
    uint32_t id;
    TRY(intern(lanes, KEY_OF(key), &id));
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

static struct error *add_segment(struct heap_usage *usage, struct intern_table *lanes,
                                 const struct heap *heap, const struct segment *segment)
{
    totals_add_segment(&usage->totals, heap, segment);
    usage->segment_count++;
    usage->trapped += trapped_in_segment(heap, segment);

    for (size_t i = 0; i < segment->block_count; i++) {
        const struct block *block = heap_block(heap, segment, i);
        if (block->state == BLOCK_ALLOCATED)
            usage->categories[block->category] += block->size;
        if (block->state == BLOCK_INACTIVE)
            TRY(add_free_block(usage, lanes, segment, block->size));
    }
    return NULL;
}

static int compare_free_spaces(const void *left, const void *right)
{
    const struct free_space *a = left, *b = right;
    if (a->bytes != b->bytes)
        return a->bytes > b->bytes ? -1 : 1;
    return memcmp(a, b, sizeof(*a));
}

struct error *heap_usage_init(struct heap_usage *usage, const struct heap *heap, int32_t device)
{
    *usage = (struct heap_usage){0};
    struct intern_table lanes = {0};
    struct error *err = NULL;
    for (size_t i = 0; i < heap->segments.count && !err; i++) {
        if (heap->segments.items[i].device == device)
            err = add_segment(usage, &lanes, heap, &heap->segments.items[i]);
    }
    intern_deinit(&lanes);

    if (usage->free.count)
        qsort(usage->free.items, usage->free.count, sizeof(struct free_space), compare_free_spaces);
    return err;
}

uint64_t histogram_bound(const struct histogram *histogram, size_t bin)
{
    uint64_t bound = bin ? histogram->first_bound : 0;
    while (bin-- > 1)
        bound *= histogram->factor;
    return bound;
}

static void histogram_add(struct histogram *histogram, uint64_t value, uint64_t bytes)
{
    size_t bin = 0;
    for (uint64_t bound = histogram->first_bound; bin + 1 < HISTOGRAM_BINS && value >= bound;
         bound *= histogram->factor)
        bin++;
    histogram->counts[bin]++;
    histogram->bytes[bin] += bytes;
}

static uint64_t lifetime_of(const struct replay *replay, const struct allocation *allocation)
{
    if (!replay->has_times)
        return (uint64_t)(allocation->released - allocation->born);
    int64_t microseconds =
        replay->events[allocation->released].time_us - replay->events[allocation->born].time_us;
    return (uint64_t)MAX(microseconds, 0);
}

struct log_usage log_usage_of(const struct replay *replay)
{
    struct log_usage usage = {.sizes = {.first_bound = 1024, .factor = 4},
                              .lifetimes = {.first_bound = 10, .factor = 10}};
    for (int32_t i = 0; i < replay->event_count; i++)
        usage.oom_count += replay->events[i].action == ACTION_OOM;

    for (size_t i = 0; i < replay->allocations.count; i++) {
        const struct allocation *allocation = &replay->allocations.items[i];
        bool is_logged = allocation->is_logged;
        bool is_freed =
            allocation->released > allocation->born && allocation->released < replay->event_count;

        usage.allocation_count += is_logged;
        usage.allocated_bytes += is_logged ? allocation->size : 0;
        usage.free_count += is_freed;
        usage.freed_bytes += is_freed ? allocation->size : 0;
        if (is_logged || (replay->event_count == 0 && allocation->released == NEVER)) {
            usage.largest = MAX(usage.largest, allocation->size);
            histogram_add(&usage.sizes, allocation->size, allocation->size);
        }
        if (is_logged && is_freed)
            histogram_add(&usage.lifetimes, lifetime_of(replay, allocation), allocation->size);
    }
    return usage;
}
