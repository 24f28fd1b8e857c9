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
#include "write/table/changes.h"
#include "write/table/ranks.h"

enum {
    SHOWN_CHANGES = 25,
    SHOWN_NOTES = 30,
    PAGE_ROWS = 1024,
    MARKDOWN_ROWS = 16,
};

typedef struct error *section_writer(struct report *report, const struct page_data *page);

struct section {
    struct page_link link;
    bool (*is_wanted)(const struct page_data *page); /* NULL if it always is. */
    section_writer *write;                           /* Comes before any panels. */
    panel_writer *write_panel;
};

static size_t most_rows(const struct page_data *page)
{
    return page_is_html(page) ? PAGE_ROWS : MARKDOWN_ROWS;
}

static bool has_panels(const struct page_data *page)
{
    return page->panel_count;
}

static bool has_log(const struct page_data *page)
{
    for (size_t i = 0; i < page->panel_count; i++) {
        if (page->panels[i].device->event_count)
            return true;
    }
    return false;
}

static bool has_flame_graphs(const struct page_data *page)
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

static struct error *write_summary(struct report *report, const struct page_data *page)
{
    write_findings(report, page);
    report_advice(report, &page->advice, MAX_ADVICE);
    if (page_is_html(page) && has_panels(page))
        write_tiles(report, page->panels[0].device);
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

static int compare_in_job_order(const void *left, const void *right)
{
    const struct file_device *a = left, *b = right;
    int order = COMPARE(a->summary->file.rank, b->summary->file.rank);
    return order ? order : COMPARE(a->summary, b->summary);
}

static struct error *write_rank_bars(struct report *report, const struct page_data *page)
{
    const struct spread *spread = &page->spread;
    size_t count = MIN(spread->devices.count, (size_t)PAGE_ROWS);
    struct file_device devices[PAGE_ROWS];
    struct page_bar bars[PAGE_ROWS];
    AUTO_FREE struct file_device_name *names = NULL;
    TRY(ALLOCATE(&names, count));

    memcpy(devices, spread->devices.items, count * sizeof(*devices));
    qsort(devices, count, sizeof(*devices), compare_in_job_order);
    for (size_t i = 0; i < count; i++) {
        names[i] = name_file_device(page->inputs.job, devices[i]);
        prose_make_plain(names[i].text);
        bool is_highest = devices[i].summary == spread->devices.items[0].summary &&
                          file_device_peak(&devices[i]) > file_device_peak(spread_median(spread));
        bars[i] = (struct page_bar){names[i].text, file_device_peak(&devices[i]),
                                    is_highest || devices[i].device->log.oom_count};
    }
    page_bars(report_pause(report), bars, count);
    return NULL;
}

static struct error *write_ranks(struct report *report, const struct page_data *page)
{
    const struct spread *spread = &page->spread;
    size_t shown = MIN(spread->devices.count, most_rows(page));
    if (page_is_html(page) && shown > 1)
        TRY(write_rank_bars(report, page));

    report_spread(report, page->inputs.job, spread);
    if (shown < spread->devices.count)
        report_heading(report, "The highest %zu of %zu", shown, spread->devices.count);
    else if (shown)
        report_heading(report, "From the highest peak down");
    report_file_devices(report, page->inputs.job, spread->devices.items, shown);
    report_unread(report, page->inputs.job, MARKDOWN_ROWS);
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
               comparison->is_at_peak ? "peak" : "end",
               device_name(page->panels[0].device->device).text,
               describe_change(changes->before, changes->after).text);
    if (comparison->has_sites)
        report_changes(report, changes, BY_SITE, SHOWN_CHANGES);
    if (!comparison->has_stacks || !page_is_html(page))
        return NULL;

    struct output *out = report_pause(report);
    page_flame_graph(out, "change", FLAME_DIFFERENCE, 1);
    return page_add_flame_data(out, "change", &comparison->flame, NULL);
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
    {{"findings", "Findings"}, NULL, write_summary, NULL},
    {{"timeline", "Timeline"}, has_log, NULL, write_timeline_panel},
    {{"flame-graphs", "Flame graphs"}, has_flame_graphs, NULL, write_flame_panel},
    {{"sites", "Top sites"}, has_panels, NULL, write_sites_panel},
    {{"categories", "Categories"}, has_panels, NULL, write_categories_panel},
    {{"segments", "Segments"}, has_panels, NULL, write_layout_panel},
    {{"ooms", "OOMs"}, has_panels, write_ooms, NULL},
    {{"leaks", "Leaks"}, has_panels, write_leaks, NULL},
    {{"ranks", "Ranks"}, has_many_files, write_ranks, NULL},
    {{"baseline", "Against the baseline"}, has_comparison, write_comparison, NULL},
    {{"notes", "Notes"}, has_notes, write_notes, NULL},
};

static bool is_wanted(const struct section *section, const struct page_data *page)
{
    return !section->is_wanted || section->is_wanted(page);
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

static struct error *write_section(struct report *report, const struct page_data *page,
                                   const struct section *section)
{
    int32_t devices[MAX_PANELS];
    for (size_t i = 0; i < page->panel_count; i++)
        devices[i] = page->panels[i].device->device;

    report_section(report, section->link.id, section->link.title);
    if (section->write_panel && page->panel_count > 1 && page_is_html(page))
        page_device_switch(report_pause(report), devices, page->panel_count);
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
    struct page_head head = {title ? title : "Memory report", source.text, links, 0};
    if (!page_is_html(page)) {
        report_title(report, head.title);
        report_say(report, "%s", source.text);
        return;
    }

    for (size_t i = 0; i < COUNT_OF(SECTIONS); i++) {
        if (is_wanted(&SECTIONS[i], page))
            links[head.link_count++] = SECTIONS[i].link;
    }
    prose_make_plain(source.text);
    page_open(report->out, &head);
}

struct error *write_page(struct report *report, const struct page_data *page)
{
    write_head(report, page);
    for (size_t i = 0; i < COUNT_OF(SECTIONS); i++) {
        if (is_wanted(&SECTIONS[i], page))
            TRY(write_section(report, page, &SECTIONS[i]));
    }

    TRY(report_end(report));
    if (page_is_html(page))
        page_close(report->out);
    return NULL;
}
