#include "analysis/diff/site_names.h"

#include "stacks/short_paths.h"

/** A site is `file:line:function`, or from tracemalloc `file:line`. */
static struct slice file_of(struct slice name)
{
    struct label_parts parts;
    size_t colon = slice_find_last_of(name, ":");
    return label_split(name, &parts) ? parts.file
                                     : slice_until(name, colon == SLICE_NOT_FOUND ? 0 : colon);
}

static struct error *rename_site(struct site *site, const struct intern_table *files,
                                 struct arena *arena)
{
    struct slice old = file_of(site->name), file;
    if (!old.length || !find_path_end(files, site->path, &file) || !slice_compare(file, old))
        return NULL;

    CLEANUP(buffer_deinit) struct buffer name = {0};
    buffer_add(&name, file);
    buffer_add(&name, slice_from(site->name, old.length));
    TRY(buffer_finish(&name, &site->name));
    return arena_copy_text(arena, site->name, &site->name);
}

struct error *rename_sites_like(const struct sites *sites, const struct sites *model,
                                struct arena *arena, struct sites *ret)
{
    CLEANUP(intern_deinit) struct intern_table files = {0}, names = {0};
    uint32_t id;
    for (size_t i = 0; i < model->count; i++)
        TRY(intern(&files, file_of(model->items[i].name), &id));

    struct site *items = arena_allocate(arena, sites->count * sizeof(*items));
    if (!items)
        return error_no_memory();

    size_t count = 0;
    for (size_t i = 0; i < sites->count; i++) {
        struct site site = sites->items[i];
        TRY(rename_site(&site, &files, arena));
        TRY(intern(&names, site.name, &id));
        if (id >= count) {
            items[count++] = site;
        } else {
            items[id].bytes += site.bytes;
            items[id].count += site.count;
        }
    }

    *ret = *sites;
    ret->items = items;
    ret->count = count;
    return NULL;
}
