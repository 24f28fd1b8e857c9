#include "analysis/running_sites.h"

#include "analysis/ranking.h"

struct held_site {
    struct queue_item item;
    uint32_t name;
    struct slice text;
    uint64_t bytes, block_count;
    struct priority_queue vias;
};

/** The blocks of a site that have one via, or none. */
struct held_share {
    struct queue_item item;
    struct held_site *site;
    uint32_t via;
    bool is_changed;
    uint64_t bytes;
    struct priority_queue blocks;
};

struct held_block {
    struct queue_item item;
    uint64_t address;
    struct held_share *share; /* NULL if it is not counted. */
};

static bool is_lower_block(const void *left, const void *right)
{
    const struct held_block *a = left, *b = right;
    return a->address != b->address ? a->address < b->address : a < b;
}

/** Of two equal vias, rank_blocks() puts first the one that it meets first in the heap. */
static bool is_larger_share(const void *left, const void *right)
{
    const struct held_share *a = left, *b = right;
    return a->bytes != b->bytes ? a->bytes > b->bytes
                                : is_lower_block(queue_first(&a->blocks), queue_first(&b->blocks));
}

static bool is_larger_site(const void *left, const void *right)
{
    const struct held_site *a = left, *b = right;
    return a->bytes != b->bytes ? a->bytes > b->bytes : slice_compare(a->text, b->text) < 0;
}

void running_sites_deinit(struct running_sites *sites)
{
    for (size_t i = 0; i < sites->sites.count; i++) {
        if (sites->sites.items[i])
            VEC_DEINIT(&sites->sites.items[i]->vias.items);
    }
    for (size_t i = 0; i < sites->shares.count; i++)
        VEC_DEINIT(&sites->shares.items[i]->blocks.items);

    VEC_DEINIT(&sites->largest.items);
    free(sites->blocks);
    VEC_DEINIT(&sites->sites);
    intern_deinit(&sites->share_keys);
    VEC_DEINIT(&sites->shares);
    VEC_DEINIT(&sites->changed);
    arena_deinit(&sites->arena);
}

static struct error *find_site(struct running_sites *sites, uint32_t name, struct held_site **ret)
{
    while (sites->sites.count <= name)
        TRY(VEC_PUSH(&sites->sites, NULL));

    if (!sites->sites.items[name]) {
        struct held_site *site = arena_allocate(&sites->arena, sizeof(*site));
        if (!site)
            return error_no_memory();
        *site = (struct held_site){.name = name, .text = owner_text(sites->names, name)};
        sites->sites.items[name] = site;
    }
    *ret = sites->sites.items[name];
    return NULL;
}

static struct error *find_share(struct running_sites *sites, struct owner_name owner,
                                struct held_share **ret)
{
    uint32_t key[] = {owner.name, owner.via}, id;
    TRY(intern(&sites->share_keys, KEY_OF(key), &id));
    if (id == sites->shares.count) {
        struct held_share *share = arena_allocate(&sites->arena, sizeof(*share));
        if (!share)
            return error_no_memory();
        *share = (struct held_share){.via = owner.via};
        TRY(find_site(sites, owner.name, &share->site));
        TRY(VEC_PUSH(&sites->shares, share));
    }
    *ret = sites->shares.items[id];
    return NULL;
}

static struct error *begin_change(struct running_sites *sites, struct held_share *share)
{
    if (share->is_changed)
        return NULL;

    share->is_changed = true;
    if (share->item.place)
        queue_remove(&share->site->vias, &share->item, is_larger_share);
    if (share->site->item.place)
        queue_remove(&sites->largest, &share->site->item, is_larger_site);
    return VEC_PUSH(&sites->changed, share);
}

static struct error *end_changes(struct running_sites *sites)
{
    for (size_t i = 0; i < sites->changed.count; i++) {
        struct held_share *share = sites->changed.items[i];
        share->is_changed = false;
        if (share->via != NO_INDEX && share->blocks.items.count)
            TRY(queue_add(&share->site->vias, &share->item, is_larger_share));
        if (share->site->block_count && !share->site->item.place)
            TRY(queue_add(&sites->largest, &share->site->item, is_larger_site));
    }
    sites->changed.count = 0;
    return NULL;
}

