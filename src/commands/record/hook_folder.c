#include "commands/record/hook_folder.h"

#include <errno.h>
#include <ftw.h>
#include <inttypes.h>
#include <sys/stat.h>

extern const char HOOK_SITECUSTOMIZE[], HOOK_INIT[], HOOK_COUNTERS[], HOOK_FILES[], HOOK_GUARD[],
    HOOK_MARKS[], HOOK_RECORDER[], HOOK_SIGNALS[], HOOK_STARTUP[], HOOK_TENSORS[];

static const char *const SUBFOLDERS[] = {"_memviz_hook", "running", "writing"};

static const struct {
    const char *name, *text;
} SOURCES[] = {
    {"sitecustomize.py", HOOK_SITECUSTOMIZE},    {"_memviz_hook/__init__.py", HOOK_INIT},
    {"_memviz_hook/counters.py", HOOK_COUNTERS}, {"_memviz_hook/files.py", HOOK_FILES},
    {"_memviz_hook/guard.py", HOOK_GUARD},       {"_memviz_hook/marks.py", HOOK_MARKS},
    {"_memviz_hook/recorder.py", HOOK_RECORDER}, {"_memviz_hook/signals.py", HOOK_SIGNALS},
    {"_memviz_hook/startup.py", HOOK_STARTUP},   {"_memviz_hook/tensors.py", HOOK_TENSORS},
};

enum {
    OPEN_FOLDERS = 8
};

struct hook_path hook_path_of(const struct hook_folder *folder, const char *name)
{
    struct hook_path path;
    snprintf(path.text, sizeof(path.text), "%s/%s", folder->path, name);
    return path;
}

static struct error *cannot_write(int number)
{
    return error_advise(error_from_errno("write", number), "choose another folder with -o");
}

static struct error *create_folder(struct hook_folder *folder, const char *parent)
{
    static const char NAME[] = "/" HOOK_FOLDER_PREFIX "XXXXXX";
    char path[PATH_MAX + sizeof(NAME)];
    if (!realpath(parent, path))
        return cannot_write(errno);
    if (strchr(path, ':'))
        return error_advise(
            error_create(ERROR_USAGE, "the folder's path has a ':', which PYTHONPATH cannot hold"),
            "choose another folder with -o");

    memcpy(path + strlen(path), NAME, sizeof(NAME));
    if (strlen(path) >= sizeof(folder->path))
        return cannot_write(ENAMETOOLONG);
    if (!mkdtemp(path))
        return cannot_write(errno);
    stpcpy(folder->path, path);
    return NULL;
}

static struct error *write_file(const struct hook_folder *folder, const char *name,
                                const char *text)
{
    FILE *file = fopen(hook_path_of(folder, name).text, "w");
    if (!file)
        return cannot_write(errno);

    int failure = fputs(text, file) < 0 ? errno : 0;
    if (fclose(file) != 0)
        failure = errno;
    return failure ? cannot_write(failure) : NULL;
}

/** For `Settings` in the hook's recorder.py. */
static struct error *write_settings(const struct hook_folder *folder,
                                    const struct record_options *options)
{
    char text[256];
    snprintf(text, sizeof(text),
             "{\"memviz\": \"" MEMVIZ_VERSION "\", \"stacks\": \"%s\", \"max_entries\": %" PRIu64
             ", \"steps\": %" PRIu64 ", \"every\": %.9g}\n",
             options->stacks == RECORDS_ALL ? "all" : "python", options->max_entries,
             options->steps, options->every);
    return write_file(folder, "settings.json", text);
}

static struct error *put_first_in_python_path(const char *path)
{
    /* An empty entry would stand for the current directory. */
    const char *old = getenv("PYTHONPATH");
    CLEANUP(buffer_deinit) struct buffer buffer = {0};
    buffer_add_text(&buffer, path);
    if (old && old[0])
        buffer_format(&buffer, ":%s", old);

    struct slice value;
    TRY(buffer_finish(&buffer, &value));
    return setenv("PYTHONPATH", value.data, 1) == 0 ? NULL : error_no_memory();
}

struct error *hook_folder_init(struct hook_folder *folder, const char *parent,
                               const struct options *options)
{
    TRY(create_folder(folder, parent));
    for (size_t i = 0; i < COUNT_OF(SUBFOLDERS); i++) {
        if (mkdir(hook_path_of(folder, SUBFOLDERS[i]).text, 0777) != 0)
            return cannot_write(errno);
    }
    for (size_t i = 0; i < COUNT_OF(SOURCES); i++)
        TRY(write_file(folder, SOURCES[i].name, SOURCES[i].text));
    TRY(write_settings(folder, &options->record));
    if (options->quiet)
        TRY(write_file(folder, "quiet", ""));
    return put_first_in_python_path(folder->path);
}

/** What cannot be removed is hidden, and does no harm. */
static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    (void)remove(path);
    return 0;
}

void hook_folder_deinit(struct hook_folder *folder)
{
    if (folder->path[0])
        nftw(folder->path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    hook_folder_abandon(folder);
}

void hook_folder_abandon(struct hook_folder *folder)
{
    folder->path[0] = '\0';
}
