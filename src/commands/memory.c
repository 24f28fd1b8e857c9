/* memory, and segments and folded, which are its other views: of one snapshot, or of several. */
#include "base/bounds.h"
#include "commands/commands.h"
#include "commands/read_files.h"
#include "commands/write_profile.h"
#include "job/job_profile.h"
#include "read/file_list.h"

/** The views of all the files together, with a level for each. */
struct job_view {
    enum view_kind kind;
    struct job_profile files;
    struct totals totals;
    bool is_end_of_log;
    size_t directory_length;
};

static enum read_depth depth_for(const struct query *query)
{
    return query_needs_history(query) ? READ_HISTORY : READ_SEGMENTS_IF_CUT;
}

static struct error *show_file(struct command_context *context, enum view_kind kind)
{
    struct heap_view view;
    CLEANUP(profile_deinit) struct profile profile = {0};
    TRY(analyse_only_file(context, depth_for(&context->options->query)));
    TRY(view_heap(&context->analysis, &view));
    TRY(profile_heap(&context->analysis, &view, kind, &profile));

    /* The usual words speak of segments, which only the allocator's snapshots have. */
    bool has_usual_words = snapshot_has_layout(&context->snapshot) || view.totals.reserved;
    return write_profile(context, &profile,
                         (struct graph){.default_title = view_title(kind),
                                        .source = context->file,
                                        .empty_message = has_usual_words
                                                             ? NULL
                                                             : "No memory is held at this moment.",
                                        .has_kinds = true,
                                        .totals = &view.totals,
                                        .device = selection_device(&view.selection),
                                        .moment = view.moment.text,
                                        .is_end_of_log = view.is_end_of_log});
}

static struct error *profile_file(void *context, struct loaded_file *file)
{
    const struct job_view *job = context;
    struct heap_view view;
    TRY(view_heap(&file->analysis, &view));
    file->totals = view.totals;
    file->is_end_of_log = view.is_end_of_log;
    return profile_heap(&file->analysis, &view, job->kind, &file->profile);
}

static struct error *add_file(void *context, struct loaded_file **file)
{
    struct job_view *job = context;
    const struct totals *totals = &(*file)->totals;
    if (__builtin_add_overflow(job->totals.reserved, totals->reserved, &job->totals.reserved))
        return error_sum_too_large("the sizes", 64);
    job->totals.active += totals->active;
    job->totals.allocated += totals->allocated;
    job->is_end_of_log |= (*file)->is_end_of_log;

    return job_profile_add(&job->files, file_name((*file)->file.path + job->directory_length),
                           &(*file)->profile);
}

static void job_view_deinit(struct job_view *job)
{
    job_profile_deinit(&job->files);
}

static struct error *show_job(struct command_context *context, enum view_kind kind)
{
    const struct query *query = &context->options->query;
    if (query->stacks.compat)
        return error_advise(error_create(ERROR_USAGE, "--compat gives PyTorch's own stacks, which "
                                                      "are of one file"),
                            "leave it out, or name one file");

    CLEANUP(job_view_deinit)
    struct job_view job = {kind, .directory_length = common_directory_length(&context->files)};
    job_profile_init(&job.files, query->stacks.is_for_picture, view_place_levels(query, kind));
    CLEANUP(read_outcome_deinit) struct read_outcome outcome = {0};
    struct parallel_read read = context_parallel_read(context, depth_for(query));
    read.context = &job;
    read.work = profile_file;
    read.gather = add_file;
    TRY(read_files(context, read, NEEDS_ONE_FILE, &outcome));
    TRY(job_profile_finish(&job.files));
    if (job.files.other_count)
        TRY(ADD_NOTE(&context->warnings,
                     "only the %d largest files are drawn apart; to see another alone, name it",
                     MOST_DRAWN_FILES));

    char source[ERROR_PART_SIZE];
    snprintf(source, sizeof(source), "%zu file%s%s%.*s", outcome.read_count,
             plural(outcome.read_count), job.directory_length ? " in " : "",
             (int)job.directory_length, context->files.list.items[0].path);
    struct moment_text moment = name_moment(&query->at);
    return write_profile(context, &job.files.profile,
                         (struct graph){.default_title = view_title(kind),
                                        .source = source,
                                        .has_kinds = true,
                                        .totals = &job.totals,
                                        .device = selection_device(&query->selection),
                                        .moment = query->at.kind == MOMENT_END ? NULL : moment.text,
                                        .is_end_of_log = job.is_end_of_log});
}

static struct error *show_view(struct command_context *context, enum view_kind kind)
{
    const struct options *options = context->options;
    TRY(list_files(options->files.items, options->files.count, &context->files));
    bool is_one_file = context->files.list.count == 1 && !context->files.directories.count;
    return is_one_file ? show_file(context, kind) : show_job(context, kind);
}

struct error *run_memory(struct command_context *context)
{
    return show_view(context, VIEW_MEMORY);
}

struct error *run_segments(struct command_context *context)
{
    return show_view(context, VIEW_SEGMENTS);
}

struct error *run_folded(struct command_context *context)
{
    return show_view(context, context->options->view);
}
