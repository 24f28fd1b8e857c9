#include "commands/record/snapshot_folder.h"

#include "commands/record/hook_folder.h"
#include "read/file_list.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static struct error *cannot(const char *action, int number)
{
    return error_advise(error_from_errno(action, number), "choose another folder with -o");
}

static struct error *create_new(struct snapshot_folder *folder)
{
    char date[32] = "";
    struct tm now;
    if (localtime_r(&(time_t){time(NULL)}, &now))
        strftime(date, sizeof(date), "%Y%m%d-%H%M%S", &now);

    folder->path = folder->new_name;
    snprintf(folder->new_name, sizeof(folder->new_name), "memviz-%s", date);
    for (unsigned number = 2; mkdir(folder->path, 0777) != 0; number++) {
        if (errno != EEXIST)
            return cannot("create the folder", errno);
        snprintf(folder->new_name, sizeof(folder->new_name), "memviz-%s-%u", date, number);
    }
    return NULL;
}

static struct error *create_with_parents(const char *path)
{
    /* If the path is too long, or a parent cannot be made, the last call tells why. */
    char parent[PATH_MAX];
    snprintf(parent, sizeof(parent), "%s", path);
    for (char *slash = parent; (slash = strchr(slash, '/')); *slash++ = '/') {
        *slash = '\0';
        (void)mkdir(parent, 0777);
    }
    return mkdir(path, 0777) == 0 || errno == EEXIST ? NULL : cannot("create the folder", errno);
}

static void close_directory(DIR **directory)
{
    if (*directory)
        closedir(*directory);
}

static struct error *add_entry(struct job_files *files, const char *folder, const char *name)
{
    size_t size = strlen(folder) + strlen(name) + sizeof("/");
    char *path = arena_allocate(&files->paths, size);
    if (!path)
        return error_no_memory();
    snprintf(path, size, "%s%s%s", folder, slice_ends_with(slice_of(folder), "/") ? "" : "/", name);
    return VEC_PUSH(&files->list, job_file_named(path));
}

static int compare_files(const void *left, const void *right)
{
    const struct job_file *a = left, *b = right;
    return compare_naturally(a->path, b->path);
}

/** Unlike list_files(), it stays out of subfolders, which may hold a whole data set. */
static struct error *list_entries(const char *folder, struct job_files *ret, bool *has_hook)
{
    CLEANUP(close_directory) DIR *directory = opendir(folder);
    if (!directory)
        return cannot("open the folder", errno);

    for (const struct dirent *entry; (entry = readdir(directory));) {
        *has_hook |= slice_starts_with(slice_of(entry->d_name), HOOK_FOLDER_PREFIX);
        if (entry->d_name[0] != '.')
            TRY(add_entry(ret, folder, entry->d_name));
    }
    VEC_SORT(&ret->list, compare_files);
    return NULL;
}

struct error *snapshot_folder_init(struct snapshot_folder *folder, const char *path)
{
    if (path && !path[0])
        return error_advise(error_create(ERROR_USAGE, "the folder's name is empty"),
                            "give -o a folder");

    folder->path = path;
    TRY(path ? create_with_parents(path) : create_new(folder));

    CLEANUP(job_files_deinit) struct job_files entries = {0};
    TRY(list_entries(folder->path, &entries, &(bool){false}));
    for (size_t i = 0; i < entries.list.count; i++) {
        uint32_t id;
        TRY(intern(&folder->earlier_paths, slice_of(entries.list.items[i].path), &id));
    }
    return NULL;
}

void snapshot_folder_deinit(struct snapshot_folder *folder)
{
    if (folder->path == folder->new_name)
        (void)rmdir(folder->path);
    intern_deinit(&folder->earlier_paths);
}

void new_snapshots_deinit(struct new_snapshots *snapshots)
{
    job_files_deinit(&snapshots->files);
}

struct error *find_new_snapshots(const struct snapshot_folder *folder, struct new_snapshots *ret)
{
    TRY(list_entries(folder->path, &ret->files, &ret->may_grow));

    size_t count = 0;
    for (size_t i = 0; i < ret->files.list.count; i++) {
        struct job_file file = ret->files.list.items[i];
        if (file.occasion == NOT_RECORDED)
            continue;

        uint32_t id;
        if (intern_find(&folder->earlier_paths, slice_of(file.path), &id))
            ret->earlier_count++;
        else
            ret->files.list.items[count++] = file;
    }
    ret->fill_folder = count == ret->files.list.count;
    ret->files.list.count = count;
    return NULL;
}
