#include "report/question.h"

struct scene_options scene_options_of(const struct question *question)
{
    return (struct scene_options){question->at, question->selection,
                                  question->by == BY_CATEGORY ? &question->stacks->rules : NULL};
}

struct error *check_dimension(const struct snapshot *snapshot, enum dimension by)
{
    return by == BY_STREAM ? require_layout(snapshot, "--by stream") : NULL;
}

void begin_report(struct report *report, const struct inquiry *inquiry)
{
    inquiry->on_begin(inquiry->context);
    report_init(report, inquiry->out, inquiry->format, inquiry->columns);
}

struct error *end_report(struct report *report, const struct inquiry *inquiry, struct error *err)
{
    if (!err)
        report_notes(report, inquiry->warnings);
    return report_finish(report, err);
}
