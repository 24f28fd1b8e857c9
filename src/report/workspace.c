#include "report/workspace.h"

#include "replay/log_notes.h"

struct error *with_workspace(const struct inquiry *inquiry, const struct question *question,
                             bool with_categories, workspace_task *task)
{
    TRY(check_dimension(inquiry->snapshot, question->by));

    struct study study;
    struct workspace workspace = {.inquiry = inquiry, .question = question, .study = &study};
    struct error *err = study_init(&study, inquiry->snapshot, &question->selection);
    if (!err && with_categories)
        err = study_categorize(&study, &question->stacks->rules);
    if (!err)
        err = attribution_init(&workspace.attribution, &inquiry->snapshot->stacks, question->stacks,
                               question->by);
    if (!err)
        err = task(&workspace);

    attribution_deinit(&workspace.attribution);
    study_deinit(&study);
    return err;
}

struct error *choose_stretch(const struct workspace *workspace, struct stretch *ret)
{
    const struct question *question = workspace->question;
    *ret = (struct stretch){.from = LOG_START};
    TRY(study_choose(workspace->study, workspace->inquiry->warnings, &ret->replay));
    if (question->has_from)
        TRY(moment_find(&question->from, MOMENT_FROM, ret->replay, &ret->from));
    TRY(moment_find(&question->to, MOMENT_TO, ret->replay, &ret->to));

    int32_t last = ret->replay->event_count - 1;
    ret->to = MIN(ret->to, last);
    if (ret->from > ret->to)
        return error_advise(error_create(ERROR_USAGE, "no event lies between --from and --to"),
                            "the log's events are 0 to %d", (int)last);
    return note_limits_of_log(ret->replay, workspace->inquiry->warnings);
}
