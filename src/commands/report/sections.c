/* The page's sections, in order. Every list is bounded, so that the page is too. */
#include "commands/report/sections.h"
#include "commands/leaks/job_table.h"
#include "commands/leaks/log_table.h"
#include "commands/oom/oom.h"
#include "commands/oom/words.h"
#include "commands/report/findings.h"
#include "commands/report/job_findings.h"
#include "commands/report/page_data.h"
#include "commands/report/panels.h"
#include "commands/report/ranks.h"
#include "commands/report/steps_and_whatif.h"
#include "write/table/changes.h"

enum {
    SHOWN_CHANGES = 25,
    SHOWN_NOTES = 30,
};

typedef struct error *section_writer(struct report *report, const struct page_data *page);

struct section {
    struct page_link link;
    bool (*is_wanted)(const struct page_data *page); /* NULL if it always is. */
    section_writer *write;                           /* Comes before any panels. */
    panel_writer *write_panel;
    bool is_in_explorer;
};

static bool has_panels(const struct page_data *page)
{
    return page->panel_count;
}

static bool has_explorer(const struct page_data *page)
{
    return has_panels(page) && page_is_html(page);
}

static bool has_many_files(const struct page_data *page)
{
    return !job_is_one_file(page->inputs.job);
}

static bool has_comparison(const struct page_data *page)
{
    return page->comparison.is_made;
}

static bool has_notes(const struct page_data *page)
{
    return page->inputs.warnings->list.count;
}

static struct error *write_panel(struct report *report, const struct page_data *page,
                                 const struct panel *panel, panel_writer *write)
{
    if (page_is_html(page))
        page_open_panel(report_pause(report), panel->device->device, panel == page->panels);
    else if (page->panel_count > 1)
        report_heading(report, "On %s", device_name(panel->device->device).text);

    TRY(write(report, page, panel));
    if (page_is_html(page))
        page_close_panel(report_pause(report));
    return NULL;
}

/** Markdown has no switch, and so only the findings of the worst device. */
static struct error *write_summary(struct report *report, const struct page_data *page)
{
    if (page_is_html(page) && has_panels(page)) {
        for (size_t i = 0; i < page->panel_count; i++)
            TRY(write_panel(report, page, &page->panels[i], write_findings_panel));
    } else {
        write_findings(report, page, page->panels);
        report_advice(report, &page->panels[0].advice, MAX_ADVICE);
    }
    if (has_many_files(page) && has_panels(page))
        report_say(report, "The details below are of the worst file, %s.",
                   code_of(job_short_path(page->inputs.job, page->worst_file->file.path)).text);
    return NULL;
}

/** A row for each device with an OOM, about its last one. Markdown has them all too. */
static void write_oom_table(struct report *report, const struct page_data *page)
{
    static const struct column COLUMNS[] = {{NULL, "where", true},
                                            {NULL, "OOMs", false},
                                            {NULL, "last request", false},
                                            {NULL, "memory was", true},
                                            {NULL, "failed at", true}};
    const struct file_devices *failed = &page->coverage.with_oom;

    report_table(report, (struct table){COLUMNS_OF(COLUMNS)});
    for (size_t i = 0; i < MIN(failed->list.count, (size_t)PAGE_ROWS); i++) {
        const struct device_summary *device = failed->list.items[i].device;
        const struct explained_oom *last = device->last_oom;
        report_row(report,
                   (struct cell[]){PROSE_CELL(name_place(page, failed->list.items[i]).text),
                                   COUNT_CELL(device->log.oom_count), BYTES_CELL(last->oom.request),
                                   TEXT_CELL(oom_words_of(&last->oom).verdict),
                                   last->has_stack ? FRAME_CELL(last->site) : NO_CELL});
    }
    report_end_table(report);

    if (failed->list.count > PAGE_ROWS)
        report_say(report, "These are the first %d of %zu; memviz oom lists them all.", PAGE_ROWS,
                   failed->list.count);
    if (has_many_files(page))
        report_say(report, "The rest of this section is about %s.",
                   code_of(job_short_path(page->inputs.job, page->worst_file->file.path)).text);
}

static struct error *write_ooms(struct report *report, const struct page_data *page)
{
    if (page->coverage.with_oom.list.count > 1)
        write_oom_table(report, page);
    if (has_many_files(page) && !page->coverage.with_oom.list.count)
        report_say(report, "%s", describe_no_oom(page).text);
    else if (!page->worst_file->ooms.list.count)
        say_no_oom(report, page->worst_file);
    report_ooms(report, &(struct oom_listing){&page->advisor, page->worst_file, PAGE_OOMS,
                                              DEFAULT_OOM_SITES, page->panels[0].device->last_oom});
    return NULL;
}

static struct error *write_leaks(struct report *report, const struct page_data *page)
{
    if (has_many_files(page))
        report_job_leaks(report, page->inputs.job, &page->leaks, page->inputs.options,
                         most_rows(page));
    else
        report_log_leaks(report, page->worst_file, page->inputs.options);
    return NULL;
}

static void write_regression(struct report *report, const struct page_data *page)
{
    const struct regression *regression = &page->regression;
    const struct changes *changes = &regression->changes;
    report_heading(report, "The most growth: %s",
                   name_file_device(page->inputs.job, regression->file_device).text);
    report_say(report, "Its peak %s.", describe_change(changes->before, changes->after).text);
    if (regression->has_sites)
        report_changes(report, changes, BY_SITE, SHOWN_CHANGES);
    report_heading(report, "The worst file");
}

