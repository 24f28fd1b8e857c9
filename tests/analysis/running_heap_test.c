#include "support.h"

#include "analysis/heap_usage.h"
#include "analysis/ranking.h"
#include "analysis/running_sites.h"

enum {
    LOGS = 30,
    EVENTS = 1500,
    MIB = 1 << 20,
    SHOWN_SITES = 3,
};

static uint64_t draw(uint64_t *state, uint64_t limit)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (*state >> 33) % limit;
}

static void add_event(struct buffer *json, uint64_t *random, const char *action, uint64_t place,
                      uint64_t size)
{
    buffer_format(json, "{\"action\": \"%s\", \"addr\": %zu, \"size\": %zu, \"stream\": %d, ",
                  action, (size_t)((1000 + place) * MIB), (size_t)(size * MIB), place >= 300);
    buffer_format(json,
                  "\"frames\": [{\"filename\": \"/lib/site-packages/torch/nn.py\", \"line\": %d, "
                  "\"name\": \"via\"}, ",
                  (int)draw(random, 5));
    buffer_format(json, "{\"filename\": \"job.py\", \"line\": %d, \"name\": \"site\"}]},",
                  (int)draw(random, 6));
}

/** Blocks of a few sizes, so that sites tie. Some mappings are not whole granules. */
static void add_random_event(struct buffer *json, uint64_t *random)
{
    static const char *const OF_BLOCKS[] = {"alloc", "alloc", "free_requested", "free_completed"};
    static const char *const OF_SEGMENTS[] = {"segment_map", "segment_map", "segment_unmap",
                                              "segment_alloc", "segment_free"};
    if (draw(random, 8)) {
        uint64_t place = 4 * draw(random, 100);
        add_event(json, random, OF_BLOCKS[draw(random, 4)], place, place % 8 ? 2 : 4);
        return;
    }

    const char *action = OF_SEGMENTS[draw(random, 5)];
    uint64_t unit = draw(random, 6) ? 20 : 4, place = unit * draw(random, 600 / unit);
    add_event(json, random, action, place, unit * (1 + draw(random, 3)));
}

/** The log contradicts itself all the time, which a replay must bear. */
static void load_random_log(uint64_t *random, struct loaded *loaded)
{
    CLEANUP(buffer_deinit) struct buffer json = {0};
    struct slice text;
    buffer_add_text(&json, "{\"segments\": [], \"device_traces\": [[");
    for (size_t i = 0; i < EVENTS; i++)
        add_random_event(&json, random);
    buffer_truncate(&json, json.bytes.count - 1);
    buffer_add_text(&json, "]]}");
    must(buffer_finish(&json, &text));
    must(load_history(text, loaded));
}

struct class_figures {
    uint64_t reserved, free_bytes, free_count, idle, largest;
};

static struct class_figures figures_in(const struct heap *heap, const struct segment_class *class)
{
    struct class_figures figures = {0};
    for (size_t i = 0; i < heap->segments.count; i++) {
        const struct segment *segment = &heap->segments.items[i];
        if (segment->stream.bits != class->stream || segment->is_small != class->is_small ||
            segment->is_expandable != class->is_expandable ||
            segment->is_pool_unknown != class->is_pool_unknown)
            continue;

        struct totals totals = segment_totals(heap, segment);
        figures.reserved += totals.reserved;
        figures.free_bytes += totals.reserved - totals.active;
        figures.idle += totals.reserved - totals.active - trapped_in_segment(heap, segment);
        for (size_t j = 0; j < segment->block_count; j++) {
            const struct block *block = heap_block(heap, segment, j);
            figures.free_count += block->state == BLOCK_INACTIVE;
            figures.largest =
                MAX(figures.largest, block->state == BLOCK_INACTIVE ? block->size : 0);
        }
    }
    return figures;
}

