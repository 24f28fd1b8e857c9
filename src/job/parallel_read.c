#include "job/parallel_read.h"

#include "base/parallel.h"
#include "job/load.h"
#include "read/failed_dumps.h"
#include "read/input.h"

#include <stdio.h>
#include <unistd.h>

struct failed_file {
    const struct job_file *file;
    enum file_role role;
    struct error *failure; /* NULL if it is known to be some other file. */
};

struct run {
    const struct parallel_read *read;
    struct read_outcome *outcome;
    bool *has_snapshots;   /* By the number of a directory. */
    struct error *failure; /* Not of any one file. */
    VEC(struct failed_file) failed;
};

static void run_deinit(struct run *run)
{
    for (size_t i = 0; i < run->failed.count; i++)
        error_destroy(run->failed.items[i].failure);
    VEC_DEINIT(&run->failed);
    free(run->has_snapshots);
}

void read_outcome_deinit(struct read_outcome *outcome)
{
    for (size_t i = 0; i < outcome->unread.count; i++)
        error_destroy(outcome->unread.items[i].failure);
    for (size_t i = 0; i < outcome->warnings.count; i++)
        error_destroy(outcome->warnings.items[i].warning);
    VEC_DEINIT(&outcome->unread);
    VEC_DEINIT(&outcome->warnings);
    VEC_DEINIT(&outcome->dumps);
    VEC_DEINIT(&outcome->rank_logs);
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
    bool has_spare_core = read->files->list.count == 1 && read->workers != 1;
    TRY(load_snapshot(file->file.path, (struct load_options){options, read->query, has_spare_core},
                      &file->snapshot, &file->analysis, &file->warnings));
    if (is_empty_json(file))
        return error_advise(error_create(ERROR_FOREIGN, "it has no segments and no events"),
                            "dump it while the job holds its memory");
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

/** Takes `*failure` over if it may have to be reported. */
static struct error *add_failed_file(struct run *run, const struct job_file *file,
                                     struct error **failure)
{
    enum file_role role = role_of_unread_file(file, *failure);
    TRY(VEC_PUSH(&run->failed, (struct failed_file){file, role, NULL}));
    if (role != ROLE_OTHER_FILE) {
        VEC_LAST(&run->failed).failure = *failure;
        *failure = NULL;
    }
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
    if (failure)
        return add_failed_file(run, file, &(*loaded)->failure);

    run->has_snapshots[file->found_in] = true;
    TRY(VEC_PUSH(&outcome->dumps, *file));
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

static struct error *decide_role(const struct dump_names *names, struct failed_file *failed)
{
    bool is_dump;
    TRY(is_failed_dump(names, failed->file, &is_dump));
    failed->role = is_dump ? ROLE_FAILED_DUMP : ROLE_OTHER_FILE;

    /* The reader will wonder why this file is not skipped like the others. */
    char *cause = failed->failure->cause;
    if (is_dump)
        snprintf(cause + strlen(cause), ERROR_PART_SIZE - strlen(cause),
                 ", but it is named like a snapshot of this job");
    return NULL;
}

/** Call it while the outcome's dumps are only those that were read. */
static struct error *decide_roles(struct run *run)
{
    CLEANUP(dump_names_deinit) struct dump_names names = {0};
    for (size_t i = 0; run->failed.count && i < run->outcome->dumps.count; i++)
        TRY(dump_names_add_snapshot(&names, &run->outcome->dumps.items[i]));

    for (size_t i = 0; i < run->failed.count; i++) {
        if (run->failed.items[i].role == ROLE_UNDECIDED)
            TRY(dump_names_add_undecided(&names, run->failed.items[i].file));
    }
    for (size_t i = 0; i < run->failed.count; i++) {
        if (run->failed.items[i].role == ROLE_UNDECIDED)
            TRY(decide_role(&names, &run->failed.items[i]));
    }
    return NULL;
}

static struct error *list_failed_file(struct run *run, struct failed_file *failed)
{
    struct read_outcome *outcome = run->outcome;
    const struct job_file *file = failed->file;
    if (failed->role == ROLE_OTHER_FILE) {
        outcome->first_skipped = outcome->skipped_count++ ? outcome->first_skipped : file->path;
        return is_named_like_rank_log(file) ? VEC_PUSH(&outcome->rank_logs, *file) : NULL;
    }

    run->has_snapshots[file->found_in] = true;
    TRY(VEC_PUSH(&outcome->unread, (struct unread_file){file->path, file->rank, failed->failure}));
    failed->failure = NULL;
    return VEC_PUSH(&outcome->dumps, *file);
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
                files->directories.items[i], UNNUMBERED,
                error_advise(error_create(ERROR_USAGE, "there is no snapshot in this directory"),
                             "write one with " DUMP_CALL)};
    }
    return NULL;
}

struct error *read_in_parallel(const struct parallel_read *read, struct read_outcome *ret)
{
    CLEANUP(run_deinit) struct run run = {.read = read, .outcome = ret};
    TRY(ALLOCATE(&run.has_snapshots, read->files->directories.count + 1));

    run_tasks(&(struct tasks){read->files->list.count, read->workers, &run, work, collect});
    TRY(run.failure);

    TRY(decide_roles(&run));
    for (size_t i = 0; i < run.failed.count; i++)
        TRY(list_failed_file(&run, &run.failed.items[i]));
    return list_empty_directories(&run);
}