static struct error *write_comparison(struct report *report, const struct page_data *page)
{
    const struct comparison *comparison = &page->comparison;
    const struct changes *changes = &comparison->difference.changes;

    if (page->regression.file_device.device)
        write_regression(report, page);
    report_say(report, "Against %s, the memory allocated at the %s on %s %s.",
               code_of(slice_of(file_name(page->inputs.options->baseline))).text,
               comparison->is_at_peak ? name_highest_point(comparison->misses_peak) : "end",
               device_name(page->panels[0].device->device).text,
               describe_change(changes->before, changes->after).text);
    if (comparison->has_sites)
        report_changes(report, changes, BY_SITE, SHOWN_CHANGES);
    if (!comparison->has_stacks || !page_is_html(page))
        return NULL;

    page_script_part(report_pause(report), "flame difference", "The flame graph");
    return page_add_flame_data(report->out, "change", &comparison->flame);
}

static struct error *write_notes(struct report *report, const struct page_data *page)
{
    const struct warnings *warnings = page->inputs.warnings;
    for (size_t i = 0; i < MIN(warnings->list.count, (size_t)SHOWN_NOTES); i++) {
        char message[ERROR_MESSAGE_SIZE];
        error_describe(warnings->list.items[i], message);
        if (!warnings->list.items[i]->place[0])
            capitalise(message);
        report_item(report, i == 0, TEXT_CELL(message));
    }
    if (warnings->list.count > SHOWN_NOTES)
        report_item(report, false, TEXT_CELL("… and more, which are on standard error"));
    return NULL;
}

static const struct section SECTIONS[] = {
    {{"findings", "Findings"}, NULL, write_summary, NULL, false},
    {{"timeline", "Timeline"}, page_has_log, NULL, write_timeline_panel, true},
    {{"holders", "What holds it"}, has_explorer, NULL, write_holders_panel, true},
    {{"flame-graphs", "Flame graph"}, has_explorer, NULL, write_flame_panel, true},
    {{"segments", "Segments"}, has_panels, NULL, write_layout_panel, true},
    {{"sites", "Top sites"}, has_panels, NULL, write_sites_panel, false},
    {{"categories", "Categories"}, has_panels, NULL, write_categories_panel, false},
    {{"steps", "Steps"}, page_has_steps, NULL, write_steps_panel, false},
    {{"ooms", "OOMs"}, has_panels, write_ooms, NULL, false},
    {{"leaks", "Leaks"}, has_panels, write_leaks, NULL, false},
    {{"whatif", "What if"}, page_has_whatif, NULL, write_whatif_panel, false},
    {{"ranks", "Ranks"}, has_many_files, write_ranks, NULL, false},
    {{"baseline", "Against the baseline"}, has_comparison, write_comparison, NULL, false},
    {{"notes", "Notes"}, has_notes, write_notes, NULL, false},
};

static bool is_wanted(const struct section *section, const struct page_data *page)
{
    return !section->is_wanted || section->is_wanted(page);
}

static struct error *write_section(struct report *report, const struct page_data *page,
                                   const struct section *section)
{
    report_section(report, section->link.id, section->link.title);
    if (section->write)
        TRY(section->write(report, page));
    for (size_t i = 0; section->write_panel && i < page->panel_count; i++)
        TRY(write_panel(report, page, &page->panels[i], section->write_panel));
    return NULL;
}

static struct sentence describe_source(const struct page_data *page)
{
    const struct job_summary *job = page->inputs.job;
    const char *path = page->worst_file->file.path;
    struct slice directory = {path, job->directory_length};

    struct sentence out;
    if (job_is_one_file(job))
        snprintf(out.text, sizeof(out.text), "%s", code_of(slice_of(file_name(path))).text);
    else
        snprintf(out.text, sizeof(out.text), "%zu snapshot%s%s%s", job->summaries.list.count,
                 plural(job->summaries.list.count), directory.length ? " in " : "",
                 directory.length ? code_of(directory).text : "");
    return out;
}

static void write_head(struct report *report, const struct page_data *page)
{
    const char *title = page->inputs.options->style.title;
    struct sentence source = describe_source(page);
    struct page_link links[COUNT_OF(SECTIONS)];
    int32_t devices[MAX_PANELS];
    struct page_head head = {
        title ? title : "Memory report", source.text, links, 0, devices, page->panel_count};
    if (!page_is_html(page)) {
        report_title(report, head.title);
        report_say(report, "%s", source.text);
        return;
    }

    for (size_t i = 0; i < COUNT_OF(SECTIONS); i++) {
        if (is_wanted(&SECTIONS[i], page))
            links[head.link_count++] = SECTIONS[i].link;
    }
    for (size_t i = 0; i < page->panel_count; i++)
        devices[i] = page->panels[i].device->device;
    prose_make_plain(source.text);
    page_open(report->out, &head);
}

struct error *write_page(struct report *report, const struct page_data *page)
{
    write_head(report, page);
    bool is_in_explorer = false;
    for (const struct section *section = SECTIONS; section < SECTIONS + COUNT_OF(SECTIONS);
         section++) {
        if (!is_wanted(section, page))
            continue;
        if (page_is_html(page) && section->is_in_explorer != is_in_explorer) {
            report_end_section(report);
            (is_in_explorer ? page_close_explorer : page_open_explorer)(report->out);
            is_in_explorer = section->is_in_explorer;
        }
        TRY(write_section(report, page, section));
    }

    TRY(report_end(report));
    if (page_is_html(page))
        page_close(report->out);
    return NULL;
}
