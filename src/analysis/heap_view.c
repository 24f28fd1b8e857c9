#include "analysis/heap_view.h"
#include "replay/log_notes.h"

bool scene_needs_history(const struct scene_options *options)
{
    return options->moment.kind != MOMENT_END || options->category_rules;
}

void scene_deinit(struct scene *scene)
{
    seeker_deinit(&scene->seeker);
    study_deinit(&scene->study);
}

static struct error *go_back(struct scene *scene, const struct moment *moment,
                             struct warnings *warnings)
{
    const struct replay *replay;
    int32_t event;
    TRY(study_choose(&scene->study, warnings, &replay));
    TRY(moment_find(moment, MOMENT_AT, replay, &event));
    TRY(note_limits_of_log(replay, warnings));

    scene->selection.has_device = true;
    scene->selection.device = replay->device;
    scene->moment = describe_moment(moment, replay, event);
    scene->seeker.replay = replay;
    return seek_heap(&scene->seeker, event, &scene->heap);
}

/** A profiler often runs until all that it saw allocated is freed again. */
static struct error *note_empty_end(const struct scene *scene, struct warnings *warnings)
{
    if (scene->producer != PRODUCER_PROFILER || scene->totals.allocated)
        return NULL;

    struct error *note = error_create(ERROR_NOTE, "nothing is allocated at the end of the trace");
    return warnings_add(warnings, error_advise(note, "try --at peak"));
}

struct error *scene_init(struct scene *scene, struct snapshot *snapshot,
                         const struct scene_options *options, struct warnings *warnings)
{
    *scene = (struct scene){
        .heap = &snapshot->heap, .selection = options->selection, .producer = snapshot->producer};
    scene->is_end_of_log = options->moment.kind == MOMENT_END && snapshot_has_log(snapshot);
    if (options->selection.has_stream)
        TRY(require_layout(snapshot, "--stream"));
    if (scene_needs_history(options))
        TRY(study_init(&scene->study, snapshot, &options->selection));

    if (options->category_rules) {
        TRY(study_categorize(&scene->study, options->category_rules));
        TRY(note_inferred_categories(&scene->study, warnings));
    }

    if (options->moment.kind == MOMENT_END)
        TRY(selection_resolve(&scene->selection, snapshot));
    else
        TRY(go_back(scene, &options->moment, warnings));
    scene->totals = selection_totals(&scene->selection, scene->heap);
    return options->moment.kind == MOMENT_END ? note_empty_end(scene, warnings) : NULL;
}
