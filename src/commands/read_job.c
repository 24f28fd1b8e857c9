#include "commands/read_job.h"

#include "cli/messages.h"
#include "job/summarize.h"
#include "read/file_list.h"

struct surveyor {
    struct surveying *result;
    const struct summary_options *options;
    struct baseline *baseline; /* NULL for the job itself. */
    uint64_t rank;
};

void surveying_deinit(struct surveying *surveying)
{
    job_summary_deinit(&surveying->job);
    reading_destroy(surveying->worst);
}

static struct error *make_summary(const struct batch *batch, struct reading *reading)
{
    const struct surveyor *surveyor = batch->context;

    /* A job's --device need not be the baseline's, which is matched to it later. */
    struct selection selection =
        surveyor->baseline ? (struct selection){0} : batch->task->question.selection;
    reading->summary.file = reading->file;
    TRY(study_init(&reading->study, &reading->snapshot, &selection));
    return summarize_file(&reading->summary, &reading->study, surveyor->options,
                          &reading->warnings);
}

static bool is_worse(const struct file_summary *a, const struct file_summary *b, uint64_t rank)
{
    const struct device_summary *first = summary_worst_device(a), *second = summary_worst_device(b);
    if (rank != UNNUMBERED && (a->file.rank == rank) != (b->file.rank == rank))
        return a->file.rank == rank;
    return first && (!second || device_is_worse(first, second));
}

static struct error *add_peaks(struct baseline *baseline, const struct reading *reading)
{
    const struct file_summary *summary = &reading->summary;
    for (size_t i = 0; i < reading->saved_stats.peaks.count; i++)
        TRY(baseline_add(baseline, &reading->saved_stats.peaks.items[i]));

    for (size_t i = 0; i < summary->devices.count; i++) {
        const struct device_summary *device = &summary->devices.items[i];
        TRY(baseline_add(baseline, &(struct baseline_peak){summary->file.rank, device->device,
                                                           summary_knows_past(summary, device),
                                                           device->peak.of[ALLOCATED], true,
                                                           device->peak_sites}));
    }
    return NULL;
}

static struct error *add_summary(const struct batch *batch, struct reading **reading)
{
    const struct surveyor *surveyor = batch->context;
    struct surveying *result = surveyor->result;
    struct file_summaries *summaries = &result->job.summaries;
    if (surveyor->baseline)
        TRY(add_peaks(surveyor->baseline, *reading));
    if ((*reading)->saved_stats.peaks.count)
        return NULL;

    TRY(VEC_PUSH(&summaries->list, (*reading)->summary));
    (*reading)->summary = (struct file_summary){0};
    if (!batch->keeps_snapshots ||
        (result->worst && !is_worse(&VEC_LAST(&summaries->list),
                                    &summaries->list.items[result->worst_index], surveyor->rank)))
        return NULL;

    reading_destroy(result->worst);
    result->worst = *reading;
    result->worst_index = summaries->list.count - 1;
    *reading = NULL;
    return NULL;
}

static struct error *run_job(struct task *task, const struct job_files *files,
                             struct surveyor surveyor, bool keeps_worst)
{
    struct batch batch = {
        .task = task,
        .files = files,
        .depth = READ_HISTORY,
        .takes_saved_stats = surveyor.baseline,
        .keeps_snapshots = keeps_worst,
        .needs_all = surveyor.baseline,
        .needs_none =
            task->request->format == FORMAT_JUNIT || task->request->format == FORMAT_GITHUB,
        .context = &surveyor,
        .work = make_summary,
        .gather = add_summary,
    };
    surveyor.result->job.files = files;
    surveyor.result->job.directory_length = common_directory_length(files);
    return run_batch(&batch, &surveyor.result->job.unread);
}

struct error *job_job(struct task *task, const struct summary_options *options, bool keeps_worst,
                      struct surveying *ret)
{
    TRY(list_files(task->request->files.items, task->request->files.count, &task->files));
    return run_job(task, &task->files, (struct surveyor){ret, options, NULL, UNNUMBERED},
                   keeps_worst);
}

struct error *job_baseline(struct task *task, const struct baseline_request *request,
                           struct baseline *baseline, struct surveying *ret)
{
    /* From here on, the task's messages are about more than one file. */
    TRY(task_name_warnings(task));
    TRY(check_is_not_output(task->request, request->path));
    TRY(list_files(&request->path, 1, &task->baseline_files));
    struct error *err = run_job(task, &task->baseline_files,
                                (struct surveyor){ret, request->options, baseline, request->rank},
                                request->keeps_worst);
    bool is_fault_of_a_file = err && task->file;
    if (!is_fault_of_a_file)
        return err;

    /* The first run of a CI job has no baseline yet, and the rest of its answer still counts. */
    baseline->is_unreadable = true;
    task->status = print_failure(task->file, err);
    task->file = NULL;
    return NULL;
}
