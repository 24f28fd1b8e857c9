#include "commands/report/job_findings.h"
#include "commands/stats/recording.h"

#include <inttypes.h>

enum {
    NAMED_UNREAD_FILES = 4,
    NAMED_PLACES = 6,
};

static void append(struct sentence *out, const char *lead, const char *text)
{
    size_t used = strlen(out->text);
    snprintf(out->text + used, sizeof(out->text) - used, "%s%s", lead, text);
}

struct file_device_name name_place(const struct page_data *page, struct file_device file_device)
{
    if (!job_is_one_file(page->inputs.job) || !file_device.device)
        return name_file_device(page->inputs.job, file_device);

    struct file_device_name name;
    snprintf(name.text, sizeof(name.text), "%s", device_name(file_device.device->device).text);
    return name;
}

/** The dumps of one process count as one place, as each log repeats the one before. */
static bool is_same_place(struct file_device a, struct file_device b)
{
    return (a.summary == b.summary || is_same_process(&a.summary->file, &b.summary->file)) &&
           (!a.device || !b.device || a.device->device == b.device->device);
}

/** Whether the panel shows this place, or the list has it earlier. */
static bool is_known(const struct page_data *page, const struct panel *panel,
                     const struct file_devices *places, size_t index)
{
    struct file_device place = places->list.items[index];
    for (size_t i = 0; place.summary->file.process.length && i < index; i++) {
        if (is_same_place(place, places->list.items[i]))
            return true;
    }
    return page->worst_file &&
           is_same_place(
               place, (struct file_device){page->worst_file, place.device ? panel->device : NULL});
}

/** "rank 1, rank 2 and 9 more", without the one that the panel shows. Empty if there is no other.
 */
static struct sentence name_others(const struct page_data *page, const struct panel *panel,
                                   const struct file_devices *places)
{
    size_t count = 0, named = 0;
    for (size_t i = 0; i < places->list.count; i++)
        count += !is_known(page, panel, places, i);

    struct sentence out = {""};
    for (size_t i = 0; i < places->list.count && named < NAMED_PLACES; i++) {
        if (is_known(page, panel, places, i))
            continue;
        named++;
        const char *lead = named == count ? " and " : ", ";
        append(&out, named == 1 ? "" : lead, name_place(page, places->list.items[i]).text);
    }
    if (named < count) {
        append(&out, " and ", count_format(count - named).text);
        append(&out, " ", "more");
    }
    return out;
}

static void say_unread_files(struct report *report, const struct job_summary *job)
{
    size_t count = job->outcome.unread.count;
    for (size_t i = 0; i < MIN(count, (size_t)NAMED_UNREAD_FILES); i++) {
        const struct unread_file *unread = &job->outcome.unread.items[i];
        char message[ERROR_MESSAGE_SIZE], rank[40] = "";
        error_describe(unread->failure, message);
        if (unread->rank != UNNUMBERED)
            snprintf(rank, sizeof(rank), ", of rank %" PRIu64 ",", unread->rank);
        report_finding(report, TONE_BAD, "Incomplete", "%s%s could not be read: %s.",
                       code_of(job_short_path(job, unread->path)).text, rank, message);
    }
    if (count > NAMED_UNREAD_FILES)
        report_finding(report, TONE_BAD, "Incomplete", "%zu more file%s could not be read.",
                       count - NAMED_UNREAD_FILES, plural(count - NAMED_UNREAD_FILES));
}

static void say_unread_baseline(struct report *report, const struct baseline_run *baseline)
{
    if (!baseline->failure)
        return;

    char message[ERROR_MESSAGE_SIZE];
    error_describe(baseline->failure, message);
    report_finding(report, TONE_BAD, "Unreadable baseline",
                   "Nothing was compared, because %s could not be read: %s.",
                   code_of(slice_of(baseline->failed_file)).text, message);
}

