/* The part of the page that sets the job against its baseline. */
#include "commands/report/page_data.h"
#include "replay/lifetime_peaks.h"

enum {
    LISTING_BYTES = 600 * 1000
};

static struct error *view_side(struct analysis *analysis, struct analysed_device *device,
                               bool is_at_peak, struct side *ret)
{
    const struct replay *replay = &device->replay;
    ret->analysis = analysis;
    return view_device_heap(analysis, device,
                            is_at_peak ? replay->peak_event[ALLOCATED] : replay->event_count,
                            &ret->view);
}

/** The notes that this adds to the analyses are not shown: the page has said all that they would.
 */
static struct error *compare_devices(struct page_data *page, struct analysis *earlier,
                                     struct analysed_device *before)
{
    struct comparison *comparison = &page->comparison;
    struct difference *difference = &comparison->difference;
    struct analysis *later = &page->inputs.job->kept_file->analysis;
    struct analysed_device *after = page->panels[0].analysed;
    comparison->is_at_peak = before->replay.event_count && after->replay.event_count;
    comparison->is_made = comparison->has_stacks = comparison->has_sites = true;
    comparison->misses_peak = comparison->is_at_peak &&
                              (peak_before_log(&before->replay) || peak_before_log(&after->replay));
    comparison->peak_before = lifetime_peaks(&before->replay).of[ALLOCATED];
    comparison->peak_after = lifetime_peaks(&after->replay).of[ALLOCATED];

    TRY(analysis_share_paths(earlier, later));
    TRY(view_side(earlier, before, comparison->is_at_peak, &difference->before));
    TRY(view_side(later, after, comparison->is_at_peak, &difference->after));
    TRY(difference_map_lines(difference));
    TRY(difference_rank(difference));
    if (!page_is_html(page))
        return NULL;

    TRY(profile_difference(difference, &comparison->profile));
    return flame_graph_build(&comparison->profile, &(struct merge_options){.shows_losses = true},
                             &(struct listing_options){NOTHING_DRAWN, LISTING_BYTES, NULL},
                             &comparison->flame);
}

static struct error *compare_with_snapshot(struct page_data *page, struct analysis *earlier)
{
    struct analysed_device *device = analysis_worst_device(earlier);
    for (size_t i = 0; i < earlier->devices.count; i++) {
        if (earlier->devices.items[i].replay.device == page->panels[0].device->device)
            device = &earlier->devices.items[i];
    }
    return device ? compare_devices(page, earlier, device) : NULL;
}

static struct error *compare_with_saved(struct page_data *page, const struct baseline *baseline)
{
    const struct file_summary *summary = page->worst_file;
    const struct device_summary *device = page->panels[0].device;
    const struct baseline_peak *peak = baseline_find(baseline, summary->file.rank, device->device);
    if (!peak || peak->is_known != summary_knows_past(summary, device))
        return NULL;

    struct comparison *comparison = &page->comparison;
    *comparison =
        (struct comparison){true,
                            peak->is_known,
                            false,
                            .has_sites = peak->has_sites,
                            .misses_peak = device->is_peak_before_log || peak->is_before_log,
                            .peak_before = peak->bytes,
                            .peak_after = device->peak.of[ALLOCATED]};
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
    struct file_device shown = {page->worst_file, page->panels[0].device};
    int64_t most = MAX(growth_of(baseline, shown), 0);

    for (size_t i = 0; i < page->inputs.job->summaries.list.count; i++) {
        const struct file_summary *summary = &page->inputs.job->summaries.list.items[i];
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
    if (peak->is_before_log || device->is_peak_before_log) {
        regression->changes.before = peak->bytes;
        regression->changes.after = device->peak.of[ALLOCATED];
        return NULL;
    }
    regression->has_sites = peak->has_sites;
    return compare_sites(&peak->sites, &device->peak_sites, &regression->mapping,
                         &regression->changes);
}

struct error *compare_with_baseline(struct page_data *page)
{
    struct loaded_file *earlier = page->inputs.baseline->job.kept_file;
    if (page->panel_count) {
        TRY(earlier ? compare_with_snapshot(page, &earlier->analysis)
                    : compare_with_saved(page, &page->inputs.baseline->peaks));
        TRY(find_regression(page, &page->inputs.baseline->peaks));
    }
    if (page->comparison.is_made)
        return NULL;

    return ADD_WARNING(page->inputs.warnings,
                       "there is no comparison with the baseline, as only one side has a history, "
                       "or any memory; record both in the same way");
}
