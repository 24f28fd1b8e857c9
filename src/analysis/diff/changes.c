#include "analysis/diff/changes.h"

#include "analysis/diff/site_names.h"
#include "base/number.h"
#include "model/profile.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

void changes_deinit(struct changes *changes)
{
    VEC_DEINIT(&changes->list);
    arena_deinit(&changes->arena);
}

static uint64_t bytes_through(const struct site *site, struct slice via)
{
    for (size_t i = 0; site && i < site->via_count; i++) {
        if (!slice_compare(site->vias[i].name, via))
            return site->vias[i].bytes;
    }
    return site && site->via_count == MAX_VIAS ? site->vias[MAX_VIAS - 1].bytes : 0;
}

static struct slice via_of_growth(const struct site *smaller, const struct site *larger)
{
    struct slice best = slice_of("");
    int64_t most = 0;
    for (size_t i = 0; i < larger->via_count; i++) {
        const struct via *via = &larger->vias[i];
        int64_t growth = change_between(bytes_through(smaller, via->name), via->bytes);
        if (growth > most) {
            best = via->name;
            most = growth;
        }
    }
    return best;
}

/** A site that a list leaves out is taken to have changed as little as possible. */
static uint64_t bytes_in(const struct sites *list, const struct site *site, const struct site *twin)
{
    return site ? site->bytes : MIN(sites_unlisted_at_most(list), twin->bytes);
}

static void measure(struct change *change, const struct sites *before, const struct sites *after)
{
    change->delta = change_between(bytes_in(before, change->before, change->after),
                                   bytes_in(after, change->after, change->before));
    change->is_lower_bound = (!change->before && before->other) || (!change->after && after->other);
    if (change->delta)
        change->via = change->delta > 0 ? via_of_growth(change->before, change->after)
                                        : via_of_growth(change->after, change->before);
}

static struct error *join(const struct sites *before, const struct sites *after,
                          const struct line_mapping *mapping, struct changes *ret)
{
    CLEANUP(intern_deinit) struct intern_table names = {0};
    for (size_t i = 0; i < after->count + before->count; i++) {
        bool is_after = i < after->count;
        const struct site *site = is_after ? &after->items[i] : &before->items[i - after->count];
        struct slice name = is_after ? site->name : line_mapping_apply(mapping, site->name);

        uint32_t id;
        TRY(intern(&names, name, &id));
        if (id >= ret->list.count)
            TRY(VEC_PUSH(&ret->list, (struct change){.name = name}));
        *(is_after ? &ret->list.items[id].after : &ret->list.items[id].before) = site;
    }
    return NULL;
}

static int compare_changes(const void *left, const void *right)
{
    const struct change *a = left, *b = right;
    int order = COMPARE(magnitude_of(b->delta), magnitude_of(a->delta));
    if (!order)
        order = COMPARE(b->delta, a->delta);
    return order ? order : slice_compare(a->name, b->name);
}

struct error *find_changes(const struct sites *before, const struct sites *after,
                           const struct line_mapping *mapping, struct changes *ret)
{
    ret->before = before->total;
    ret->after = after->total;
    TRY(join(before, after, mapping, ret));

    for (size_t i = 0; i < ret->list.count; i++)
        measure(&ret->list.items[i], before, after);
    VEC_SORT(&ret->list, compare_changes);
    while (ret->list.count && !VEC_LAST(&ret->list).delta)
        ret->list.count--;
    return NULL;
}

/** By function alone, as a new version of a library moves its lines too. */
static uint64_t callees_of(const struct site *site)
{
    uint64_t callees = 0;
    for (size_t i = 0; i < site->via_count; i++) {
        struct label_parts parts;
        struct slice name = site->vias[i].name;
        name = label_split(name, &parts) ? parts.function : name;
        callees |= (uint64_t)1 << XXH3_64bits(name.data, name.length) % 64;
    }
    return callees;
}

/** A saved list may have been edited to name a site twice. */
static struct error *add_source_lines(const struct sites *sites, struct source_lines *ret)
{
    CLEANUP(intern_deinit) struct intern_table names = {0};
    for (size_t i = 0; i < sites->count; i++) {
        const struct site *site = &sites->items[i];
        uint32_t id;
        TRY(intern(&names, site->name, &id));
        if (id == ret->list.count)
            TRY(VEC_PUSH(&ret->list,
                         (struct source_line){site->name, site->bytes, callees_of(site)}));
    }
    return NULL;
}

struct error *compare_sites(const struct sites *before, const struct sites *after,
                            struct line_mapping *mapping, struct changes *ret)
{
    struct sites old = *before, new = *after;
    TRY(name_sites_alike(&old, &new, !mapping, &ret->arena));
    if (!mapping)
        return find_changes(&old, &new, &(struct line_mapping){0}, ret);

    AUTO_FREE struct source_lines earlier = {0}, later = {0};
    TRY(add_source_lines(&old, &earlier));
    TRY(add_source_lines(&new, &later));
    TRY(map_lines(&earlier, &later, mapping));
    return find_changes(&old, &new, mapping, ret);
}
