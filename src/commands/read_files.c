#include "commands/read_files.h"

#include "cli/terminal.h"
#include "job/missing_ranks.h"
#include "job/repeated_ooms.h"
#include "job/series.h"
#include "job/shared_sites.h"
#include "job/summarize.h"
#include "read/file_list.h"
#include "read/input.h"

struct parallel_read context_parallel_read(const struct command_context *context,
                                           enum read_depth depth)
{
    const struct options *options = context->options;
    return (struct parallel_read){&context->files, &options->query,
                                  context_read_options(context, depth, true),
                                  (size_t)options->workers, .output = options->output};
}

/** If the job is of one file, its messages begin with that. Otherwise each names its own. */
static struct error *pass_on_warnings(struct command_context *context,
                                      const struct job_files *files, struct read_outcome *outcome)
{
    bool is_alone = files == &context->files && outcome->read_count + outcome->unread.count == 1;
    if (is_alone)
        context->file = file_name(outcome->last_read);

    for (size_t i = 0; i < outcome->warnings.count; i++) {
        struct file_warning *found = &outcome->warnings.items[i];
        char name[ERROR_PART_SIZE * 10];
        snprintf(name, sizeof(name), found->more_files ? "%s, and %zu more like it" : "%s",
                 file_name(files->list.items[found->first_file].path), found->more_files);
        struct error *warning =
            is_alone ? found->warning : error_copy_with_file(found->warning, name);
        found->warning = is_alone ? NULL : found->warning;
        TRY(warnings_add(&context->warnings, warning));
    }
    return NULL;
}

static struct error *note_skipped(const struct job_files *files, const struct read_outcome *outcome,
                                  struct warnings *ret)
{
    size_t count = outcome->skipped_count, links = files->unfollowed_links.count;
    if (count)
        TRY(ADD_NOTE(ret, "skipped %zu file%s that %s; to see why, name one, such as %.300s", count,
                     plural(count), count == 1 ? "is no snapshot" : "are no snapshots",
                     outcome->first_skipped));
    if (!links)
        return NULL;
    return ADD_NOTE(
        ret,
        "did not follow %zu link%s to another directory; to search one, name it, such as %.300s",
        links, plural(links), files->unfollowed_links.items[0]);
}

/** For notes that are about the job, even if it has only one file. */
static struct error *add_job_notes(struct command_context *context, const struct warnings *notes)
{
    if (notes->list.count)
        TRY(name_file_in_warnings(context));
    for (size_t i = 0; i < notes->list.count; i++) {
        char message[ERROR_MESSAGE_SIZE];
        error_describe(notes->list.items[i], message);
        TRY(ADD_NOTE(&context->warnings, "%s", message));
    }
    return NULL;
}

static struct error *note_missing_ranks(struct command_context *context,
                                        const struct read_outcome *outcome,
                                        const struct baseline *baseline, struct warnings *ret)
{
    if (!context->options->is_one_series)
        TRY(find_missing_ranks(outcome, baseline, ret));
    return add_job_notes(context, ret);
}

/** If the command cannot go on, the last failure is its error. */
static struct error *print_unread(struct command_context *context, enum files_needed needed,
                                  struct read_outcome *outcome)
{
    size_t count = outcome->unread.count;
    bool is_fatal = needed == NEEDS_ALL_FILES || (needed == NEEDS_ONE_FILE && !outcome->read_count);
    for (size_t i = 0; i + is_fatal < count; i++)
        print_error(file_name(outcome->unread.items[i].path), outcome->unread.items[i].failure);
    context->status = count ? STATUS_FAILED : context->status;
    if (!count || !is_fatal)
        return NULL;

    struct unread_file last = outcome->unread.items[--outcome->unread.count];
    context->file = file_name(last.path);
    return last.failure;
}

