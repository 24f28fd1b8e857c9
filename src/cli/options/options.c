#include "cli/options/options.h"

void options_deinit(struct options *options)
{
    VEC_DEINIT(&options->files);
    VEC_DEINIT(&options->rule_files);
    stack_options_deinit(&options->view.stacks);
}

struct scene_options request_scene(const struct options *options)
{
    bool needs_categories = view_groups_by(&options->view, GROUP_CATEGORY);
    return (struct scene_options){options->question.at, options->question.selection,
                                  needs_categories ? &options->view.stacks.rules : NULL};
}
