#include "job/parallel_read.h"

#include "base/parallel.h"
#include "cli/messages.h"
#include "cli/terminal.h"
#include "read/file_list.h"
#include "read/input.h"

#include <unistd.h>

/* Each worker holds a snapshot, and a training host has far more cores than that is worth. */
enum {
    MOST_DEFAULT_WORKERS = 8
};

/** A warning, which stands for those of later files that differ from it only in figures. */
struct remark {
    struct error *warning;
    const char *path;
    size_t first_file, last_file, more_files;
};

struct run {
    const struct batch *batch;
    struct unread_files *unread;
    struct error *failure; /* Not of any one file. */
    VEC(struct remark) remarks;
    bool *has_snapshots; /* By the number of a directory. */
    size_t read_count, skipped_count;
    const char *last_read, *first_skipped;
};

static void drop_snapshot(struct reading *reading)
{
    study_deinit(&reading->study);
    snapshot_deinit(&reading->snapshot);
    reading->study = (struct study){0};
    reading->snapshot = (struct snapshot){0};
}

void reading_destroy(struct reading *reading)
{
    if (!reading)
        return;
    drop_snapshot(reading);
    error_destroy(reading->failure);
    warnings_deinit(&reading->warnings);
    baseline_deinit(&reading->saved_stats);
    file_summary_deinit(&reading->summary);
    profile_deinit(&reading->profile);
    free(reading);
}

size_t common_directory_length(const struct job_files *files)
{
    struct slice common = slice_of(files->list.count ? files->list.items[0].path : "");
    for (size_t i = 0; i < files->list.count; i++) {
        size_t same = 0;
        while (same < common.length && files->list.items[i].path[same] == common.data[same])
            same++;
        common.length = same;
    }
    return directory_length(common);
}

/** A file in a directory that holds no memory, such as "[]", is taken for no snapshot. */
static bool is_vacuous(const struct reading *reading)
{
    return reading->file.found_in && !is_named_like_pickle(reading->file.path) &&
           !reading->snapshot.heap.segments.count && !reading->snapshot.log.devices.count &&
           !reading->saved_stats.peaks.count;
}

static struct error *read_file(const struct batch *batch, struct reading *reading)
{
    struct read_options options =
        task_read_options(batch->task, batch->depth, batch->files->list.count == 1);
    options.saved_stats = batch->takes_saved_stats ? &reading->saved_stats : NULL;
    TRY(input_read_snapshot(reading->file.path, &options, &reading->snapshot, &reading->warnings));
    if (is_vacuous(reading))
        return error_create(ERROR_FOREIGN, "there is no memory in it");
    TRY(task_note_user_code(batch->task, &reading->snapshot, &reading->warnings));
    return batch->work ? batch->work(batch, reading) : NULL;
}

static void *work(void *context, size_t index)
{
    const struct batch *batch = ((const struct run *)context)->batch;
    struct reading *reading = calloc(1, sizeof(*reading));
    if (!reading)
        return NULL;

    reading->file = batch->files->list.items[index];
    reading->failure = read_file(batch, reading);
    if (reading->failure || !batch->keeps_snapshots)
        drop_snapshot(reading);
    return reading;
}

/** Takes `*warning` over, unless an earlier file had its like. */
static struct error *add_remark(struct run *run, size_t file, struct error **warning)
{
    for (size_t i = 0; i < run->remarks.count; i++) {
        struct remark *remark = &run->remarks.items[i];
        if (remark->first_file != file &&
            compare_without_numbers(remark->warning->cause, (*warning)->cause) == 0) {
            remark->more_files += remark->last_file != file;
            remark->last_file = file;
            return NULL;
        }
    }

    TRY(VEC_PUSH(&run->remarks, (struct remark){*warning, run->batch->files->list.items[file].path,
                                                file, file, 0}));
    *warning = NULL;
    return NULL;
}

static struct error *accept(struct run *run, size_t index, struct reading **reading)
{
    /* Running out of memory is no fault of the file, so an answer without it would mislead. */
    struct error *failure = *reading ? (*reading)->failure : NULL;
    if (!*reading || (failure && failure->kind == ERROR_NO_MEMORY))
        return error_no_memory();

    const struct job_file *file = &run->batch->files->list.items[index];
    if (failure && is_bystander(file, failure)) {
        run->first_skipped = run->skipped_count++ ? run->first_skipped : file->path;
        return NULL;
    }
    run->has_snapshots[file->found_in] = true;
    if (failure) {
        TRY(VEC_PUSH(&run->unread->list, (struct unread_file){file->path, failure}));
        (*reading)->failure = NULL;
        return NULL;
    }

