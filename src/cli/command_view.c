/* memory, segments and folded: a view of one snapshot. */
#include "cli/job.h"
#include "cli/present.h"

static struct scene_options scene_options_of(const struct request *request)
{
    bool needs_categories = view_groups_by(&request->view, GROUP_CATEGORY);
    return (struct scene_options){request->question.at, request->question.selection,
                                  needs_categories ? &request->view.stacks.rules : NULL};
}

static struct error *show_scene(struct job *job, struct scene *scene, struct profile *profile)
{
    const struct request *request = job->request;
    struct scene_options options = scene_options_of(request);
    TRY(scene_init(scene, &job->snapshot, &options, &job->warnings));
    TRY(view_build(&job->snapshot.stacks, scene, &request->view, profile, &job->warnings));

    struct graph caption = {
        .default_title = view_title(request->view.kind),
        .source = job->file,
        .has_kinds = true,
        .totals = &scene->totals,
        .device = scene->selection.has_device ? &scene->selection.device : NULL,
        .moment = scene->moment.text,
        .warnings = &job->warnings,
    };
    job_print_warnings(job);
    return present_profile(request, profile, &caption, job->out);
}

static struct error *show_view(struct job *job)
{
    struct scene scene;
    struct profile profile = {0};
    struct error *err = show_scene(job, &scene, &profile);
    profile_deinit(&profile);
    scene_deinit(&scene);
    return err;
}

enum status run_view(struct request *request)
{
    struct scene_options options = scene_options_of(request);
    return run_job(request, scene_needs_history(&options) ? READ_HISTORY : READ_SALVAGE, show_view);
}

enum status run_memory(struct request *request)
{
    request->view.kind = VIEW_MEMORY;
    return run_view(request);
}

enum status run_segments(struct request *request)
{
    request->view.kind = VIEW_SEGMENTS;
    return run_view(request);
}
