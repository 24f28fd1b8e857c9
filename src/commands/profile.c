/* profile: where a torch.profiler trace spent its time, memory or FLOPs. */
#include "analysis/activity_profile.h"
#include "commands/commands.h"
#include "commands/context.h"
#include "commands/write_profile.h"

static struct error *draw(struct task *task, struct profile *profile)
{
    const struct options *request = task->request;
    struct activity_options options = {
        .weight = request->has_weight ? request->weight : default_weight(&task->snapshot),
        .keeps_weightless = request->format == FORMAT_PPROF || request->format == FORMAT_SPEEDSCOPE,
        .selection = &request->question.selection,
        .stacks = &request->view.stacks,
    };
    TRY(activity_profile_build(&task->snapshot, &options, profile, &task->warnings));

    struct graph caption = {
        .default_title = weight_title(options.weight),
        .count_name = weight_unit(options.weight),
        .source = task->file,
        .has_kinds = true,
        .warnings = &task->warnings,
    };
    task_print_warnings(task);
    return write_profile(request, profile, &caption, task->out);
}

static struct error *show_profile(struct task *task)
{
    TRY(task_load(task, READ_ACTIVITY));
    struct profile profile = {0};
    struct error *err = draw(task, &profile);
    profile_deinit(&profile);
    return err;
}

enum status run_profile(struct options *request)
{
    return run_task(request, show_profile);
}
