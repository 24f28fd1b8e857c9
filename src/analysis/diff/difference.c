#include "analysis/diff/difference.h"

#include "analysis/diff/source_lines.h"
#include "analysis/profile_sum.h"
#include "analysis/ranking.h"

void difference_deinit(struct difference *difference)
{
    line_mapping_deinit(&difference->mapping);
    arena_deinit(&difference->arena);
    VEC_DEINIT(&difference->changes.list);
}

struct error *difference_map_lines(struct difference *difference,
                                   const struct stack_options *options)
{
    struct snapshot_lines before = {0}, after = {0};
    struct error *err =
        snapshot_lines_init(&before, difference->before.stacks, difference->before.scene, options);
    if (!err)
        err =
            snapshot_lines_init(&after, difference->after.stacks, difference->after.scene, options);
    if (!err)
        err = map_lines(&before.source_lines, &after.source_lines, &difference->mapping);
    snapshot_lines_deinit(&before);
    snapshot_lines_deinit(&after);
    return err;
}

static struct error *list_sites(const struct side *side, const struct stack_options *options,
                                enum dimension by, struct arena *arena, struct sites *ret)
{
    struct attribution attribution;
    struct ranking ranking = {.attribution = &attribution};
    struct error *err = attribution_init(&attribution, side->stacks, options, by);
    if (!err)
        err = ranking_add_heap(&ranking, side->scene->heap, &side->scene->selection);
    if (!err)
        err = ranking_to_sites(&ranking, SIZE_MAX, arena, ret);
    ranking_deinit(&ranking);
    attribution_deinit(&attribution);
    return err;
}

struct error *difference_rank(struct difference *difference, const struct stack_options *options,
                              enum dimension by)
{
    struct arena *arena = &difference->arena;
    TRY(list_sites(&difference->before, options, by, arena, &difference->before_sites));
    TRY(list_sites(&difference->after, options, by, arena, &difference->after_sites));
    return find_changes(&difference->before_sites, &difference->after_sites, &difference->mapping,
                        &difference->changes);
}

static struct error *add_view(struct profile_sum *sum, const struct side *side,
                              const struct view_options *options, const struct addend *addend)
{
    struct profile view = {0};
    struct error *err = view_build(side->stacks, side->scene, options, &view, side->warnings);
    if (!err)
        err = profile_sum_add(sum, &view, addend);
    profile_deinit(&view);
    return err;
}

static struct error *add_owners(struct profile_sum *sum, struct side side,
                                struct view_options options, const struct addend *addend)
{
    struct scene scene = *side.scene;
    if (!scene.selection.states)
        scene.selection.states = BIT(BLOCK_ALLOCATED);
    side.scene = &scene;
    options.kind = VIEW_OWNERS;
    return add_view(sum, &side, &options, addend);
}

struct error *difference_profile(const struct difference *difference,
                                 const struct view_options *options, struct profile *ret)
{
    struct profile_sum sum = {.profile = ret};
    ret->is_differential = true;

    struct error *err = add_owners(&sum, difference->after, *options, &(struct addend){0});
    if (!err)
        err = add_owners(&sum, difference->before, *options,
                         &(struct addend){.is_before = true, .mapping = &difference->mapping});
    profile_sum_deinit(&sum);
    return err;
}

struct segment_key {
    uint64_t address, size;
};

static struct segment_key key_of(const struct heap *heap, const struct segment *segment)
{
    struct totals totals = segment_totals(heap, segment);
    return (struct segment_key){segment->address.bits, totals.reserved};
}

/** `ret` gets segments of its own, which refer to the blocks of the scene's heap. */
static struct error *find_unshared(const struct scene *scene, const struct scene *other,
                                   struct intern_table *keys, struct heap *ret)
{
    uint32_t id;
    for (size_t i = 0; i < other->heap->segments.count; i++) {
        const struct segment *segment = &other->heap->segments.items[i];
        struct segment_key key = key_of(other->heap, segment);
        if (selection_has_device(&other->selection, segment->device))
            TRY(intern(keys, KEY_OF(key), &id));
    }

    for (size_t i = 0; i < scene->heap->segments.count; i++) {
        const struct segment *segment = &scene->heap->segments.items[i];
        struct segment_key key = key_of(scene->heap, segment);
        if (!intern_find(keys, KEY_OF(key), &id))
            TRY(VEC_PUSH(&ret->segments, *segment));
    }
    return NULL;
}

static struct error *add_unshared(struct profile_sum *sum, struct side side,
                                  const struct side *other, struct view_options options,
                                  const char *root)
{
    struct intern_table keys = {0};
    struct scene scene = *side.scene;
    struct heap heap = *scene.heap;
    memset(&heap.segments, 0, sizeof(heap.segments));
    struct error *err = find_unshared(&scene, other->scene, &keys, &heap);

    scene.heap = &heap;
    side.scene = &scene;
    options.kind = VIEW_SEGMENTS;
    if (!err && selection_totals(&scene.selection, &heap).reserved)
        err = add_view(sum, &side, &options, &(struct addend){.root = root});
    VEC_DEINIT(&heap.segments);
    intern_deinit(&keys);
    return err;
}

struct error *compare_segments(const struct side *before, const struct side *after,
                               const struct view_options *options, struct profile *ret)
{
    struct profile_sum sum = {.profile = ret};
    struct error *err = add_unshared(&sum, *before, after, *options, "only_before");
    if (!err)
        err = add_unshared(&sum, *after, before, *options, "only_after");

    /* A site's sum over both sides would mean nothing. */
    for (size_t i = 0; i < ret->labels.count; i++)
        ret->labels.items[i].site_bytes = 0;
    profile_sum_deinit(&sum);
    return err;
}
