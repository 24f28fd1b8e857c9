#include "job/shared_sites.h"

/** Replaces `*text` with the table's copy of it. */
static struct error *share(struct intern_table *table, struct slice *text)
{
    uint32_t id;
    TRY(intern(table, *text, &id));
    *text = intern_key(table, id);
    return NULL;
}

/* As equal texts now have one address, equal stacks and places have equal bytes. */
static struct error *share_leak(struct shared_sites *shared, struct leak *leak)
{
    TRY(share(&shared->texts, &leak->site.name));
    TRY(share(&shared->texts, &leak->site.path));
    for (size_t i = 0; i < leak->stack.depth; i++)
        TRY(share(&shared->texts, &leak->stack.frames[i]));

    struct slice frames = {(const char *)leak->stack.frames,
                           leak->stack.depth * sizeof(*leak->stack.frames)};
    TRY(share(&shared->stacks, &frames));
    leak->stack.frames = (void *)frames.data;
    return NULL;
}

static struct error *share_site(struct shared_sites *shared, const struct site *site,
                                struct checkpoint_site *ret)
{
    struct site_place place = {site->name, site->path, site->line};
    TRY(share(&shared->texts, &place.name));
    TRY(share(&shared->texts, &place.path));

    struct slice key = KEY_OF(place);
    TRY(share(&shared->places, &key));
    *ret = (struct checkpoint_site){(const void *)key.data, site->bytes, site->count};
    return NULL;
}

static struct error *make_checkpoint(struct shared_sites *shared, const struct sites *sites,
                                     struct arena *arena, struct checkpoint *ret)
{
    ret->sites = arena_allocate(arena, sites->count * sizeof(*ret->sites));
    if (!ret->sites)
        return error_no_memory();
    for (; ret->count < sites->count; ret->count++)
        TRY(share_site(shared, &sites->items[ret->count], &ret->sites[ret->count]));
    return NULL;
}

struct error *share_sites(struct shared_sites *shared, struct file_summary *summary,
                          bool may_be_in_series)
{
    for (size_t i = 0; i < summary->leaks.count; i++)
        TRY(share_leak(shared, &summary->leaks.items[i]));

    for (size_t i = 0; i < summary->devices.count; i++) {
        struct device_summary *device = &summary->devices.items[i];
        if (may_be_in_series)
            TRY(make_checkpoint(shared, &device->unshared_sites, &summary->arena,
                                &device->checkpoint));
        device->unshared_sites = (struct sites){0};
    }
    arena_deinit(&summary->unshared);
    return NULL;
}

struct error *checkpoint_sites(const struct checkpoint *checkpoint, struct arena *arena,
                               struct sites *ret)
{
    *ret = (struct sites){.items = arena_allocate(arena, checkpoint->count * sizeof(struct site)),
                          .count = checkpoint->count};
    if (!ret->items)
        return error_no_memory();

    for (size_t i = 0; i < checkpoint->count; i++) {
        const struct checkpoint_site *site = &checkpoint->sites[i];
        ret->items[i] = (struct site){site->place->name, site->place->path, site->place->line,
                                      site->bytes, .count = site->count};
    }
    return NULL;
}
