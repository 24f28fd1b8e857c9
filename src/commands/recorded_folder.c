#include "commands/recorded_folder.h"

#include "read/file_list.h"

static bool is_of_oom(const struct job_file *file)
{
    return slice_is(reason_in_name(file->path), "oom");
}

/** The dump of an OOM comes first, and then the later one. */
static bool is_likelier(const struct job_file *file, const struct job_file *other)
{
    if (is_of_oom(file) != is_of_oom(other))
        return is_of_oom(file);
    return file->step > other->step || is_same_process(file, other);
}

struct error *choose_recorded_file(const char **path, struct arena *paths)
{
    CLEANUP(job_files_deinit) struct job_files files = {0};
    TRY(list_files(path, 1, &files));

    const struct job_file *best = NULL;
    size_t count = 0;
    for (size_t i = 0; files.directories.count && i < files.list.count; i++) {
        const struct job_file *file = &files.list.items[i];
        if (file->occasion == NOT_RECORDED)
            continue;
        best = !best || is_likelier(file, best) ? file : best;
        count++;
    }
    if (!best)
        return NULL;
    if (count > 1)
        return error_advise(
            error_create(ERROR_USAGE, "this directory has %zu recorded snapshots", count),
            "name one, such as %s", best->path);

    struct slice copy;
    TRY(arena_copy_text(paths, slice_of(best->path), &copy));
    *path = copy.data;
    return NULL;
}
