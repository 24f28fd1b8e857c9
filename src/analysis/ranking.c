#include "analysis/ranking.h"

#include "analysis/heap_usage.h"

void ranking_deinit(struct ranking *ranking)
{
    VEC_DEINIT(&ranking->rows);
    intern_deinit(&ranking->via_keys);
    VEC_DEINIT(&ranking->via_bytes);
}

static struct error *add_via(struct ranking *ranking, const struct attributed *owner,
                             uint64_t bytes)
{
    uint32_t key[] = {owner->name, owner->via};
    uint32_t id;
    TRY(intern(&ranking->via_keys, KEY_OF(key), &id));
    if (id == ranking->via_bytes.count)
        TRY(VEC_PUSH(&ranking->via_bytes, 0));
    ranking->via_bytes.items[id] += bytes;
    return NULL;
}

static struct error *ranking_add(struct ranking *ranking, struct owner owner, uint64_t bytes)
{
    struct attributed found;
    TRY(attribute(ranking->attribution, owner, &found));
    if (!found.is_selected)
        return NULL;

    while (ranking->rows.count <= found.name)
        TRY(VEC_PUSH(&ranking->rows, (struct ranked){.name = (uint32_t)ranking->rows.count}));

    bytes = MIN(bytes, UINT64_MAX - ranking->total);
    ranking->total += bytes;
    ranking->count++;
    ranking->rows.items[found.name].bytes += bytes;
    ranking->rows.items[found.name].count++;
    return found.via == NO_INDEX ? NULL : add_via(ranking, &found, bytes);
}

struct error *ranking_add_heap(struct ranking *ranking, const struct heap *heap,
                               const struct selection *selection)
{
    unsigned states = selection->states ? selection->states : BIT(BLOCK_ALLOCATED);
    for (size_t i = 0; i < heap->segments.count; i++) {
        const struct segment *segment = &heap->segments.items[i];
        for (size_t j = 0; selection_has_segment(selection, segment) && j < segment->block_count;
             j++) {
            const struct block *block = heap_block(heap, segment, j);
            if (states & BIT(block->state))
                TRY(ranking_add(ranking, owner_of_block(segment, block), block->size));
        }
    }
    return NULL;
}

struct error *ranking_add_churn(struct ranking *ranking, const struct replay *replay,
                                const struct selection *selection)
{
    for (size_t i = 0; i < replay->allocations.count; i++) {
        const struct allocation *allocation = &replay->allocations.items[i];
        if (allocation->is_logged && selection_has_stream(selection, allocation->stream))
            TRY(ranking_add(ranking, owner_of_allocation(allocation), allocation->size));
    }
    return NULL;
}

static struct error *add_pins(struct ranking *ranking, const struct heap *heap,
                              const struct segment *segment)
{
    uint64_t trapped = trapped_in_segment(heap, segment), pins = 0;
    for (size_t i = 0; trapped && i < segment->block_count; i++)
        pins += heap_block(heap, segment, i)->state != BLOCK_INACTIVE;

    for (size_t i = 0; pins; i++) {
        const struct block *block = heap_block(heap, segment, i);
        if (block->state == BLOCK_INACTIVE)
            continue;
        uint64_t part = trapped / pins--;
        trapped -= part;
        TRY(ranking_add(ranking, owner_of_block(segment, block), part));
    }
    return NULL;
}

struct error *ranking_add_pins(struct ranking *ranking, const struct heap *heap,
                               const struct selection *selection)
{
    for (size_t i = 0; i < heap->segments.count; i++) {
        if (selection_has_segment(selection, &heap->segments.items[i]))
            TRY(add_pins(ranking, heap, &heap->segments.items[i]));
    }
    return NULL;
}

static void keep_if_largest(struct ranked *row, struct share via)
{
    size_t at = row->via_count;
    for (; at > 0 && row->vias[at - 1].bytes < via.bytes; at--) {
        if (at < MAX_VIAS)
            row->vias[at] = row->vias[at - 1];
    }
    if (at < MAX_VIAS)
        row->vias[at] = via;
    row->via_count = MIN(row->via_count + 1, (size_t)MAX_VIAS);
}

static int compare_rows(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;
    if (a->bytes != b->bytes)
        return COMPARE(b->bytes, a->bytes);
    return slice_compare(a->text, b->text);
}

static void ranking_sort(struct ranking *ranking)
{
    for (uint32_t id = 0; id < ranking->via_bytes.count; id++) {
        const uint32_t *key = intern_key_ids(&ranking->via_keys, id).ids;
        keep_if_largest(&ranking->rows.items[key[0]],
                        (struct share){key[1], ranking->via_bytes.items[id]});
    }

    size_t kept = 0;
    for (size_t i = 0; i < ranking->rows.count; i++) {
        struct ranked row = ranking->rows.items[i];
        row.text = attribution_text(ranking->attribution, row.name);
        if (row.count)
            ranking->rows.items[kept++] = row;
    }
    ranking->rows.count = kept;
    if (kept)
        qsort(ranking->rows.items, kept, sizeof(struct ranked), compare_rows);
}

struct error *site_from_name(const struct attribution *attribution, uint32_t name,
                             struct arena *arena, struct site *ret)
{
    struct frame frame = {.filename = slice_of("")};
    profile_place(&attribution->profile, name, &frame);
    *ret = (struct site){.line = frame.line.bits};
    TRY(arena_copy_text(arena, frame.filename, &ret->path));
    return arena_copy_text(arena, attribution_text(attribution, name), &ret->name);
}

static struct error *copy_row(const struct ranking *ranking, const struct ranked *row,
                              struct arena *arena, struct site *ret)
{
    TRY(site_from_name(ranking->attribution, row->name, arena, ret));
    ret->bytes = row->bytes;
    ret->count = row->count;
    ret->vias = arena_allocate(arena, row->via_count * sizeof(*ret->vias));
    if (!ret->vias)
        return error_no_memory();

    for (; ret->via_count < row->via_count; ret->via_count++) {
        const struct share *via = &row->vias[ret->via_count];
        ret->vias[ret->via_count].bytes = via->bytes;
        TRY(arena_copy_text(arena, attribution_text(ranking->attribution, via->name),
                            &ret->vias[ret->via_count].name));
    }
    return NULL;
}

struct error *ranking_to_sites(struct ranking *ranking, size_t most, struct arena *arena,
                               struct sites *ret)
{
    ranking_sort(ranking);
    size_t count = MIN(most, ranking->rows.count);
    *ret = (struct sites){arena_allocate(arena, count * sizeof(struct site)),
                          0,
                          ranking->total,
                          ranking->total,
                          ranking->count,
                          ranking->rows.count - count};
    if (!ret->items)
        return error_no_memory();

    for (; ret->count < count; ret->count++) {
        TRY(copy_row(ranking, &ranking->rows.items[ret->count], arena, &ret->items[ret->count]));
        ret->other -= ret->items[ret->count].bytes;
        ret->other_blocks -= ret->items[ret->count].count;
    }
    return NULL;
}
