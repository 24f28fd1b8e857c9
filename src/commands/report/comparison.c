/* The part of the page that sets the job against its baseline. */
#include "commands/report/page_data.h"

enum {
    LISTING_BYTES = 600 * 1000
};

static struct error *set_scene(struct scene *scene, const struct replay *replay, bool is_at_peak)
{
    *scene = (struct scene){.selection = {.has_device = true, .device = replay->device},
                            .producer = replay->snapshot->producer,
                            .seeker.replay = replay};
    return seek_heap(&scene->seeker,
                     is_at_peak ? replay->peak_event[ALLOCATED] : replay->event_count,
                     &scene->heap);
}

static struct error *compare_snapshots(struct page_data *page, const struct replay *before,
                                       struct warnings *warnings)
{
    struct comparison *comparison = &page->comparison;
    const struct replay *after = page->panels[0].replay;
    const struct stack_options *options = page->workspace.question->stacks;
    comparison->is_at_peak = before->event_count && after->event_count;
    comparison->is_made = comparison->has_stacks = comparison->has_sites = true;

    TRY(set_scene(&comparison->scenes[0], before, comparison->is_at_peak));
    TRY(set_scene(&comparison->scenes[1], after, comparison->is_at_peak));
    comparison->difference = (struct difference){
        .before = {&before->snapshot->stacks, &comparison->scenes[0], warnings},
        .after = {&after->snapshot->stacks, &comparison->scenes[1], warnings},
    };
    TRY(difference_map_lines(&comparison->difference, options));
    TRY(difference_rank(&comparison->difference, options, BY_SITE));
    if (!page_is_html(page))
        return NULL;

    struct view_options view = {.stacks = page_stack_options(*options)};
    TRY(difference_profile(&comparison->difference, &view, &comparison->profile));
    return flame_graph_build(&comparison->profile, &(struct merge_options){.shows_losses = true},
                             &(struct listing_options){NOTHING_DRAWN, LISTING_BYTES},
                             &comparison->flame);
}

static struct error *compare_with_file(struct page_data *page, const struct analysed_file *file)
{
    const struct device_summary *device = summary_worst_device(file->summary);
    for (size_t i = 0; i < file->summary->devices.count; i++) {
        if (file->summary->devices.items[i].device == page->panels[0].device->device)
            device = &file->summary->devices.items[i];
    }
    if (!device)
        return NULL;

    /* The page has said all that these would. */
    struct warnings unheard = {0};
    struct error *err = compare_snapshots(
        page, &file->study->replays.items[device - file->summary->devices.items], &unheard);
    warnings_deinit(&unheard);
    return err;
}

static struct error *compare_with_saved(struct page_data *page, const struct baseline *baseline)
{
    const struct file_summary *summary = page->subject->focus.summary;
    const struct device_summary *device = page->panels[0].device;
    const struct baseline_peak *peak = baseline_find(baseline, summary->file.rank, device->device);
    if (!peak || peak->is_known != summary_knows_past(summary, device))
        return NULL;

    struct comparison *comparison = &page->comparison;
    *comparison = (struct comparison){true, peak->is_known, false, .has_sites = peak->has_sites};
    return compare_sites(&peak->sites, &device->peak_sites, &comparison->difference.mapping,
                         &comparison->difference.changes);
}

/** 0 unless both sides have a history. */
static int64_t growth_of(const struct baseline *baseline, struct file_device file_device)
{
    const struct baseline_peak *peak =
        baseline_find(baseline, file_device.summary->file.rank, file_device.device->device);
    bool is_known =
        peak && peak->is_known && summary_knows_past(file_device.summary, file_device.device);
    return is_known ? change_between(peak->bytes, file_device_peak(&file_device)) : 0;
}

static struct error *find_regression(struct page_data *page, const struct baseline *baseline)
{
    struct regression *regression = &page->regression;
    struct file_device focus = {page->subject->focus.summary, page->panels[0].device};
    int64_t most = MAX(growth_of(baseline, focus), 0);

    for (size_t i = 0; i < page->job->summaries.list.count; i++) {
        const struct file_summary *summary = &page->job->summaries.list.items[i];
        for (size_t j = 0; j < summary->devices.count; j++) {
            struct file_device file_device = {summary, &summary->devices.items[j]};
            if (summary_counts_device(summary, file_device.device) &&
                growth_of(baseline, file_device) > most) {
                regression->file_device = file_device;
                most = growth_of(baseline, file_device);
            }
        }
    }
    if (!regression->file_device.device)
        return NULL;

    const struct device_summary *device = regression->file_device.device;
    const struct baseline_peak *peak =
        baseline_find(baseline, regression->file_device.summary->file.rank, device->device);
    regression->has_sites = peak->has_sites;
    return compare_sites(&peak->sites, &device->peak_sites, &regression->mapping,
                         &regression->changes);
}

struct error *compare_with_baseline(struct page_data *page)
{
    const struct page_inputs *subject = page->subject;
    if (page->panel_count) {
        TRY(subject->baseline_file.study ? compare_with_file(page, &subject->baseline_file)
                                         : compare_with_saved(page, subject->baseline));
        TRY(find_regression(page, subject->baseline));
    }
    if (page->comparison.is_made)
        return NULL;

    struct error *warning = error_create(
        ERROR_INVALID, "there is no comparison with the baseline, as only one side has a history, "
                       "or any memory");
    return warnings_add(page->inquiry.warnings,
                        error_advise(warning, "record both in the same way"));
}
