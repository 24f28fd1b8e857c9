#include "cli/request.h"

void request_deinit(struct request *request)
{
    VEC_DEINIT(&request->files);
    VEC_DEINIT(&request->rule_files);
    stack_options_deinit(&request->view.stacks);
}

struct scene_options request_scene(const struct request *request)
{
    bool needs_categories = view_groups_by(&request->view, GROUP_CATEGORY);
    return (struct scene_options){request->question.at, request->question.selection,
                                  needs_categories ? &request->view.stacks.rules : NULL};
}
