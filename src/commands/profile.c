/* profile: where a torch.profiler trace spent its time, memory or FLOPs. */
#include "analysis/activity_profile.h"
#include "commands/commands.h"
#include "commands/write_profile.h"

struct error *run_profile(struct command_context *context)
{
    const struct options *options = context->options;
    TRY(analyse_only_file(context, READ_ACTIVITY));

    struct activity_options activity = {
        .weight = options->has_weight ? options->weight : default_weight(&context->snapshot),
        .keeps_weightless = options->format == FORMAT_PPROF || options->format == FORMAT_SPEEDSCOPE,
    };
    CLEANUP(profile_deinit) struct profile profile = {0};
    TRY(profile_activity(&context->analysis, &activity, &profile));
    return write_profile(context, &profile,
                         (struct graph){.default_title = weight_title(activity.weight),
                                        .source = context->file,
                                        .count_name = weight_unit(activity.weight),
                                        .has_kinds = true});
}
