#include "cli/surveying.h"

#include "analyze/job/digest_fill.h"
#include "cli/messages.h"
#include "read/file_list.h"

struct surveyor {
    struct surveying *result;
    const struct digest_options *options;
    struct baseline *baseline; /* NULL for the job itself. */
    uint64_t rank;
};

void surveying_deinit(struct surveying *surveying)
{
    survey_deinit(&surveying->survey);
    reading_destroy(surveying->worst);
}

static struct error *make_digest(const struct batch *batch, struct reading *reading)
{
    const struct surveyor *surveyor = batch->context;

    /* A job's --device need not be the baseline's, which is matched to it later. */
    struct selection selection =
        surveyor->baseline ? (struct selection){0} : batch->task->question.selection;
    reading->digest.file = reading->file;
    TRY(study_init(&reading->study, &reading->snapshot, &selection));
    return digest_fill(&reading->digest, &reading->study, surveyor->options, &reading->warnings);
}

static bool is_worse(const struct digest *a, const struct digest *b, uint64_t rank)
{
    const struct device_digest *first = digest_worst_device(a), *second = digest_worst_device(b);
    if (rank != UNNUMBERED && (a->file.rank == rank) != (b->file.rank == rank))
        return a->file.rank == rank;
    return first && (!second || device_is_worse(first, second));
}

static struct error *add_peaks(struct baseline *baseline, const struct reading *reading)
{
    const struct digest *digest = &reading->digest;
    for (size_t i = 0; i < reading->saved_stats.peaks.count; i++)
        TRY(baseline_add(baseline, &reading->saved_stats.peaks.items[i]));

    for (size_t i = 0; i < digest->devices.count; i++) {
        const struct device_digest *device = &digest->devices.items[i];
        TRY(baseline_add(baseline, &(struct baseline_peak){digest->file.rank, device->device,
                                                           digest_knows_past(digest, device),
                                                           device->peak.of[ALLOCATED], true,
                                                           device->peak_sites}));
    }
    return NULL;
}

static struct error *add_digest(const struct batch *batch, struct reading **reading)
{
    const struct surveyor *surveyor = batch->context;
    struct surveying *result = surveyor->result;
    struct digests *digests = &result->survey.digests;
    if (surveyor->baseline)
        TRY(add_peaks(surveyor->baseline, *reading));
    if ((*reading)->saved_stats.peaks.count)
        return NULL;

    TRY(VEC_PUSH(&digests->list, (*reading)->digest));
    (*reading)->digest = (struct digest){0};
    if (!batch->keeps_snapshots ||
        (result->worst && !is_worse(&VEC_LAST(&digests->list),
                                    &digests->list.items[result->worst_index], surveyor->rank)))
        return NULL;

    reading_destroy(result->worst);
    result->worst = *reading;
    result->worst_index = digests->list.count - 1;
    *reading = NULL;
    return NULL;
}

static struct error *run_survey(struct task *task, const struct job_files *files,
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
        .work = make_digest,
        .gather = add_digest,
    };
    surveyor.result->survey.files = files;
    surveyor.result->survey.directory_length = common_directory_length(files);
    return run_batch(&batch, &surveyor.result->survey.unread);
}

struct error *survey_job(struct task *task, const struct digest_options *options, bool keeps_worst,
                         struct surveying *ret)
{
    TRY(list_files(task->request->files.items, task->request->files.count, &task->files));
    return run_survey(task, &task->files, (struct surveyor){ret, options, NULL, UNNUMBERED},
                      keeps_worst);
}

struct error *survey_baseline(struct task *task, const struct baseline_request *request,
                              struct baseline *baseline, struct surveying *ret)
{
    /* From here on, the task's messages are about more than one file. */
    TRY(task_name_warnings(task));
    TRY(check_is_not_output(task->request, request->path));
    TRY(list_files(&request->path, 1, &task->baseline_files));
    struct error *err = run_survey(
        task, &task->baseline_files,
        (struct surveyor){ret, request->options, baseline, request->rank}, request->keeps_worst);
    bool is_fault_of_a_file = err && task->file;
    if (!is_fault_of_a_file)
        return err;

    /* The first run of a CI job has no baseline yet, and the rest of its answer still counts. */
    baseline->is_unreadable = true;
    task->status = print_failure(task->file, err);
    task->file = NULL;
    return NULL;
}