void say_missing_inputs(struct report *report, const struct page_data *page)
{
    const struct job_summary *job = page->inputs.job;
    say_unread_files(report, job);
    for (size_t i = 0; i < job->missing_ranks.list.count; i++) {
        char message[ERROR_MESSAGE_SIZE];
        error_describe(job->missing_ranks.list.items[i], message);
        capitalise(message);
        report_finding(report, TONE_WARNING, "Missing rank", "%s.", message);
    }

    struct sentence empty = name_others(page, page->panels, &page->coverage.without_memory);
    if (empty.text[0] && page->panel_count)
        report_finding(report, TONE_WARNING, "Empty snapshot",
                       "There are no segments and no events for %s. Dump while the job holds its "
                       "memory.",
                       empty.text);
    say_unread_baseline(report, page->inputs.baseline);
}

void say_other_ooms(struct report *report, const struct page_data *page, const struct panel *panel)
{
    struct sentence others = name_others(page, panel, &page->coverage.with_oom);
    bool is_more = panel->device->last_oom || !page_is_html(page);
    if (others.text[0])
        report_finding(report, TONE_BAD, is_more ? "More OOMs" : "OOM elsewhere",
                       "Memory %sran out on %s. %s %s.", is_more ? "also " : "", others.text,
                       page_is_text(page) ? "memviz oom" : "The section on OOMs",
                       is_more ? "lists them" : "says why");
}

const struct growing_site *find_growing_site(const struct page_data *page,
                                             const struct panel *panel)
{
    for (size_t i = 0; i < page->leaks.sites.count; i++) {
        if (page->leaks.sites.items[i].file_device.device == panel->device)
            return &page->leaks.sites.items[i];
    }
    return NULL;
}

void say_leaks_of_other_panels(struct report *report, const struct page_data *page,
                               const struct panel *panel)
{
    struct file_device leaking[MAX_PANELS];
    struct file_devices places = {.list = {.items = leaking}};
    for (size_t i = 0; i < page->panel_count; i++) {
        const struct growing_site *site = find_growing_site(page, &page->panels[i]);
        if (site && growing_site_is_sure(site))
            leaking[places.list.count++] = site->file_device;
    }

    struct sentence others = name_others(page, panel, &places);
    if (others.text[0])
        report_finding(report, TONE_BAD, "Leak elsewhere",
                       "Memory keeps growing on %s. The section on leaks has the sites.",
                       others.text);
}

void say_other_files_without_history(struct report *report, const struct page_data *page)
{
    struct sentence others = name_others(page, page->panels, &page->coverage.without_history);
    if (others.text[0] && page->coverage.log_count)
        report_finding(report, TONE_WARNING, "No history",
                       "There is no log for %s, so the peak and any OOM there are unknown.",
                       others.text);
}

struct sentence describe_no_oom(const struct page_data *page)
{
    const struct coverage *coverage = &page->coverage;
    if (!coverage->log_count)
        return (struct sentence){"No OOM is recorded, as no file has a history."};

    if (coverage->earlier_oom_count)
        return describe_earlier_ooms(coverage->earlier_oom_count);

    struct sentence out = {""};
    append(&out, "No request failed in the ", coverage->log_count == 1 ? "log." : "logs.");
    if (coverage->late_log_count) {
        append(&out, " ",
               coverage->log_count == 1 ? "It" : count_format(coverage->late_log_count).text);
        append(&out, coverage->log_count == 1 ? "" : " of them",
               coverage->late_log_count == 1 ? " starts" : " start");
        append(&out, " ", "late, so an earlier OOM is not ruled out.");
    }
    if (coverage->lacks_files || coverage->without_memory.list.count ||
        coverage->without_history.list.count)
        append(&out, " ", "A part of the job has no log here, so an OOM there is not ruled out.");
    return out;
}

void say_no_oom_in_part(struct report *report, const struct page_data *page)
{
    const struct coverage *coverage = &page->coverage;
    if (coverage->log_count && !coverage->with_oom.list.count && !coverage->earlier_oom_count &&
        !coverage_rules_out_oom(coverage))
        report_finding(report, TONE_PLAIN, "No OOM in what was recorded", "%s",
                       describe_no_oom(page).text);
}
