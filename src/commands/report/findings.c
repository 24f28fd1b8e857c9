/* The top of the page: what a reader should know, the worst first. */
#include "commands/report/findings.h"
#include "commands/leaks/job_table.h"
#include "commands/leaks/late_frees.h"
#include "commands/oom/words.h"
#include "commands/report/job_findings.h"
#include "write/table/changes.h"

#define NOTABLE_FRAGMENTATION 0.1
#define NOTABLE_CHANGE 0.02
#define NOTABLE_EXCESS 0.05
#define NOTABLE_SAVING 0.02

struct file_device_name place_of(const struct page_data *page)
{
    const struct file_summary *summary = page->worst_file;
    const struct device_summary *device = page->panels[0].device;
    struct file_device_name place = {""};

    if (!job_is_one_file(page->inputs.job))
        snprintf(place.text, sizeof(place.text), " %s %.280s",
                 summary->file.rank == UNNUMBERED ? "in" : "on",
                 name_file_device(page->inputs.job, (struct file_device){summary, device}).text);
    else if (summary->devices.count > 1)
        snprintf(place.text, sizeof(place.text), " on %s", device_name(device->device).text);
    return place;
}

static void say_oom(struct report *report, const struct page_data *page)
{
    const struct device_summary *device = page->panels[0].device;
    const struct explained_oom *last = device->last_oom;
    if (!last)
        return;

    bool is_leak = leak_filled_device(last);
    char cause[200] = ".";
    if (!is_leak)
        snprintf(cause, sizeof(cause), ", because memory was %s.%.120s",
                 oom_words_of(&last->oom).verdict, describe_least_saving(&last->oom).text);
    report_finding(report, TONE_BAD, "Out of memory", "%s request for %s failed%s%s%s%s%s",
                   is_leak ? "A leak filled the device, until a" : "A",
                   size_format(last->oom.request).text, place_of(page).text,
                   last->has_stack ? " at " : "", last->has_stack ? code_of(last->site).text : "",
                   cause, last->was_caught ? JOB_WENT_ON : "");
}

static void say_peak(struct report *report, const struct page_data *page)
{
    const struct device_summary *device = page->panels[0].device;
    const struct site *site = largest_site_with_stack(&device->peak_sites);
    enum category category = largest_category(device->at_peak.categories);
    uint64_t peak = device->peak.of[ALLOCATED], in_category = device->at_peak.categories[category];

    char by_site[sizeof(struct short_label) + 100] = "", by_category[100] = "";
    if (site)
        snprintf(by_site, sizeof(by_site), " The largest %ssite is %s, with %.20s (%.20s).",
                 site == device->peak_sites.items ? "" : "known ", code_of(site->name).text,
                 size_format(site->bytes).text,
                 percent_format(share_of(site->bytes, peak), 1).text);
    if (category != CATEGORY_UNKNOWN && category != CATEGORY_OTHER)
        snprintf(by_category, sizeof(by_category), " The largest category is %s (%.20s).",
                 category_name(category), percent_format(share_of(in_category, peak), 1).text);

    if (device->event_count)
        report_finding(report, TONE_PLAIN, "Peak", "%s was allocated%s at %s.%s%s",
                       size_format(peak).text, place_of(page).text,
                       device->peak_moment[ALLOCATED].data, by_site, by_category);
    else
        report_finding(report, TONE_PLAIN, "At the end", "%s is allocated%s.%s%s",
                       size_format(peak).text, place_of(page).text, by_site, by_category);
}

static void say_gaps_in_record(struct report *report, const struct page_data *page)
{
    const struct device_summary *device = page->panels[0].device;
    double stackless =
        share_of(bytes_without_stack(&device->peak_sites), device->peak.of[ALLOCATED]);

    if (!device->event_count)
        report_finding(
            report, TONE_WARNING, "No history",
            "The file has only its final state, so its peak and any OOM are unknown. For more, %s.",
            history_advice(page->worst_file->producer, false));
    if (device->history == HISTORY_PARTIAL)
        report_finding(
            report, TONE_WARNING, "Partial history",
            "The log begins with %s already allocated, so it can miss an earlier peak or OOM.",
            size_format(device->start.of[ALLOCATED]).text);
    if (device->event_count && device->has_layout && stackless > 0.5)
        report_finding(
            report, TONE_WARNING, "Missing stacks",
            "%s of the peak has no stack. Start recording before the model is built, and "
            "with C++ stacks for the backward pass.",
            percent_format(stackless, 1).text);
}

