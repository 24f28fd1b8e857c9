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

enum renaming {
    TO_LONGER,
    TO_ANY,
};

static struct error *rename_site(struct site *site, const struct intern_table *files,
                                 enum renaming renaming, struct arena *arena)
{
    struct slice old = file_of(site->name), file;
    if (!old.length || !find_path_end(files, site->path, &file) || !slice_compare(file, old) ||
        (renaming == TO_LONGER && file.length < old.length))
        return NULL;

    CLEANUP(buffer_deinit) struct buffer name = {0};
    buffer_add(&name, file);
    buffer_add(&name, slice_from(site->name, old.length));
    TRY(buffer_finish(&name, &site->name));
    return arena_copy_text(arena, site->name, &site->name);
}

static struct error *rename_sites(const struct sites *sites, const struct intern_table *files,
                                  enum renaming renaming, struct arena *arena, struct sites *ret)
{
    struct site *items = arena_allocate(arena, sites->count * sizeof(*items));
    if (!items)
        return error_no_memory();

    CLEANUP(intern_deinit) struct intern_table names = {0};
    size_t count = 0;
    for (size_t i = 0; i < sites->count; i++) {
        uint32_t id;
        struct site site = sites->items[i];
        TRY(rename_site(&site, files, renaming, arena));
        TRY(intern(&names, site.name, &id));
        if (id >= count) {
            items[count++] = site;
        } else {
            items[id].bytes += site.bytes;
            items[id].count += site.count;
            items[id].path = slice_of(""); /* No one file is to blame for their sum. */
        }
    }

    *ret = *sites;
    ret->items = items;
    ret->count = count;
    return NULL;
}

static struct error *add_files(const struct sites *sites, struct intern_table *files)
{
    for (uint32_t i = 0, id; i < sites->count; i++)
        TRY(intern(files, file_of(sites->items[i].name), &id));
    return NULL;
}

struct error *rename_sites_like(const struct sites *sites, const struct sites *model,
                                struct arena *arena, struct sites *ret)
{
    CLEANUP(intern_deinit) struct intern_table files = {0};
    TRY(add_files(model, &files));
    return rename_sites(sites, &files, TO_ANY, arena, ret);
}

/** "encoder/model.py" */
static struct slice file_with_folder(struct slice path)
{
    size_t file = slice_find_last_of(path, "/\\");
    size_t folder =
        file == SLICE_NOT_FOUND ? file : slice_find_last_of(slice_until(path, file), "/\\");
    return folder == SLICE_NOT_FOUND ? path : slice_from(path, folder + 1);
}

/** Adds both files wherever the lists have one name for sites in two folders. */
static struct error *add_clashing_files(const struct sites *a, const struct sites *b,
                                        struct intern_table *files)
{
    CLEANUP(intern_deinit) struct intern_table names = {0};
    uint32_t id;
    for (size_t i = 0; i < a->count; i++)
        TRY(intern(&names, a->items[i].name, &id));

    for (size_t i = 0; i < b->count; i++) {
        if (!intern_find(&names, b->items[i].name, &id))
            continue;
        struct slice left = file_with_folder(a->items[id].path);
        struct slice right = file_with_folder(b->items[i].path);
        if (left.length && right.length && slice_compare(left, right)) {
            TRY(intern(files, left, &id));
            TRY(intern(files, right, &id));
        }
    }
    return NULL;
}

struct error *name_sites_alike(struct sites *before, struct sites *after, bool is_one_job,
                               struct arena *arena)
{
    CLEANUP(intern_deinit) struct intern_table files = {0};
    TRY(add_files(before, &files));
    TRY(add_files(after, &files));
    if (is_one_job)
        TRY(add_clashing_files(before, after, &files));

    TRY(rename_sites(before, &files, TO_LONGER, arena, before));
    TRY(rename_sites(after, &files, TO_LONGER, arena, after));
    bool has_paths = false;
    for (size_t i = 0; i < before->count; i++)
        has_paths |= before->items[i].path.length > 0;
    return has_paths ? NULL : rename_sites_like(after, before, arena, after);
}
