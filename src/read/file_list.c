#include "read/file_list.h"

#include "read/failed_dumps.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

static struct error *add_file(struct job_files *files, const char *path, bool was_found)
{
    struct job_file file = job_file_named(path);
    file.found_in = was_found ? files->directories.count : 0;
    return VEC_PUSH(&files->list, file);
}

static struct error *add_directory(struct job_files *files, const char *path);

/** A link such as "latest" leads to a directory that is searched anyway, and needs no mention. */
static struct error *add_link_to_directory(struct job_files *files, const char *path)
{
    char target[PATH_MAX], root[PATH_MAX];
    if (realpath(path, target) && realpath(VEC_LAST(&files->directories), root)) {
        size_t length = strlen(root);
        if (!strncmp(target, root, length) && (!target[length] || target[length] == '/'))
            return NULL;
    }
    return VEC_PUSH(&files->unfollowed_links, path);
}

static struct error *add_entry(struct job_files *files, const char *directory, const char *name)
{
    size_t size = strlen(directory) + strlen(name) + sizeof("/");
    char *path = arena_allocate(&files->paths, size);
    if (!path)
        return error_no_memory();
    snprintf(path, size, "%s%s%s", directory, slice_ends_with(slice_of(directory), "/") ? "" : "/",
             name);

    struct stat status;
    if (lstat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return add_directory(files, path);

    /* A dump that cannot be reached is listed, so that reading it names the cause. */
    if (stat(path, &status) != 0) {
        struct job_file file = job_file_named(path);
        return is_named_like_dump(&file) ? add_file(files, path, true) : NULL;
    }
    if (S_ISDIR(status.st_mode))
        return add_link_to_directory(files, path);
    return S_ISREG(status.st_mode) ? add_file(files, path, true) : NULL;
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static int compare_entries(const struct dirent **a, const struct dirent **b)
{
    return compare_naturally((*a)->d_name, (*b)->d_name);
}

static struct error *add_directory(struct job_files *files, const char *path)
{
    struct dirent **entries;
    int count = scandir(path, &entries, is_visible, compare_entries);
    if (count < 0)
        return errno == ENOMEM ? error_no_memory() : add_file(files, path, true);

    struct error *err = NULL;
    for (int i = 0; i < count; i++) {
        if (!err)
            err = add_entry(files, path, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return err;
}

struct position {
    struct job_file file;
    size_t index;
};

static int compare_by_index(const void *left, const void *right)
{
    const struct position *a = left, *b = right;
    int order = compare_kinds_of_file(&a->file, &b->file);
    return order ? order : COMPARE(a->index, b->index);
}

static int compare_by_numbers(const void *left, const void *right)
{
    const struct job_file *a = left, *b = right;
    int order = compare_kinds_of_file(a, b);
    if (!order)
        order = a->step != b->step ? COMPARE(a->step, b->step) : COMPARE(a->rank, b->rank);
    return order ? order : compare_naturally(a->path, b->path);
}

/** Each set of paths that differ only in their numbers is sorted within the places that it has. */
static struct error *put_in_order(struct job_files *files)
{
    size_t count = files->list.count;
    AUTO_FREE struct position *positions = NULL;
    TRY(ALLOCATE(&positions, count));
    for (size_t i = 0; i < count; i++)
        positions[i] = (struct position){files->list.items[i], i};
    qsort(positions, count, sizeof(*positions), compare_by_index);
    VEC_SORT(&files->list, compare_by_numbers);

    for (size_t i = 0; i < count; i++)
        positions[i].file = files->list.items[i];
    for (size_t i = 0; i < count; i++)
        files->list.items[positions[i].index] = positions[i].file;
    return NULL;
}

struct error *list_files(const char *const *paths, size_t count, struct job_files *ret)
{
    *ret = (struct job_files){0};
    for (size_t i = 0; i < count; i++) {
        struct slice path;
        struct stat status;
        TRY(arena_copy_text(&ret->paths, slice_of(paths[i]), &path));
        bool is_directory =
            !slice_is(path, "-") && stat(path.data, &status) == 0 && S_ISDIR(status.st_mode);
        if (is_directory)
            TRY(VEC_PUSH(&ret->directories, path.data));
        TRY(is_directory ? add_directory(ret, path.data) : add_file(ret, path.data, false));
    }
    return put_in_order(ret);
}
