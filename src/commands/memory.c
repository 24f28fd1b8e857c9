/* memory, segments and folded: a view of one snapshot, or of several with a level for each. */
#include "analysis/profile_sum.h"
#include "base/bounds.h"
#include "commands/commands.h"
#include "commands/write_profile.h"
#include "job/parallel_read.h"
#include "read/file_list.h"

/** The views of all the files together. */
struct stack_of_views {
    struct profile profile;
    struct profile_sum sum;
    struct totals totals;
    bool is_end_of_log;
    size_t file_count;
    size_t directory_length;
};

static enum read_depth depth_for(const struct options *request)
{
    struct scene_options options = request_scene(request);
    return scene_needs_history(&options) ? READ_HISTORY : READ_SALVAGE;
}

static struct error *build(const struct options *request, struct snapshot *snapshot,
                           struct scene *scene, struct profile *profile, struct warnings *warnings)
{
    struct scene_options options = request_scene(request);
    TRY(scene_init(scene, snapshot, &options, warnings));
    TRY(view_check(&request->view, snapshot));
    return view_build(&snapshot->stacks, scene, &request->view, profile, warnings);
}

static struct error *show(struct task *task, const struct profile *profile, struct graph caption)
{
    caption.default_title = view_title(task->request->view.kind);
    caption.has_kinds = true;
    caption.warnings = &task->warnings;
    task_print_warnings(task);
    return write_profile(task->request, profile, &caption, task->out);
}

/** The usual words speak of segments, which only the allocator's snapshots have. */
static const char *empty_message(const struct scene *scene)
{
    return scene->producer == PRODUCER_ALLOCATOR || scene->totals.reserved
               ? NULL
               : "No memory is held at this moment.";
}

static struct error *show_one(struct task *task)
{
    TRY(task_load(task, depth_for(task->request)));

    struct scene scene;
    struct profile profile = {0};
    struct error *err = build(task->request, &task->snapshot, &scene, &profile, &task->warnings);
    if (!err)
        err = show(task, &profile,
                   (struct graph){.source = task->file,
                                  .totals = &scene.totals,
                                  .device = selection_device(&scene.selection),
                                  .moment = scene.moment.text,
                                  .is_end_of_log = scene.is_end_of_log,
                                  .empty_message = empty_message(&scene)});
    profile_deinit(&profile);
    scene_deinit(&scene);
    return err;
}

static struct error *build_view(const struct batch *batch, struct reading *reading)
{
    struct scene scene;
    struct error *err = build(batch->task->request, &reading->snapshot, &scene, &reading->profile,
                              &reading->warnings);
    reading->totals = scene.totals;
    reading->is_end_of_log = scene.is_end_of_log;
    scene_deinit(&scene);
    return err;
}

static struct error *add_view(const struct batch *batch, struct reading **reading)
{
    struct stack_of_views *views = batch->context;
    const struct totals *totals = &(*reading)->totals;
    if (__builtin_add_overflow(views->totals.reserved, totals->reserved, &views->totals.reserved))
        return error_sum_too_large("the sizes", 64);
    views->totals.active += totals->active;
    views->totals.allocated += totals->allocated;
    views->is_end_of_log |= (*reading)->is_end_of_log;
    views->file_count++;

    struct addend addend = {.root = file_name((*reading)->file.path + views->directory_length)};
    return profile_sum_add(&views->sum, &(*reading)->profile, &addend);
}

static struct error *show_views(struct task *task, struct stack_of_views *views,
                                struct unread_files *unread)
{
    const struct options *request = task->request;
    if (request->view.stacks.compat)
        return error_advise(error_create(ERROR_USAGE, "--compat gives PyTorch's own stacks, which "
                                                      "are of one file"),
                            "leave it out, or name one file");

    views->sum.profile = &views->profile;
    views->directory_length = common_directory_length(&task->files);
    TRY(run_batch(&(struct batch){task, &task->files, depth_for(request), .context = views,
                                  .work = build_view, .gather = add_view},
                  unread));

    char source[ERROR_PART_SIZE];
    snprintf(source, sizeof(source), "%zu file%s%s%.*s", views->file_count,
             plural(views->file_count), views->directory_length ? " in " : "",
             (int)views->directory_length, task->files.list.items[0].path);
    const struct question *question = &request->question;
    struct moment_text moment = name_moment(&question->at);
    return show(task, &views->profile,
                (struct graph){.source = source,
                               .totals = &views->totals,
                               .is_end_of_log = views->is_end_of_log,
                               .device = selection_device(&question->selection),
                               .moment = question->at.kind == MOMENT_END ? NULL : moment.text});
}

static struct error *show_files(struct task *task)
{
    TRY(list_files(task->request->files.items, task->request->files.count, &task->files));
    if (task->files.list.count == 1 && !task->files.directories.count)
        return show_one(task);

    struct stack_of_views views = {0};
    struct unread_files unread = {0};
    struct error *err = show_views(task, &views, &unread);
    unread_files_deinit(&unread);
    profile_sum_deinit(&views.sum);
    profile_deinit(&views.profile);
    return err;
}

enum status run_view(struct options *request)
{
    return run_task(request, show_files);
}

enum status run_memory(struct options *request)
{
    request->view.kind = VIEW_MEMORY;
    return run_view(request);
}

enum status run_segments(struct options *request)
{
    request->view.kind = VIEW_SEGMENTS;
    return run_view(request);
}
