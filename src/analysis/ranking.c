#include "analysis/ranking.h"

#include "analysis/heap_usage.h"
#include "replay/log_notes.h"

struct ranking {
    struct owner_names *names;
    uint64_t total; /* Stops at 2^64 - 1, which only the churn of a forged log can reach. */
    uint64_t count;
    VEC(struct ranked_site) rows; /* By name, until they are sorted. */

    struct intern_table via_keys; /* (name, via), whose id is an index of `via_bytes`. */
    VEC(uint64_t) via_bytes;
};

static void ranking_deinit(struct ranking *ranking)
{
    VEC_DEINIT(&ranking->rows);
    intern_deinit(&ranking->via_keys);
    VEC_DEINIT(&ranking->via_bytes);
}

static struct error *add_via(struct ranking *ranking, const struct owner_name *owner,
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
    struct owner_name found;
    TRY(name_owner(ranking->names, owner, &found));
    if (!found.is_selected)
        return NULL;

    while (ranking->rows.count <= found.name)
        TRY(VEC_PUSH(&ranking->rows, (struct ranked_site){.name = (uint32_t)ranking->rows.count}));

    bytes = MIN(bytes, UINT64_MAX - ranking->total);
    ranking->total += bytes;
    ranking->count++;
    ranking->rows.items[found.name].bytes += bytes;
    ranking->rows.items[found.name].count++;
    return found.via == NO_INDEX ? NULL : add_via(ranking, &found, bytes);
}

static void keep_if_largest(struct ranked_site *row, struct ranked_via via)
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
    const struct ranked_site *a = left, *b = right;
    if (a->bytes != b->bytes)
        return COMPARE(b->bytes, a->bytes);
    return slice_compare(a->text, b->text);
}

static void ranking_sort(struct ranking *ranking)
{
    for (uint32_t id = 0; id < ranking->via_bytes.count; id++) {
        const uint32_t *key = intern_key_ids(&ranking->via_keys, id).ids;
        keep_if_largest(&ranking->rows.items[key[0]],
                        (struct ranked_via){key[1], ranking->via_bytes.items[id]});
    }

    size_t kept = 0;
    for (size_t i = 0; i < ranking->rows.count; i++) {
        struct ranked_site row = ranking->rows.items[i];
        row.text = owner_text(ranking->names, row.name);
        if (row.count)
            ranking->rows.items[kept++] = row;
    }
    ranking->rows.count = kept;
    if (kept)
        qsort(ranking->rows.items, kept, sizeof(struct ranked_site), compare_rows);
}

struct error *site_from_name(const struct owner_names *names, uint32_t name, struct arena *arena,
                             struct site *ret)
{
    struct frame frame = {.filename = slice_of("")};
    profile_place(&names->profile, name, &frame);
    *ret = (struct site){.line = frame.line.bits};
    TRY(arena_copy_text(arena, frame.filename, &ret->path));
    return arena_copy_text(arena, owner_text(names, name), &ret->name);
}

struct error *site_from_ranked(const struct owner_names *names, const struct ranked_site *row,
                               struct arena *arena, struct site *ret)
{
    TRY(site_from_name(names, row->name, arena, ret));
    ret->bytes = row->bytes;
    ret->count = row->count;
    ret->vias = arena_allocate(arena, row->via_count * sizeof(*ret->vias));
    if (!ret->vias)
        return error_no_memory();

    for (; ret->via_count < row->via_count; ret->via_count++) {
        const struct ranked_via *via = &row->vias[ret->via_count];
        ret->vias[ret->via_count].bytes = via->bytes;
        TRY(arena_copy_text(arena, owner_text(names, via->name), &ret->vias[ret->via_count].name));
    }
    return NULL;
}

static struct error *ranking_to_sites(struct ranking *ranking, size_t most, struct arena *arena,
                                      struct sites *ret)
{
    ranking_sort(ranking);
    size_t count = MIN(most, ranking->rows.count);
    *ret = (struct sites){arena_allocate(arena, count * sizeof(struct site)),
                          0,
                          ranking->total,
                          ranking->count,
                          ranking->total,
                          ranking->count,
                          ranking->rows.count - count};
    if (!ret->items)
        return error_no_memory();

    for (; ret->count < count; ret->count++) {
        TRY(site_from_ranked(ranking->names, &ranking->rows.items[ret->count], arena,
                             &ret->items[ret->count]));
        ret->other -= ret->items[ret->count].bytes;
        ret->other_blocks -= ret->items[ret->count].count;
    }
    return NULL;
}

struct error *rank_blocks(struct analysis *analysis, const struct heap_view *view, size_t most,
                          struct arena *arena, struct sites *ret)
{
    CLEANUP(ranking_deinit) struct ranking ranking = {0};
    TRY(analysis_names(analysis, analysis->query.by, &ranking.names));
    for (struct block_cursor cursor = {.view = view}; next_block(&cursor);)
        TRY(ranking_add(&ranking, owner_of_block(view->heap, cursor.segment, cursor.block),
                        cursor.block->size));
    return ranking_to_sites(&ranking, most, arena, ret);
}

struct error *rank_pins(struct analysis *analysis, const struct heap_view *view, size_t most,
                        struct arena *arena, struct sites *ret)
{
    AUTO_FREE struct pins pins = {0};
    TRY(find_pins(view, &pins));

    CLEANUP(ranking_deinit) struct ranking ranking = {0};
    TRY(analysis_names(analysis, analysis->query.by, &ranking.names));
    for (size_t i = 0; i < pins.list.count; i++) {
        const struct pin *pin = &pins.list.items[i];
        TRY(ranking_add(&ranking, owner_of_block(view->heap, pin->segment, pin->block),
                        pin->bytes));
    }
    return ranking_to_sites(&ranking, most, arena, ret);
}

static struct error *add_churn(struct ranking *ranking, const struct replay *replay,
                               const struct selection *selection)
{
    for (size_t i = 0; i < replay->allocations.count; i++) {
        const struct allocation *allocation = &replay->allocations.items[i];
        if (allocation->is_logged && selection_has_stream(selection, allocation->stream))
            TRY(ranking_add(ranking, owner_of_allocation(replay, allocation), allocation->size));
    }
    return NULL;
}

struct error *rank_churn(struct analysis *analysis, size_t most, struct arena *arena,
                         struct sites *ret)
{
    CLEANUP(ranking_deinit) struct ranking ranking = {0};
    TRY(analysis_replay(analysis));
    TRY(analysis_names(analysis, analysis->query.by, &ranking.names));

    bool has_log = false;
    for (size_t i = 0; i < analysis->devices.count; i++) {
        const struct replay *replay = &analysis->devices.items[i].replay;
        if (!replay->event_count || (has_log && replay->device == HOST_DEVICE))
            continue;
        has_log = true;
        TRY(warn_of_contradictions(replay, analysis->notes));
        TRY(add_churn(&ranking, replay, &analysis->query.selection));
    }
    return has_log ? ranking_to_sites(&ranking, most, arena, ret)
                   : error_no_history(analysis->snapshot->producer);
}
