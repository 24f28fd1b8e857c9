/* The top of the page: what a reader should know, the worst first. */
#include "commands/report/findings.h"
#include "commands/leaks/job_table.h"
#include "commands/leaks/late_frees.h"
#include "commands/oom/words.h"
#include "commands/report/job_findings.h"
#include "commands/report/places.h"
#include "commands/stats/recording.h"
#include "write/table/changes.h"

#define NOTABLE_FRAGMENTATION 0.1
#define NOTABLE_CHANGE 0.02
#define NOTABLE_EXCESS 0.05
#define NOTABLE_SAVING 0.02
#define NOTABLE_OUTSIDE 0.1

static struct sentence describe_failed_call(const struct explained_oom *oom)
{
    struct sentence out = {""};
    if (oom->savings && oom->savings->layers.failed_call)
        snprintf(out.text, sizeof(out.text), ", in call %s of the layers that %s calls",
                 count_format(oom->savings->layers.failed_call).text,
                 code_of(oom->savings->layers.line).text);
    return out;
}

static void say_oom(struct report *report, const struct page_data *page, const struct panel *panel)
{
    const struct device_summary *device = panel->device;
    const struct explained_oom *last = device->last_oom;
    if (!last && device->earlier_oom_count)
        report_finding(report, TONE_WARNING, lead_with_device(page, panel, "Earlier OOM").text,
                       "%s", describe_earlier_ooms(device->earlier_oom_count).text);
    if (!last)
        return;

    bool is_leak = leak_filled_device(last);
    char cause[256] = ".";
    if (!is_leak)
        snprintf(cause, sizeof(cause), ", because %s.%.140s", oom_words_of(&last->oom).clause,
                 describe_least_saving(&last->oom).text);
    report_finding(report, TONE_BAD, "Out of memory", "%s request for %s failed%s%s%s%s%s%s",
                   is_leak ? "A leak filled the device, until a" : "A",
                   size_in_prose(last->oom.request).text, place_of(page, panel).text,
                   last->has_stack ? " at " : "", last->has_stack ? code_of(last->site).text : "",
                   describe_failed_call(last).text, cause, last->was_caught ? JOB_WENT_ON : "");
}

static void say_peak_before_log(struct report *report, const struct page_data *page,
                                const struct panel *panel)
{
    const struct device_summary *device = panel->device;
    if (device->is_peak_before_log)
        report_finding(
            report, TONE_WARNING, lead_with_device(page, panel, "Peak before the log").text,
            "%s was allocated at most, but the log keeps only the last %s events. To see what held "
            "it, record with a higher " CODE_START "--max-entries" CODE_END ".",
            size_in_prose(device->peak.of[ALLOCATED]).text,
            count_format((uint64_t)device->event_count).text);
}

static void say_peak(struct report *report, const struct page_data *page, const struct panel *panel)
{
    const struct device_summary *device = panel->device;
    const struct site *site = largest_site_with_stack(&device->peak_sites);
    enum category category = largest_category(device->at_peak.categories);
    uint64_t peak = device->log_peak.of[ALLOCATED],
             in_category = device->at_peak.categories[category];

    char by_site[sizeof(struct short_label) + 128] = "", by_category[100] = "";
    if (site)
        snprintf(by_site, sizeof(by_site), " The largest %ssite is %s, with %s (%.20s).",
                 site == device->peak_sites.items ? "" : "known ", code_of(site->name).text,
                 size_in_prose(site->bytes).text,
                 percent_format(share_of(site->bytes, peak), 1).text);
    if (category != CATEGORY_UNKNOWN && category != CATEGORY_OTHER)
        snprintf(by_category, sizeof(by_category), " The largest category is %s (%.20s).",
                 category_name(category), percent_format(share_of(in_category, peak), 1).text);

    if (device->is_peak_before_log)
        report_finding(report, TONE_PLAIN, "The log's highest point", "%s was allocated%s.%s%s",
                       size_in_prose(peak).text, place_of(page, panel).text, by_site, by_category);
    else if (device->event_count)
        report_finding(report, TONE_PLAIN, "Peak", "%s was allocated%s at %s.%s%s",
                       size_in_prose(device->peak.of[ALLOCATED]).text, place_of(page, panel).text,
                       device->peak_moment[ALLOCATED].data, by_site, by_category);
    else
        report_finding(report, TONE_PLAIN, "At the end", "%s is allocated%s.%s%s",
                       size_in_prose(peak).text, place_of(page, panel).text, by_site, by_category);
}

