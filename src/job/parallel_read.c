#include "job/parallel_read.h"

#include "base/parallel.h"
#include "read/file_list.h"
#include "read/input.h"

#include <unistd.h>

/* Each worker holds a snapshot, and a training host has far more cores than that is worth. */
enum {
    MOST_DEFAULT_WORKERS = 8
};

struct run {
    const struct parallel_read *read;
    struct read_outcome *outcome;
    bool *has_snapshots;   /* By the number of a directory. */
    struct error *failure; /* Not of any one file. */
};

void read_outcome_deinit(struct read_outcome *outcome)
{
    for (size_t i = 0; i < outcome->unread.count; i++)
        error_destroy(outcome->unread.items[i].failure);
    for (size_t i = 0; i < outcome->warnings.count; i++)
        error_destroy(outcome->warnings.items[i].warning);
    VEC_DEINIT(&outcome->unread);
    VEC_DEINIT(&outcome->warnings);
}

static void drop_snapshot(struct loaded_file *file)
{
    analysis_deinit(&file->analysis);
    snapshot_deinit(&file->snapshot);
    file->analysis = (struct analysis){0};
    file->snapshot = (struct snapshot){0};
}

void loaded_file_destroy(struct loaded_file *file)
{
    if (!file)
        return;
    drop_snapshot(file);
    error_destroy(file->failure);
    warnings_deinit(&file->warnings);
    baseline_deinit(&file->saved_stats);
    file_summary_deinit(&file->summary);
    profile_deinit(&file->profile);
    free(file);
}

/** A file in a directory that holds no memory, such as "[]", is taken for no snapshot. */
static bool is_empty_json(const struct loaded_file *file)
{
    return file->file.found_in && !is_named_like_pickle(file->file.path) &&
           !file->snapshot.heap.segments.count && !file->snapshot.log.devices.count &&
           !file->saved_stats.peaks.count;
}

static struct error *load(const struct parallel_read *read, struct loaded_file *file)
{
    struct read_options options = read->read;
    options.saved_stats = read->takes_saved_stats ? &file->saved_stats : NULL;
    TRY(input_read_snapshot(file->file.path, &options, &file->snapshot, &file->warnings));
    if (is_empty_json(file))
        return error_create(ERROR_FOREIGN, "there is no memory in it");

    TRY(analysis_init(&file->analysis, &file->snapshot, read->query, &file->warnings));
    return read->work ? read->work(read->context, file) : NULL;
}

static void *work(void *context, size_t index)
{
    const struct parallel_read *read = ((const struct run *)context)->read;
    struct loaded_file *file = calloc(1, sizeof(*file));
    if (!file)
        return NULL;

    file->file = read->files->list.items[index];
    file->failure = load(read, file);
    if (file->failure || !read->keeps_snapshots)
        drop_snapshot(file);
    return file;
}

/** Takes `*warning` over, unless an earlier file had one like it. */
static struct error *add_warning(struct read_outcome *outcome, size_t file, struct error **warning)
{
    for (size_t i = 0; i < outcome->warnings.count; i++) {
        struct file_warning *known = &outcome->warnings.items[i];
        if (known->first_file != file &&
            compare_without_numbers(known->warning->cause, (*warning)->cause) == 0) {
            known->more_files += known->last_file != file;
            known->last_file = file;
            return NULL;
        }
    }

    TRY(VEC_PUSH(&outcome->warnings, (struct file_warning){*warning, file, file, 0}));
    *warning = NULL;
    return NULL;
}

static struct error *accept_file(struct run *run, size_t index, struct loaded_file **loaded)
{
    /* Running out of memory is no fault of the file, so an answer without it would mislead. */
    struct error *failure = *loaded ? (*loaded)->failure : NULL;
    if (!*loaded || (failure && failure->kind == ERROR_NO_MEMORY))
        return error_no_memory();

    struct read_outcome *outcome = run->outcome;
    const struct job_file *file = &run->read->files->list.items[index];
    if (failure && is_other_file(file, failure)) {
        outcome->first_skipped = outcome->skipped_count++ ? outcome->first_skipped : file->path;
        return NULL;
    }
    run->has_snapshots[file->found_in] = true;
    if (failure) {
        TRY(VEC_PUSH(&outcome->unread, (struct unread_file){file->path, failure}));
        (*loaded)->failure = NULL;
        return NULL;
    }

    TRY(check_is_not_output(run->read->output, file->path));
    outcome->read_count++;
    outcome->last_read = file->path;
    for (size_t i = 0; i < (*loaded)->warnings.list.count; i++)
        TRY(add_warning(outcome, index, &(*loaded)->warnings.list.items[i]));
    warnings_deinit(&(*loaded)->warnings);
    return run->read->gather(run->read->context, loaded);
}

static void collect(void *context, size_t index, void *result)
{
    struct run *run = context;
    struct loaded_file *file = result;
    if (!run->failure)
        run->failure = accept_file(run, index, &file);
    loaded_file_destroy(file);
    if (run->read->progress)
        run->read->progress(index + 1, run->read->files->list.count);
}

/** A node whose directory is empty must not drop out of a job unnoticed. */
static struct error *list_empty_directories(const struct run *run)
{
    const struct job_files *files = run->read->files;
    struct read_outcome *outcome = run->outcome;
    TRY(VEC_RESERVE(&outcome->unread, files->directories.count));
    for (size_t i = 0; i < files->directories.count; i++) {
        if (!run->has_snapshots[i + 1])
            outcome->unread.items[outcome->unread.count++] = (struct unread_file){
                files->directories.items[i],
                error_advise(error_create(ERROR_USAGE, "there is no snapshot in this directory"),
                             "write one with " DUMP_CALL)};
    }
    return NULL;
}

struct error *read_in_parallel(const struct parallel_read *read, struct read_outcome *ret)
{
    AUTO_FREE bool *has_snapshots = NULL;
    TRY(ALLOCATE(&has_snapshots, read->files->directories.count + 1));

    long cores = sysconf(_SC_NPROCESSORS_ONLN);
    size_t workers =
        read->workers ? read->workers : (size_t)MAX(MIN(cores, MOST_DEFAULT_WORKERS), 1);
    struct run run = {read, ret, has_snapshots, NULL};
    run_tasks(&(struct tasks){read->files->list.count, workers, &run, work, collect});
    return run.failure ? run.failure : list_empty_directories(&run);
}