static struct error *add_block(struct running_sites *sites, const struct replay *replay,
                               const struct allocation *allocation, struct held_block *block)
{
    struct owner_name owner;
    TRY(name_owner(sites->names, owner_of_allocation(replay, allocation), &owner));
    if (!owner.is_selected)
        return NULL;

    block->address = allocation->address;
    TRY(find_share(sites, owner, &block->share));
    TRY(begin_change(sites, block->share));
    block->share->bytes += allocation->size;
    block->share->site->bytes += allocation->size;
    block->share->site->block_count++;
    sites->bytes += allocation->size;
    sites->block_count++;
    return queue_add(&block->share->blocks, &block->item, is_lower_block);
}

static struct error *remove_block(struct running_sites *sites, const struct allocation *allocation,
                                  struct held_block *block)
{
    TRY(begin_change(sites, block->share));
    block->share->bytes -= allocation->size;
    block->share->site->bytes -= allocation->size;
    block->share->site->block_count--;
    sites->bytes -= allocation->size;
    sites->block_count--;
    queue_remove(&block->share->blocks, &block->item, is_lower_block);
    block->share = NULL;
    return NULL;
}

struct error *running_sites_follow(struct running_sites *sites, const struct running_heap *heap)
{
    const struct replay *replay = heap->replay;
    if (!sites->blocks)
        TRY(ALLOCATE(&sites->blocks, replay->allocations.count));

    for (size_t i = 0; i < heap->changed.count; i++) {
        const struct allocation *allocation = heap->changed.items[i];
        struct held_block *block = &sites->blocks[allocation - replay->allocations.items];
        if (allocation_state(allocation, heap->event) == BLOCK_ALLOCATED)
            TRY(add_block(sites, replay, allocation, block));
        else if (block->share)
            TRY(remove_block(sites, allocation, block));
    }
    return end_changes(sites);
}

static struct error *copy_site(const struct running_sites *sites, struct held_site *site,
                               struct arena *arena, struct site *ret)
{
    struct ranked_site ranked = {site->name, site->bytes, .count = site->block_count};
    struct held_share *largest[MAX_VIAS];
    for (struct held_share *share;
         ranked.via_count < MAX_VIAS && (share = queue_first(&site->vias));) {
        queue_remove(&site->vias, &share->item, is_larger_share);
        largest[ranked.via_count] = share;
        ranked.vias[ranked.via_count++] = (struct ranked_via){share->via, share->bytes};
    }

    for (size_t i = 0; i < ranked.via_count; i++)
        TRY(queue_add(&site->vias, &largest[i]->item, is_larger_share));
    return site_from_ranked(sites->names, &ranked, arena, ret);
}

struct error *running_sites_rank(struct running_sites *sites, size_t most, struct arena *arena,
                                 struct sites *ret)
{
    size_t all = sites->largest.items.count, count = MIN(most, all);
    *ret = (struct sites){.items = arena_allocate(arena, count * sizeof(struct site)),
                          .total = sites->bytes,
                          .total_blocks = sites->block_count,
                          .other = sites->bytes,
                          .other_blocks = sites->block_count,
                          .other_count = all - count};
    if (!ret->items)
        return error_no_memory();

    AUTO_FREE struct held_site **largest = NULL;
    TRY(ALLOCATE(&largest, count));
    for (struct held_site *site; ret->count < count && (site = queue_first(&sites->largest));
         ret->count++) {
        largest[ret->count] = site;
        queue_remove(&sites->largest, &site->item, is_larger_site);
        TRY(copy_site(sites, site, arena, &ret->items[ret->count]));
        ret->other -= site->bytes;
        ret->other_blocks -= site->block_count;
    }

    for (size_t i = 0; i < ret->count; i++)
        TRY(queue_add(&sites->largest, &largest[i]->item, is_larger_site));
    return NULL;
}