static void say_gaps_in_record(struct report *report, const struct page_data *page,
                               const struct panel *panel)
{
    const struct device_summary *device = panel->device;
    bool lacks_all_stacks = page_is_html(page) && page->frames == RECORDED_NO_FRAMES;
    double stackless =
        share_of(bytes_without_stack(&device->peak_sites), device->log_peak.of[ALLOCATED]);

    if (!device->event_count && page_is_html(page) && page_has_log(page))
        report_finding(report, TONE_PLAIN, lead_with_device(page, panel, "No events").text,
                       "The log has no events for it, so only its final state is shown.");
    else if (!device->event_count)
        report_finding(
            report, TONE_WARNING, lead_with_device(page, panel, "No history").text,
            "The file has only its final state, so its peak and any OOM are unknown. For more, %s.",
            history_advice(page->worst_file->producer, false));
    if (device->history == HISTORY_PARTIAL && !device->knows_lifetime)
        report_finding(
            report, TONE_WARNING, lead_with_device(page, panel, "Partial history").text,
            "The log begins with %s already allocated, so it can miss an earlier peak or OOM.",
            size_in_prose(device->start.of[ALLOCATED]).text);
    if (!lacks_all_stacks && device->event_count && device->has_layout && stackless > 0.5)
        report_finding(
            report, TONE_WARNING, lead_with_device(page, panel, "Missing stacks").text,
            "%s of the %s has no stack. %s", percent_format(stackless, 1).text, name_peak(device),
            device->knows_lifetime ? "A higher " CODE_START "--max-entries" CODE_END
                                     " keeps those of older memory, and " CODE_START
                                     "--stacks all" CODE_END " adds those of the backward pass."
                                   : "Start recording before the model is built, and with C++ "
                                     "stacks for the backward pass.");
}

static void say_no_python_stacks(struct report *report, const struct page_data *page)
{
    bool is_trace = page->worst_file->producer == PRODUCER_PROFILER;
    if (page->frames == RECORDED_PYTHON || page->worst_file->producer == PRODUCER_TRACEMALLOC)
        return;

    const char *content = page->frames == RECORDED_NO_FRAMES ? "no stacks at all"
                          : is_trace                         ? "only the names of operators"
                                                             : "only C++ frames";
    report_finding(report, TONE_WARNING, "No Python stacks",
                   "The file has %s, so it cannot show which line of your code holds memory. To "
                   "record them, %s.",
                   content,
                   is_trace ? "give the profiler " CODE_START "with_stack=True" CODE_END
                   : page->worst_file->dump_reason.length
                       ? "allocate from Python code, and raise " CODE_START "--max-entries" CODE_END
                       : "call " CODE_START "torch.cuda.memory._record_memory_history()" CODE_END
                         " from Python, with its default arguments, before the model is built");
}

static void say_fragmentation(struct report *report, const struct page_data *page,
                              const struct panel *panel)
{
    const struct device_summary *device = panel->device;
    const struct heap_usage *usage = &device->at_peak;
    if (device->has_layout && heap_fragmentation(usage) >= NOTABLE_FRAGMENTATION)
        report_finding(
            report, TONE_WARNING, lead_with_device(page, panel, "Fragmentation").text,
            "At the %s, %s of reserved memory (%s) was free but lay beside live blocks, so "
            "it could not go back to the driver.",
            name_peak(device), percent_format(heap_fragmentation(usage), 1).text,
            size_in_prose(usage->trapped).text);
}

static void say_outside(struct report *report, const struct page_data *page,
                        const struct panel *panel)
{
    const struct device_summary *device = panel->device;
    if (!device->recorded.has_size)
        return;

    uint64_t outside = recorded_outside(&device->recorded, device->end.of[RESERVED]);
    bool is_notable = share_of(outside, device->recorded.size) >= NOTABLE_OUTSIDE;
    if (is_notable || !page_is_text(page))
        report_finding(report, is_notable ? TONE_WARNING : TONE_PLAIN,
                       lead_with_device(page, panel, "Outside the allocator").text, "%s",
                       describe_outside(device).text);
}

static void say_growing_site(struct report *report, const struct page_data *page,
                             const struct growing_site *site)
{
    const struct panel *panel = find_panel(page, site->file_device.device);
    bool is_sure = growing_site_is_sure(site);
    const char *lead = is_sure ? "Leak" : "Growth";

    /* The sentence names the device only if its file has several. */
    bool needs_device = panel && page->worst_file->devices.count == 1;
    report_finding(report, is_sure ? TONE_BAD : TONE_WARNING,
                   needs_device ? lead_with_device(page, panel, lead).text : lead, "%s",
                   describe_growing_site(page->inputs.job, site).text);
}

