/* top: the largest owners at a moment, or over the whole log. */
#include "replay/log_notes.h"
#include "report/reports.h"
#include "report/workspace.h"
#include "write/table/site_table.h"

enum {
    DEFAULT_ROWS = 20
};

static struct error *write_top(const struct inquiry *inquiry, const struct question *question,
                               struct ranking *ranking, const struct selection *selection,
                               const char *what, bool is_end_of_log)
{
    struct report report;
    begin_report(&report, inquiry);

    report_field(&report, "device",
                 selection->has_device ? INDEX_CELL(selection->device) : NO_CELL);
    report_field(&report, "by", TEXT_CELL(dimension_name(question->by)));
    report_field(&report, "total", BYTES_CELL(ranking->total));
    report_say(&report, "%s in %s block%s %s%s%s.", size_format(ranking->total).text,
               count_format(ranking->count).text, plural(ranking->count), what,
               selection->has_device ? ", on " : "",
               selection->has_device ? device_name(selection->device).text : "");
    if (is_end_of_log)
        report_say(&report, END_OF_LOG_HINT);

    uint64_t other;
    struct error *err =
        report_ranking(&report, ranking, rows_wanted(question, DEFAULT_ROWS), "rows", &other);
    if (!ranking->count && (selection->has_stream || !patterns_are_empty(&question->stacks->focus)))
        report_say(&report, "No block passes the filters; check --stream and --focus.");
    report_field(&report, "other", BYTES_CELL(other));
    return end_report(&report, inquiry, err);
}

static struct error *rank_churn(struct workspace *workspace, struct ranking *ranking)
{
    const struct selection *selection = &workspace->question->selection;
    struct warnings *warnings = workspace->inquiry->warnings;
    bool has_log = false;

    for (size_t i = 0; i < workspace->study->replays.count; i++) {
        const struct replay *replay = &workspace->study->replays.items[i];
        if (!replay->event_count || (has_log && replay->device == HOST_DEVICE))
            continue;
        has_log = true;
        TRY(warn_of_contradictions(replay, warnings));
        TRY(ranking_add_churn(ranking, replay, selection));
    }
    if (!has_log)
        return error_no_history(workspace->inquiry->snapshot->producer);

    TRY(selection_note_merged_devices(selection, &workspace->inquiry->snapshot->heap,
                                      "pick one with --device N", warnings));
    TRY(note_inferred_categories(workspace->study, warnings));
    return write_top(workspace->inquiry, workspace->question, ranking, selection,
                     "allocated over the whole log", false);
}

static struct error *answer_churn(struct workspace *workspace)
{
    struct ranking ranking = {.attribution = &workspace->attribution};
    struct error *err = rank_churn(workspace, &ranking);
    ranking_deinit(&ranking);
    return err;
}

static struct error *rank_scene(const struct inquiry *inquiry, const struct question *question,
                                const struct scene *scene, struct ranking *ranking)
{
    TRY(attribution_init(ranking->attribution, &inquiry->snapshot->stacks, question->stacks,
                         question->by));
    TRY(ranking_add_heap(ranking, scene->heap, &scene->selection));
    TRY(selection_note_merged_devices(&scene->selection, scene->heap, "pick one with --device N",
                                      inquiry->warnings));

    char what[sizeof(scene->moment.text) + 32];
    snprintf(what, sizeof(what), "%sat %s", question->selection.states ? "" : "allocated ",
             scene->moment.text[0] ? scene->moment.text : "the end");
    return write_top(inquiry, question, ranking, &scene->selection, what, scene->is_end_of_log);
}

bool top_needs_history(const struct question *question)
{
    struct scene_options options = scene_options_of(question);
    return question->churn || scene_needs_history(&options);
}

struct error *answer_top(const struct inquiry *inquiry, const struct question *question)
{
    TRY(check_dimension(inquiry->snapshot, question->by));
    if (question->churn)
        return with_workspace(inquiry, question, question->by == BY_CATEGORY, answer_churn);

    struct scene scene;
    struct scene_options options = scene_options_of(question);
    struct attribution attribution = {0};
    struct ranking ranking = {.attribution = &attribution};

    struct error *err = scene_init(&scene, inquiry->snapshot, &options, inquiry->warnings);
    if (!err)
        err = rank_scene(inquiry, question, &scene, &ranking);

    ranking_deinit(&ranking);
    attribution_deinit(&attribution);
    scene_deinit(&scene);
    return err;
}