static struct error *read_and_tell(struct command_context *context, struct parallel_read read,
                                   enum files_needed needed, struct read_outcome *ret)
{
    /* Of many files, the count is shown instead of the bytes. */
    if (read.files->list.count > 1 && read.read.progress) {
        read.read.progress = NULL;
        read.progress = progress_show_files;
    }
    struct error *err = read_in_parallel(&read, ret);
    progress_end();
    TRY(err);

    CLEANUP(warnings_deinit) struct warnings skipped = {0};
    TRY(note_skipped(read.files, ret, &skipped));
    if (!ret->read_count) {
        print_warnings(context->options, NULL, &skipped);
        return print_unread(context, needed, ret);
    }

    TRY(print_unread(context, needed, ret));
    TRY(pass_on_warnings(context, read.files, ret));
    return add_job_notes(context, &skipped);
}

struct error *read_files(struct command_context *context, struct parallel_read read,
                         enum files_needed needed, struct read_outcome *ret)
{
    CLEANUP(warnings_deinit) struct warnings missing_ranks = {0};
    TRY(read_and_tell(context, read, needed, ret));
    return note_missing_ranks(context, ret, NULL, &missing_ranks);
}

struct job_reader {
    struct job_summary *job;
    struct summary_options options;
    bool keeps_worst;
    uint64_t kept_rank;        /* A file of this rank is kept before any other; or UNNUMBERED. */
    struct baseline *baseline; /* NULL for the job itself. */
    const struct intern_table *series_ranks; /* NULL if any file may be in a series. */
};

static struct error *summarize(void *context, struct loaded_file *file)
{
    const struct job_reader *reader = context;
    file->summary.file = file->file;
    return summarize_file(&file->summary, &file->analysis, &reader->options);
}

static struct error *add_peaks(struct baseline *baseline, const struct loaded_file *file)
{
    const struct file_summary *summary = &file->summary;
    for (size_t i = 0; i < file->saved_stats.peaks.count; i++)
        TRY(baseline_add(baseline, &file->saved_stats.peaks.items[i]));

    for (size_t i = 0; i < summary->devices.count; i++) {
        const struct device_summary *device = &summary->devices.items[i];
        TRY(baseline_add(baseline,
                         &(struct baseline_peak){summary->file.rank, device->device,
                                                 summary_knows_past(summary, device),
                                                 device->peak.of[ALLOCATED], true,
                                                 device->peak_sites, device->is_peak_before_log}));
    }
    return NULL;
}

static bool is_kept_instead(const struct file_summary *a, const struct file_summary *b,
                            uint64_t rank)
{
    if (rank != UNNUMBERED && (a->file.rank == rank) != (b->file.rank == rank))
        return a->file.rank == rank;
    return summary_is_worse(a, b);
}

static struct error *add_summary(void *context, struct loaded_file **file)
{
    const struct job_reader *reader = context;
    struct job_summary *job = reader->job;
    struct file_summaries *summaries = &job->summaries;
    if (reader->baseline)
        TRY(add_peaks(reader->baseline, *file));
    if ((*file)->saved_stats.peaks.count)
        return NULL;

    uint32_t id;
    if (reader->options.parts & SUMMARY_LEAKS)
        TRY(share_sites(&summaries->shared, &(*file)->summary,
                        !reader->series_ranks ||
                            intern_find(reader->series_ranks, KEY_OF((*file)->file.rank), &id)));
    TRY(VEC_PUSH(&summaries->list, (*file)->summary));
    (*file)->summary = (struct file_summary){0};
    if (!reader->keeps_worst ||
        (job->kept_file &&
         !is_kept_instead(&VEC_LAST(&summaries->list), &summaries->list.items[job->kept_index],
                          reader->kept_rank)))
        return NULL;

    loaded_file_destroy(job->kept_file);
    job->kept_file = *file;
    job->kept_index = summaries->list.count - 1;
    *file = NULL;
    return NULL;
}