static void say_leaks(struct report *report, const struct page_data *page,
                      const struct panel *panel)
{
    const struct growing_site *first = page->leaks.sites.items;
    if (!page->leaks.sites.count)
        return;
    if (!page_is_html(page) || !find_panel(page, first->file_device.device))
        say_growing_site(report, page, first);
    if (!page_is_html(page))
        return;

    const struct growing_site *own = find_growing_site(page, panel);
    if (own)
        say_growing_site(report, page, own);
    say_leaks_of_other_panels(report, page, panel);
}

static bool is_notable_saving(const struct panel *panel, int32_t device, uint64_t bytes)
{
    const struct device_summary *shown = panel->device;
    return device == shown->device && share_of(bytes, shown->peak.of[ALLOCATED]) >= NOTABLE_SAVING;
}

static void say_garbage(struct report *report, const struct page_data *page,
                        const struct panel *panel)
{
    for (size_t i = 0; i < page->worst_file->garbage.list.count; i++) {
        const struct garbage *garbage = &page->worst_file->garbage.list.items[i];
        if (is_notable_saving(panel, garbage->device, garbage->site.bytes)) {
            report_finding(report, TONE_WARNING, "Freed late", "%s",
                           describe_garbage(garbage, place_of(page, panel).text).text);
            return;
        }
    }
}

