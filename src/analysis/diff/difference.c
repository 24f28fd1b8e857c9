#include "analysis/diff/difference.h"

#include "analysis/diff/source_lines.h"
#include "analysis/profile_sum.h"
#include "analysis/ranking.h"

void difference_deinit(struct difference *difference)
{
    line_mapping_deinit(&difference->mapping);
    arena_deinit(&difference->arena);
    changes_deinit(&difference->changes);
}

struct error *difference_map_lines(struct difference *difference)
{
    CLEANUP(snapshot_lines_deinit) struct snapshot_lines before = {0}, after = {0};
    TRY(snapshot_lines_init(&before, difference->before.analysis, &difference->before.view));
    TRY(snapshot_lines_init(&after, difference->after.analysis, &difference->after.view));
    return map_lines(&before.source_lines, &after.source_lines, &difference->mapping);
}

struct error *difference_rank(struct difference *difference)
{
    const struct side *before = &difference->before, *after = &difference->after;
    struct arena *arena = &difference->arena;
    TRY(rank_blocks(before->analysis, &before->view, SIZE_MAX, arena, &difference->before_sites));
    TRY(rank_blocks(after->analysis, &after->view, SIZE_MAX, arena, &difference->after_sites));
    return find_changes(&difference->before_sites, &difference->after_sites, &difference->mapping,
                        &difference->changes);
}

static struct error *add_side(struct profile_sum *sum, const struct side *side, enum view_kind kind,
                              const struct addend *addend)
{
    CLEANUP(profile_deinit) struct profile profile = {0};
    TRY(profile_heap(side->analysis, &side->view, kind, &profile));
    return profile_sum_add(sum, &profile, addend);
}

static struct error *add_owners(struct profile_sum *sum, struct side side,
                                const struct addend *addend)
{
    if (!side.view.selection.states)
        side.view.selection.states = BIT(BLOCK_ALLOCATED);
    return add_side(sum, &side, VIEW_OWNERS, addend);
}

struct error *profile_difference(const struct difference *difference, struct profile *ret)
{
    CLEANUP(profile_sum_deinit) struct profile_sum sum = {.profile = ret};
    ret->is_differential = true;
    TRY(add_owners(&sum, difference->after, &(struct addend){0}));
    return add_owners(&sum, difference->before,
                      &(struct addend){.is_before = true, .mapping = &difference->mapping});
}

struct segment_key {
    uint64_t address, size;
};

static struct segment_key key_of(const struct heap *heap, const struct segment *segment)
{
    struct totals totals = segment_totals(heap, segment);
    return (struct segment_key){segment->address.bits, totals.reserved};
}

static void free_segments(struct heap *heap)
{
    VEC_DEINIT(&heap->segments);
}

static struct error *add_unshared(struct profile_sum *sum, struct side side,
                                  const struct heap_view *other, const char *root)
{
    CLEANUP(intern_deinit) struct intern_table keys = {0};
    uint32_t id;
    for (size_t i = 0; i < other->heap->segments.count; i++) {
        const struct segment *segment = &other->heap->segments.items[i];
        struct segment_key key = key_of(other->heap, segment);
        if (selection_has_device(&other->selection, segment->device))
            TRY(intern(&keys, KEY_OF(key), &id));
    }

    /* It has segments of its own, which refer to the blocks of the side's heap. */
    const struct heap *heap = side.view.heap;
    CLEANUP(free_segments)
    struct heap unshared = {
        .blocks = heap->blocks, .history = heap->history, .allocations = heap->allocations};
    for (size_t i = 0; i < heap->segments.count; i++) {
        struct segment_key key = key_of(heap, &heap->segments.items[i]);
        if (!intern_find(&keys, KEY_OF(key), &id))
            TRY(VEC_PUSH(&unshared.segments, heap->segments.items[i]));
    }

    side.view.heap = &unshared;
    return selection_totals(&side.view.selection, &unshared).reserved
               ? add_side(sum, &side, VIEW_SEGMENTS, &(struct addend){.root = root})
               : NULL;
}

struct error *profile_unshared_segments(const struct difference *difference, struct profile *ret)
{
    CLEANUP(profile_sum_deinit) struct profile_sum sum = {.profile = ret};
    TRY(add_unshared(&sum, difference->before, &difference->after.view, "only_before"));
    TRY(add_unshared(&sum, difference->after, &difference->before.view, "only_after"));

    /* A site's sum over both sides would mean nothing. */
    for (size_t i = 0; i < ret->labels.count; i++)
        ret->labels.items[i].site_bytes = 0;
    return NULL;
}