static void say_fragmentation(struct report *report, const struct page_data *page)
{
    const struct device_summary *device = page->panels[0].device;
    const struct heap_usage *usage = &device->at_peak;
    if (device->has_layout && heap_fragmentation(usage) >= NOTABLE_FRAGMENTATION)
        report_finding(
            report, TONE_WARNING, "Fragmentation",
            "At the %s, %s of reserved memory (%s) was free but lay beside live blocks, so "
            "it could not go back to the driver.",
            device->event_count ? "peak" : "end", percent_format(heap_fragmentation(usage), 1).text,
            size_format(usage->trapped).text);
}

static void say_leak(struct report *report, const struct page_data *page)
{
    const struct growing_site *site = page->leaks.sites.items;
    if (!page->leaks.sites.count)
        return;

    bool is_sure = growing_site_is_sure(site);
    report_finding(report, is_sure ? TONE_BAD : TONE_WARNING, is_sure ? "Leak" : "Growth", "%s",
                   describe_growing_site(page->inputs.job, site).text);
}

static bool is_notable_saving(const struct page_data *page, int32_t device, uint64_t bytes)
{
    const struct device_summary *worst = page->panels[0].device;
    return device == worst->device && share_of(bytes, worst->peak.of[ALLOCATED]) >= NOTABLE_SAVING;
}

static void say_garbage(struct report *report, const struct page_data *page)
{
    for (size_t i = 0; i < page->worst_file->garbage.list.count; i++) {
        const struct garbage *garbage = &page->worst_file->garbage.list.items[i];
        if (is_notable_saving(page, garbage->device, garbage->site.bytes)) {
            report_finding(report, TONE_WARNING, "Freed late", "%s",
                           describe_garbage(garbage, place_of(page).text).text);
            return;
        }
    }
}

static void say_stale(struct report *report, const struct page_data *page)
{
    for (size_t i = 0; i < page->worst_file->stale.list.count; i++) {
        const struct stale_site *stale = &page->worst_file->stale.list.items[i];
        if (is_notable_saving(page, stale->device, stale->saving_of_all)) {
            report_finding(report, TONE_WARNING, "Stale tensors", "%s",
                           describe_stale_site(stale, place_of(page).text).text);
            return;
        }
    }
}

/** " The largest gain, of 1 GiB, is in SITE.", for the largest in the direction of the whole. */
static struct sentence name_cause(const struct changes *changes, const char *gain)
{
    struct sentence out = {""};
    for (size_t i = 0; i < changes->list.count && !out.text[0]; i++) {
        const struct change *change = &changes->list.items[i];
        if ((change->delta > 0) == (changes->after >= changes->before))
            snprintf(out.text, sizeof(out.text), " The largest %s, of %s, is in %s.",
                     change->delta > 0 ? gain : "saving",
                     size_format(magnitude_of(change->delta)).text,
                     site_in_prose(change->name).text);
    }
    return out;
}

static void say_outlier(struct report *report, const struct page_data *page)
{
    const struct spread *spread = &page->spread;
    /* The checkpoints of one process are expected to differ. */
    if (spread->devices.count < 2 || (!spread->is_by_rank && page->leaks.series.list.count))
        return;

    const char *noun = spread->is_by_rank ? "rank" : "file";
    uint64_t median = file_device_peak(spread_median(spread));
    uint64_t excess = file_device_peak(spread->devices.items) - median;
    if ((double)excess > NOTABLE_EXCESS * (double)median)
        report_finding(report, TONE_WARNING, spread->is_by_rank ? "Uneven ranks" : "Uneven files",
                       "Of %zu %ss, %s peaks %s above the median of %s.%s", spread->devices.count,
                       noun, name_file_device(page->inputs.job, spread->devices.items[0]).text,
                       size_format(excess).text, size_format(median).text,
                       name_cause(&spread->excess, "excess").text);
    else
        report_finding(report, TONE_GOOD, "No outlier",
                       "None of %zu %ss peaks more than %s above the median of %s.",
                       spread->devices.count, noun, size_format(excess).text,
                       size_format(median).text);
}