static void say_stale(struct report *report, const struct page_data *page,
                      const struct panel *panel)
{
    for (size_t i = 0; i < page->worst_file->stale.list.count; i++) {
        const struct stale_site *stale = &page->worst_file->stale.list.items[i];
        if (is_notable_saving(panel, stale->device, stale->saving_of_all)) {
            report_finding(report, TONE_WARNING, "Stale tensors", "%s",
                           describe_stale_site(stale, place_of(page, panel).text).text);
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
                     size_in_prose(magnitude_of(change->delta)).text,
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
                       size_in_prose(excess).text, size_in_prose(median).text,
                       name_cause(&spread->excess, "excess").text);
    else
        report_finding(report, TONE_GOOD, "No outlier",
                       "None of %zu %ss peaks more than %s above the median of %s.",
                       spread->devices.count, noun, size_in_prose(excess).text,
                       size_in_prose(median).text);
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

static void say_change(struct report *report, const struct page_data *page,
                       const struct panel *panel)
{
    const struct comparison *comparison = &page->comparison;
    const struct regression *regression = &page->regression;
    const struct changes peaks = {.before = comparison->peak_before,
                                  .after = comparison->peak_after};
    const struct changes *changes =
        comparison->misses_peak ? &peaks : &comparison->difference.changes;

    if (regression->file_device.device)
        report_finding(report, has_grown(&regression->changes) ? TONE_BAD : TONE_PLAIN,
                       "Most growth against the baseline", "The peak of %s %s.%s",
                       name_file_device(page->inputs.job, regression->file_device).text,
                       describe_change(regression->changes.before, regression->changes.after).text,
                       regression->has_sites ? name_cause(&regression->changes, "gain").text : "");
    if (comparison->is_made && panel != page->panels && has_grown(changes))
        report_finding(report, TONE_BAD, "Against the baseline",
                       "Memory grew%s. The section on the baseline has the sites.",
                       place_of(page, page->panels).text);
    if (comparison->is_made && panel == page->panels)
        report_finding(report,
                       has_grown(changes)               ? TONE_BAD
                       : regression->file_device.device ? TONE_PLAIN
                                                        : TONE_GOOD,
                       "Against the baseline", "Memory at the %s%s %s.%s",
                       comparison->is_at_peak ? "peak" : "end", place_of(page, panel).text,
                       describe_change(changes->before, changes->after).text,
                       comparison->has_sites ? name_cause(changes, "gain").text : "");
}

static void say_what_is_clear(struct report *report, bool has_no_oom, bool has_no_leak,
                              const char *place)
{
    if (has_no_oom && has_no_leak)
        report_finding(report, TONE_GOOD, "No OOM and no leak",
                       "No request failed%s, and no site keeps growing.", place);
    else if (has_no_leak)
        report_finding(report, TONE_GOOD, "No leak", "No site keeps growing%s.", place);
    else if (has_no_oom)
        report_finding(report, TONE_GOOD, "No OOM", "No request in the log failed%s.", place);
}

/** The summary lists only the first suspects, and a job's list has each site only once. */
static bool rules_out_leak(const struct page_data *page, const struct panel *panel)
{
    const struct file_summary *summary = page->worst_file;
    for (size_t i = 0; i < summary->leaks.count; i++) {
        if (summary->leaks.items[i].device == panel->device)
            return false;
    }
    return panel->device->step_count && summary->suspect_count == summary->leaks.count &&
           !(page->leaks.series.list.count && page->leaks.sites.count);
}

static void say_device_is_clear(struct report *report, const struct page_data *page,
                                const struct panel *panel)
{
    const struct device_summary *device = panel->device;
    bool has_no_oom = device->event_count && !device_oom_count(device);
    bool is_complete = !log_may_miss_oom(device);

    say_what_is_clear(report, has_no_oom && is_complete, rules_out_leak(page, panel),
                      place_of(page, panel).text);
    if (!job_is_one_file(page->inputs.job))
        say_no_oom_in_part(report, page);
    else if (has_no_oom && !is_complete)
        report_finding(report, TONE_PLAIN, "No OOM in what was recorded",
                       "No request failed%s. The log starts late, so an earlier OOM is not ruled "
                       "out.",
                       place_of(page, panel).text);
}

static void say_all_clear(struct report *report, const struct page_data *page,
                          const struct panel *panel)
{
    bool has_no_oom = coverage_rules_out_oom(&page->coverage);
    bool has_no_leak = page->leaks.is_conclusive && !page->leaks.sites.count;
    bool is_job_clear = !job_is_one_file(page->inputs.job) && has_no_oom && has_no_leak;

    if (names_device(page, panel) && !is_job_clear) {
        say_device_is_clear(report, page, panel);
        return;
    }
    say_what_is_clear(report, has_no_oom, has_no_leak,
                      names_device(page, panel) ? " anywhere in the job" : "");
    say_no_oom_in_part(report, page);
}

static void write_tiles(struct report *report, const struct device_summary *device)
{
    bool has_log = device->event_count;
    struct tile tiles[] = {
        {"Peak allocated", size_in_prose(device->peak.of[ALLOCATED]),
         device->peak_moment[ALLOCATED].data, false},
        {"Allocated", size_in_prose(device->end.of[ALLOCATED]), "at the end", false},
        {"Reserved", size_in_prose(device->peak.of[RESERVED]), has_log ? "at most" : "at the end",
         false},
        {"Fragmentation",
         device->has_layout ? percent_format(heap_fragmentation(&device->at_end), 1)
                            : (struct number_text){"unknown"},
         device->has_layout ? "at the end" : "without segments", false},
        {"Events", count_format((uint64_t)device->event_count),
         device->history == HISTORY_COMPLETE ? "from the start" : "the log starts late", false},
        {"OOMs", count_format(device_oom_count(device)),
         device->knows_lifetime ? "in the whole run" : "in the log", device_oom_count(device) > 0},
    };
    page_tiles(report_pause(report), tiles + !has_log, has_log ? COUNT_OF(tiles) : 3);
}

void write_findings(struct report *report, const struct page_data *page, const struct panel *panel)
{
    say_missing_inputs(report, page);
    if (!page->panel_count) {
        report_finding(report, TONE_WARNING, "Empty",
                       "There are no segments and no events: no memory was reserved.");
        return;
    }

    say_oom(report, page, panel);
    say_other_ooms(report, page, panel);
    say_leaks(report, page, panel);
    say_change(report, page, panel);
    say_peak_before_log(report, page, panel);
    if (!page_is_text(page))
        say_peak(report, page, panel);
    say_stale(report, page, panel);
    say_garbage(report, page, panel);
    if (page->advisor.imbalance.highest.device)
        say_imbalance(report, page);
    else
        say_outlier(report, page);
    if (!page_is_text(page) || !panel->device->last_oom)
        say_fragmentation(report, page, panel);
    say_outside(report, page, panel);
    if (page_is_html(page))
        say_no_python_stacks(report, page);
    say_gaps_in_record(report, page, panel);
    say_other_files_without_history(report, page);
    say_all_clear(report, page, panel);
}

struct error *write_findings_panel(struct report *report, const struct page_data *page,
                                   const struct panel *panel)
{
    write_findings(report, page, panel);
    if (names_device(page, panel) && (panel->advice.count || panel->advice.remark_count))
        report_heading(report, "Advice for %s", name_panel(page, panel).text);
    report_advice(report, &panel->advice, MAX_ADVICE);
    report_heading(report, "Figures for %s", name_panel(page, panel).text);
    write_tiles(report, panel->device);
    return NULL;
}