    TRY(check_is_not_output(run->batch->task->request, file->path));
    run->read_count++;
    run->last_read = file->path;
    for (size_t i = 0; i < (*reading)->warnings.list.count; i++)
        TRY(add_remark(run, index, &(*reading)->warnings.list.items[i]));
    return run->batch->gather(run->batch, reading);
}

static void collect(void *context, size_t index, void *result)
{
    struct run *run = context;
    struct reading *reading = result;
    size_t count = run->batch->files->list.count;
    if (!run->failure)
        run->failure = accept(run, index, &reading);
    reading_destroy(reading);
    if (count > 1 && !run->batch->task->request->quiet && isatty(STDERR_FILENO))
        progress_show_files(index + 1, count);
}

/** If the job is of one file, its messages begin with that. Otherwise each names its own. */
static struct error *pass_on_remarks(struct run *run)
{
    struct task *task = run->batch->task;
    bool is_alone =
        run->batch->files == &task->files && run->read_count + run->unread->list.count == 1;
    if (is_alone)
        task->file = file_name(run->last_read);

    for (size_t i = 0; i < run->remarks.count; i++) {
        struct remark *remark = &run->remarks.items[i];
        char name[ERROR_PART_SIZE * 10];
        snprintf(name, sizeof(name), remark->more_files ? "%s, and %zu more like it" : "%s",
                 file_name(remark->path), remark->more_files);
        struct error *warning =
            is_alone ? remark->warning : error_copy_with_file(remark->warning, name);
        remark->warning = is_alone ? NULL : remark->warning;
        TRY(warnings_add(&task->warnings, warning));
    }
    return NULL;
}

static void note_skipped(const struct run *run)
{
    struct error *note = error_create(
        ERROR_NOTE, "skipped %zu file%s that %s", run->skipped_count, plural(run->skipped_count),
        run->skipped_count == 1 ? "is no snapshot" : "are no snapshots");
    print_warning(run->batch->task->request, NULL,
                  error_advise(note, "to see why, name one, such as %.300s", run->first_skipped));
    error_destroy(note);
}

/** If the task cannot go on, the last failure is its error. */
static struct error *report_unread_files(const struct run *run)
{
    struct task *task = run->batch->task;
    size_t count = run->unread->list.count;
    bool is_fatal = run->batch->needs_all || (!run->read_count && !run->batch->needs_none);

    for (size_t i = 0; i + is_fatal < count; i++)
        print_error(file_name(run->unread->list.items[i].path), run->unread->list.items[i].failure);
    task->status = count ? STATUS_FAILED : task->status;
    if (!count || !is_fatal)
        return NULL;

    struct unread_file last = run->unread->list.items[--run->unread->list.count];
    task->file = file_name(last.path);
    return last.failure;
}

/** A node whose directory is empty must not drop out of a job unnoticed. */
static struct error *list_empty_directories(struct run *run)
{
    const struct job_files *files = run->batch->files;
    TRY(VEC_RESERVE(&run->unread->list, files->directories.count));
    for (size_t i = 0; i < files->directories.count; i++) {
        if (!run->has_snapshots[i + 1])
            run->unread->list.items[run->unread->list.count++] = (struct unread_file){
                files->directories.items[i],
                error_advise(error_create(ERROR_USAGE, "there is no snapshot in this directory"),
                             "write one with " DUMP_CALL)};
    }
    return NULL;
}

static struct error *conclude(struct run *run)
{
    TRY(run->failure);
    if (run->skipped_count)
        note_skipped(run);
    TRY(list_empty_directories(run));
    TRY(report_unread_files(run));
    return run->read_count ? pass_on_remarks(run) : NULL;
}

static size_t worker_count(const struct options *request)
{
    long cores = sysconf(_SC_NPROCESSORS_ONLN);
    return request->workers ? (size_t)request->workers
                            : (size_t)MAX(MIN(cores, MOST_DEFAULT_WORKERS), 1);
}

struct error *run_batch(const struct batch *batch, struct unread_files *ret)
{
    struct run run = {batch, ret,
                      .has_snapshots = calloc(batch->files->directories.count + 1, sizeof(bool))};
    if (!run.has_snapshots)
        return error_no_memory();

    run_tasks(&(struct tasks){batch->files->list.count, worker_count(batch->task->request), &run,
                              work, collect});
    progress_end();

    struct error *err = conclude(&run);
    for (size_t i = 0; i < run.remarks.count; i++)
        error_destroy(run.remarks.items[i].warning);
    VEC_DEINIT(&run.remarks);
    free(run.has_snapshots);
    return err;
}