static struct error *read_summaries(struct command_context *context, struct parallel_read read,
                                    enum files_needed needed, struct job_reader reader)
{
    CLEANUP(intern_deinit) struct intern_table repeated_ranks = {0};
    TRY(find_repeated_ranks(read.files, &repeated_ranks));
    reader.series_ranks = context->options->is_one_series ? NULL : &repeated_ranks;
    reader.options.is_one_of_many = read.files->list.count > 1;
    reader.job->files = read.files;
    reader.job->directory_length = common_directory_length(read.files);

    read.keeps_snapshots = reader.keeps_worst;
    read.context = &reader;
    read.work = summarize;
    read.gather = add_summary;
    TRY(read_and_tell(context, read, needed, &reader.job->outcome));
    return match_ooms_of_dumps(&reader.job->summaries);
}

static struct error *read_own_files(struct command_context *context, struct summary_options options,
                                    bool keeps_worst, struct job_summary *ret)
{
    enum format format = context->options->format;
    TRY(list_files(context->options->files.items, context->options->files.count, &context->files));
    return read_summaries(context, context_parallel_read(context, READ_HISTORY),
                          format == FORMAT_JUNIT || format == FORMAT_GITHUB ? NEEDS_NO_FILE
                                                                            : NEEDS_ONE_FILE,
                          (struct job_reader){ret, options, keeps_worst, .kept_rank = UNNUMBERED});
}

struct error *read_job(struct command_context *context, struct summary_options options,
                       bool keeps_worst, struct job_summary *ret)
{
    TRY(read_own_files(context, options, keeps_worst, ret));
    return note_missing_ranks(context, &ret->outcome, NULL, &ret->missing_ranks);
}

/** If `like` is not NULL, the worst file of its rank is kept, or else the worst of all. */
static struct error *read_baseline(struct command_context *context, size_t site_count,
                                   const struct job_file *like, struct baseline_run *ret)
{
    const char *path = ret->path;

    /* From here on, the messages are about more than one file. */
    TRY(name_file_in_warnings(context));
    TRY(check_is_not_output(context->options->output, path));
    TRY(list_files(&path, 1, &context->baseline_files));

    /* A job's --device need not be the baseline's, which is matched to it later. */
    struct query query = {.stacks = context->options->query.stacks};
    struct parallel_read read = context_parallel_read(context, READ_HISTORY);
    read.files = &context->baseline_files;
    read.query = &query;
    read.takes_saved_stats = true;

    struct job_reader reader = {&ret->job,
                                {SUMMARY_PEAKS, .site_count = site_count},
                                like != NULL,
                                like ? like->rank : UNNUMBERED,
                                .baseline = &ret->peaks};
    struct error *err = read_summaries(context, read, NEEDS_ALL_FILES, reader);
    bool is_fault_of_a_file = err && context->file;
    if (!is_fault_of_a_file)
        return err;

    /* The first run of a CI job has no baseline yet, and the rest of its answer still counts. */
    ret->peaks.is_unreadable = true;
    ret->failure = err;
    ret->failed_file = context->file;
    print_error(context->file, err);
    context->status = STATUS_FAILED;
    context->file = NULL;
    return NULL;
}

struct error *read_job_and_baseline(struct command_context *context, struct summary_options options,
                                    bool keeps_worst, struct baseline_run *baseline,
                                    struct job_summary *ret)
{
    TRY(read_own_files(context, options, keeps_worst, ret));
    if (baseline->path)
        TRY(read_baseline(context, options.site_count, keeps_worst ? &ret->kept_file->file : NULL,
                          baseline));
    return note_missing_ranks(context, &ret->outcome, baseline->failure ? NULL : &baseline->peaks,
                              &ret->missing_ranks);
}

void baseline_run_deinit(struct baseline_run *baseline)
{
    baseline_deinit(&baseline->peaks);
    job_summary_deinit(&baseline->job);
    error_destroy(baseline->failure);
}