static void say_imbalance(struct report *report, const struct page_data *page)
{
    report_finding(report, TONE_WARNING,
                   page->spread.is_by_rank ? "Uneven ranks" : "Uneven devices", "%s",
                   describe_imbalance(&page->advisor).text);
}

static bool has_grown(const struct changes *changes)
{
    return (double)changes->after > (1 + NOTABLE_CHANGE) * (double)changes->before;
}

static void say_change(struct report *report, const struct page_data *page)
{
    const struct comparison *comparison = &page->comparison;
    const struct regression *regression = &page->regression;
    const struct changes *changes = &comparison->difference.changes;

    if (regression->file_device.device)
        report_finding(report, has_grown(&regression->changes) ? TONE_BAD : TONE_PLAIN,
                       "Most growth against the baseline", "The peak of %s %s.%s",
                       name_file_device(page->inputs.job, regression->file_device).text,
                       describe_change(regression->changes.before, regression->changes.after).text,
                       regression->has_sites ? name_cause(&regression->changes, "gain").text : "");
    if (comparison->is_made)
        report_finding(report,
                       has_grown(changes)               ? TONE_BAD
                       : regression->file_device.device ? TONE_PLAIN
                                                        : TONE_GOOD,
                       "Against the baseline", "Memory at the %s%s %s.%s",
                       comparison->is_at_peak ? "peak" : "end", place_of(page).text,
                       describe_change(changes->before, changes->after).text,
                       comparison->has_sites ? name_cause(changes, "gain").text : "");
}

static void say_all_clear(struct report *report, const struct page_data *page)
{
    bool has_no_oom = coverage_rules_out_oom(&page->coverage);
    bool has_no_leak = page->leaks.is_conclusive && !page->leaks.sites.count;

    if (has_no_oom && has_no_leak)
        report_finding(report, TONE_GOOD, "No OOM and no leak",
                       "No request failed, and no site keeps growing.");
    else if (has_no_leak)
        report_finding(report, TONE_GOOD, "No leak", "No site keeps growing.");
    else if (has_no_oom)
        report_finding(report, TONE_GOOD, "No OOM", "No request in the log failed.");
    say_no_oom_in_part(report, page);
}

void write_tiles(struct report *report, const struct device_summary *device)
{
    bool has_log = device->event_count;
    struct tile tiles[] = {
        {"Peak allocated", size_format(device->peak.of[ALLOCATED]),
         device->peak_moment[ALLOCATED].data, false},
        {"Allocated", size_format(device->end.of[ALLOCATED]), "at the end", false},
        {"Reserved", size_format(device->peak.of[RESERVED]), has_log ? "at most" : "at the end",
         false},
        {"Fragmentation",
         device->has_layout ? percent_format(heap_fragmentation(&device->at_end), 1)
                            : (struct number_text){"unknown"},
         device->has_layout ? "at the end" : "without segments", false},
        {"Events", count_format((uint64_t)device->event_count),
         device->history == HISTORY_COMPLETE ? "from the start" : "the log starts late", false},
        {"OOMs", count_format(device->log.oom_count), "in the log", device->log.oom_count > 0},
    };
    page_tiles(report_pause(report), tiles + !has_log, has_log ? COUNT_OF(tiles) : 3);
}

void write_findings(struct report *report, const struct page_data *page)
{
    say_missing_inputs(report, page);
    if (!page->panel_count) {
        report_finding(report, TONE_WARNING, "Empty",
                       "There are no segments and no events: no memory was reserved.");
        return;
    }

    say_oom(report, page);
    say_other_ooms(report, page);
    say_leak(report, page);
    say_change(report, page);
    if (!page_is_text(page))
        say_peak(report, page);
    say_stale(report, page);
    say_garbage(report, page);
    if (page->advisor.imbalance.highest.device)
        say_imbalance(report, page);
    else
        say_outlier(report, page);
    if (!page_is_text(page) || !page->panels[0].device->last_oom)
        say_fragmentation(report, page);
    say_gaps_in_record(report, page);
    say_other_files_without_history(report, page);
    say_all_clear(report, page);
}