static bool has_same_figures(const struct running_heap *running, const struct heap_view *view)
{
    uint64_t reserved = 0;
    for (size_t i = 0; i < running->classes.count; i++) {
        const struct segment_class *class = &running->classes.items[i];
        struct class_figures expected = figures_in(view->heap, class);
        struct class_figures actual = {
            class->reserved, class->free_bytes, class->free_count, class->idle,
            class->free_sizes.count ? VEC_LAST(&class->free_sizes).size : 0};
        if (memcmp(&actual, &expected, sizeof(actual)) != 0)
            return false;
        reserved += class->reserved;
    }
    return reserved == view->totals.reserved &&
           memcmp(&running->totals, &view->totals, sizeof(view->totals)) == 0;
}

static bool finds_every_free_block(const struct running_heap *running, const struct heap *heap)
{
    for (size_t i = 0; i < heap->blocks.count; i++) {
        const struct block *block = &heap->blocks.items[i];
        uint64_t size = 0;
        find_free_block(running, block->address + (i % 2 ? block->size - 1 : 0), &size);
        if (size != (block->state == BLOCK_INACTIVE ? block->size : 0))
            return false;
    }
    return true;
}

static bool is_same_site(const struct site *a, const struct site *b)
{
    bool is_same = !slice_compare(a->name, b->name) && a->bytes == b->bytes &&
                   a->count == b->count && a->via_count == b->via_count;
    for (size_t i = 0; is_same && i < a->via_count; i++)
        is_same = !slice_compare(a->vias[i].name, b->vias[i].name) &&
                  a->vias[i].bytes == b->vias[i].bytes;
    return is_same;
}

static bool has_same_sites(struct running_sites *running, struct analysis *analysis,
                           const struct heap_view *view)
{
    CLEANUP(arena_deinit) struct arena arena = {0};
    struct sites a, b;
    must(running_sites_rank(running, SHOWN_SITES, &arena, &a));
    must(rank_blocks(analysis, view, SHOWN_SITES, &arena, &b));

    bool is_same = a.count == b.count && a.total == b.total && a.total_blocks == b.total_blocks &&
                   a.other == b.other && a.other_blocks == b.other_blocks &&
                   a.other_count == b.other_count;
    for (size_t i = 0; is_same && i < a.count; i++)
        is_same = is_same_site(&a.items[i], &b.items[i]);
    return is_same;
}

static void compare_with_seeks(struct analysis *analysis, uint64_t *random, uint64_t longest_move)
{
    struct analysed_device *device = analysis->devices.items;
    CLEANUP(running_heap_deinit) struct running_heap heap = running_heap_of(&device->replay);
    CLEANUP(running_sites_deinit) struct running_sites sites = {0};
    must(analysis_names(analysis, BY_SITE, &sites.names));

    for (int32_t event = -1; (event += 1 + (int32_t)draw(random, longest_move)) < EVENTS;) {
        struct heap_view view;
        must(running_heap_move(&heap, event));
        must(running_sites_follow(&sites, &heap));
        must(view_device_heap(analysis, device, event, &view));
        if (!has_same_figures(&heap, &view) || !finds_every_free_block(&heap, view.heap))
            cr_assert_fail("the figures differ at event %d", (int)event);
        if (!has_same_sites(&sites, analysis, &view))
            cr_assert_fail("the sites differ at event %d", (int)event);
    }
}

Test(running_heap, has_the_figures_and_the_sites_of_a_seek_after_short_and_long_moves)
{
    for (uint64_t seed = 0; seed < LOGS; seed++) {
        uint64_t random = seed;
        CLEANUP(loaded_deinit) struct loaded loaded;
        CLEANUP(analysis_deinit) struct analysis analysis;
        load_random_log(&random, &loaded);
        must(analysis_init(&analysis, &loaded.snapshot, &(struct query){0}, &loaded.warnings));
        must(analysis_replay(&analysis));
        compare_with_seeks(&analysis, &random, 1 + seed % 3 * seed);
    }
}
