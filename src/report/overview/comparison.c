/* The part of the dossier that sets the job against its baseline. */
#include "report/overview/dossier.h"

enum {
    LISTING_BYTES = 600 * 1000
};

static struct error *set_scene(struct scene *scene, const struct replay *replay, bool is_at_peak)
{
    *scene = (struct scene){.selection = {.has_device = true, .device = replay->device},
                            .producer = replay->snapshot->producer,
                            .rewinder.replay = replay};
    return rewind_to(&scene->rewinder,
                     is_at_peak ? replay->peak_event[ALLOCATED] : replay->event_count,
                     &scene->heap);
}

static struct error *compare_snapshots(struct dossier *dossier, const struct replay *before,
                                       struct warnings *warnings)
{
    struct comparison *comparison = &dossier->comparison;
    const struct replay *after = dossier->panels[0].replay;
    const struct stack_options *options = dossier->workspace.question->stacks;
    comparison->is_at_peak = before->event_count && after->event_count;
    comparison->is_made = comparison->has_stacks = comparison->has_sites = true;

    TRY(set_scene(&comparison->scenes[0], before, comparison->is_at_peak));
    TRY(set_scene(&comparison->scenes[1], after, comparison->is_at_peak));
    comparison->difference = (struct difference){
        .before = {&before->snapshot->stacks, &comparison->scenes[0], warnings},
        .after = {&after->snapshot->stacks, &comparison->scenes[1], warnings},
    };
    TRY(difference_find_moves(&comparison->difference, options));
    TRY(difference_rank(&comparison->difference, options, BY_SITE));
    if (!dossier_is_for_page(dossier))
        return NULL;

    struct view_options view = {.stacks = page_stack_options(*options)};
    TRY(difference_profile(&comparison->difference, &view, &comparison->profile));
    return flame_graph_build(&comparison->profile, &(struct merge_options){.shows_losses = true},
                             &(struct listing_options){NOTHING_DRAWN, LISTING_BYTES},
                             &comparison->flame);
}

static struct error *compare_with_file(struct dossier *dossier, const struct specimen *file)
{
    const struct device_digest *device = digest_worst_device(file->digest);
    for (size_t i = 0; i < file->digest->devices.count; i++) {
        if (file->digest->devices.items[i].device == dossier->panels[0].device->device)
            device = &file->digest->devices.items[i];
    }
    if (!device)
        return NULL;

    /* The page has said all that these would. */
    struct warnings unheard = {0};
    struct error *err = compare_snapshots(
        dossier, &file->study->replays.items[device - file->digest->devices.items], &unheard);
    warnings_deinit(&unheard);
    return err;
}

static struct error *compare_with_saved(struct dossier *dossier, const struct baseline *baseline)
{
    const struct digest *digest = dossier->subject->focus.digest;
    const struct device_digest *device = dossier->panels[0].device;
    const struct baseline_peak *peak = baseline_find(baseline, digest->file.rank, device->device);
    if (!peak || peak->is_known != digest_knows_past(digest, device))
        return NULL;

    struct comparison *comparison = &dossier->comparison;
    *comparison = (struct comparison){true, peak->is_known, false, .has_sites = peak->has_sites};
    return compare_sites(&peak->sites, &device->peak_sites, &comparison->difference.moves,
                         &comparison->difference.changes);
}

/** 0 unless both sides have a history. */
static int64_t growth_of(const struct baseline *baseline, struct member member)
{
    const struct baseline_peak *peak =
        baseline_find(baseline, member.digest->file.rank, member.device->device);
    bool is_known = peak && peak->is_known && digest_knows_past(member.digest, member.device);
    return is_known ? change_between(peak->bytes, member_peak(&member)) : 0;
}

static struct error *find_regression(struct dossier *dossier, const struct baseline *baseline)
{
    struct regression *regression = &dossier->regression;
    struct member focus = {dossier->subject->focus.digest, dossier->panels[0].device};
    int64_t most = MAX(growth_of(baseline, focus), 0);

    for (size_t i = 0; i < dossier->survey->digests.list.count; i++) {
        const struct digest *digest = &dossier->survey->digests.list.items[i];
        for (size_t j = 0; j < digest->devices.count; j++) {
            struct member member = {digest, &digest->devices.items[j]};
            if (digest_counts_device(digest, member.device) && growth_of(baseline, member) > most) {
                regression->member = member;
                most = growth_of(baseline, member);
            }
        }
    }
    if (!regression->member.device)
        return NULL;

    const struct device_digest *device = regression->member.device;
    const struct baseline_peak *peak =
        baseline_find(baseline, regression->member.digest->file.rank, device->device);
    regression->has_sites = peak->has_sites;
    return compare_sites(&peak->sites, &device->peak_sites, &regression->moves,
                         &regression->changes);
}

struct error *compare_with_baseline(struct dossier *dossier)
{
    const struct overview_subject *subject = dossier->subject;
    if (dossier->panel_count) {
        TRY(subject->baseline_file.study ? compare_with_file(dossier, &subject->baseline_file)
                                         : compare_with_saved(dossier, subject->baseline));
        TRY(find_regression(dossier, subject->baseline));
    }
    if (dossier->comparison.is_made)
        return NULL;

    struct error *warning = error_create(
        ERROR_INVALID, "there is no comparison with the baseline, as only one side has a history, "
                       "or any memory");
    return warnings_add(dossier->inquiry.warnings,
                        error_advise(warning, "record both in the same way"));
}
