/* profile: where a torch.profiler trace spent its time, memory or FLOPs. */
#include "analyze/activity_view.h"
#include "cli/commands/commands.h"
#include "cli/job.h"
#include "cli/present.h"

static struct error *draw(struct job *job, struct profile *profile)
{
    const struct request *request = job->request;
    struct activity_options options = {
        .weight = request->has_weight ? request->weight : default_weight(&job->snapshot),
        .keeps_weightless = request->format == FORMAT_PPROF || request->format == FORMAT_SPEEDSCOPE,
        .selection = &request->question.selection,
        .stacks = &request->view.stacks,
    };
    TRY(activity_view_build(&job->snapshot, &options, profile, &job->warnings));

    struct graph caption = {
        .default_title = weight_title(options.weight),
        .count_name = weight_unit(options.weight),
        .source = job->file,
        .has_kinds = true,
        .warnings = &job->warnings,
    };
    job_print_warnings(job);
    return present_profile(request, profile, &caption, job->out);
}

static struct error *show_profile(struct job *job)
{
    TRY(job_load(job, READ_ACTIVITY));
    struct profile profile = {0};
    struct error *err = draw(job, &profile);
    profile_deinit(&profile);
    return err;
}

enum status run_profile(struct request *request)
{
    return run_job(request, show_profile);
}
