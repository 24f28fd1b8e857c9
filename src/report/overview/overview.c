/* The page's sections, in order. Every list is bounded, so that the page is too. */
#include "report/overview/overview.h"
#include "report/diff.h"
#include "report/job_leaks.h"
#include "report/log_leaks.h"
#include "report/oom.h"
#include "report/overview/dossier.h"
#include "report/overview/findings.h"
#include "report/overview/panels.h"
#include "report/ranks.h"

enum {
    KEPT_SITES = 200,
    SHOWN_OOMS = 3,
    SHOWN_CHANGES = 25,
    SHOWN_NOTES = 30,
    PAGE_ROWS = 1024,
    MARKDOWN_ROWS = 16,
};

typedef struct error *section_writer(struct report *report, struct dossier *dossier);

struct section {
    struct page_link link;
    bool (*is_wanted)(const struct dossier *dossier); /* NULL if it always is. */
    section_writer *write;                            /* Comes before any panels. */
    panel_writer *write_panel;
};

static size_t most_rows(const struct dossier *dossier)
{
    return dossier_is_for_page(dossier) ? PAGE_ROWS : MARKDOWN_ROWS;
}

static bool has_panels(const struct dossier *dossier)
{
    return dossier->panel_count;
}

static bool has_log(const struct dossier *dossier)
{
    for (size_t i = 0; i < dossier->panel_count; i++) {
        if (dossier->panels[i].device->event_count)
            return true;
    }
    return false;
}

static bool has_flame_graphs(const struct dossier *dossier)
{
    return has_panels(dossier) && dossier_is_for_page(dossier);
}

static bool has_many_files(const struct dossier *dossier)
{
    return !survey_is_of_one(dossier->survey);
}

static bool has_comparison(const struct dossier *dossier)
{
    return dossier->comparison.is_made;
}

static bool has_notes(const struct dossier *dossier)
{
    return dossier->inquiry.warnings->list.count;
}

static struct error *write_summary(struct report *report, struct dossier *dossier)
{
    write_findings(report, dossier);
    if (has_many_files(dossier) && has_panels(dossier))
        report_say(
            report, "The details below are of the worst file, %s.",
            code_of(survey_short_name(dossier->survey, dossier->subject->focus.digest->file.path))
                .text);
    return NULL;
}

static struct error *write_ooms(struct report *report, struct dossier *dossier)
{
    return report_ooms(report, &dossier->workspace, SHOWN_OOMS);
}

static struct error *write_leaks(struct report *report, struct dossier *dossier)
{
    if (has_many_files(dossier))
        report_job_leaks(report, dossier->survey, &dossier->leaks, dossier->workspace.question,
                         most_rows(dossier));
    else
        report_log_leaks(report, dossier->subject->focus.digest, dossier->workspace.question);
    return NULL;
}

static int compare_in_job_order(const void *left, const void *right)
{
    const struct member *a = left, *b = right;
    int order = COMPARE(a->digest->file.rank, b->digest->file.rank);
    return order ? order : COMPARE(a->digest, b->digest);
}

static struct error *write_rank_bars(struct report *report, const struct dossier *dossier)
{
    const struct spread *spread = &dossier->spread;
    size_t count = MIN(spread->members.count, (size_t)PAGE_ROWS);
    struct member members[PAGE_ROWS];
    struct page_bar bars[PAGE_ROWS];
    struct member_name *names = calloc(count, sizeof(*names));
    if (!names)
        return error_no_memory();

    memcpy(members, spread->members.items, count * sizeof(*members));
    qsort(members, count, sizeof(*members), compare_in_job_order);
    for (size_t i = 0; i < count; i++) {
        names[i] = name_member(dossier->survey, members[i]);
        prose_make_plain(names[i].text);
        bool is_worst = members[i].digest == spread->members.items[0].digest &&
                        member_peak(&members[i]) > member_peak(spread_median(spread));
        bars[i] = (struct page_bar){names[i].text, member_peak(&members[i]),
                                    is_worst || members[i].device->log.oom_count};
    }
    page_bars(report_pause(report), bars, count);
    free(names);
    return NULL;
}

static struct error *write_ranks(struct report *report, struct dossier *dossier)
{
    const struct spread *spread = &dossier->spread;
    size_t shown = MIN(spread->members.count, most_rows(dossier));
    if (dossier_is_for_page(dossier) && shown > 1)
        TRY(write_rank_bars(report, dossier));

    report_spread(report, dossier->survey, spread);
    if (shown < spread->members.count)
        report_heading(report, "The highest %zu of %zu", shown, spread->members.count);
    else if (shown)
        report_heading(report, "From the highest peak down");
    report_members(report, dossier->survey, spread->members.items, shown);
    report_unread(report, dossier->survey, MARKDOWN_ROWS);
    return NULL;
}

static void write_regression(struct report *report, const struct dossier *dossier)
{
    const struct regression *regression = &dossier->regression;
    const struct changes *changes = &regression->changes;
    report_heading(report, "The most growth: %s",
                   name_member(dossier->survey, regression->member).text);
    report_say(report, "Its peak %s.", describe_change(changes->before, changes->after).text);
    if (regression->has_sites)
        report_changes(report, changes, BY_SITE, SHOWN_CHANGES);
    report_heading(report, "The worst file");
}

static struct error *write_comparison(struct report *report, struct dossier *dossier)
{
    const struct comparison *comparison = &dossier->comparison;
    const struct changes *changes = &comparison->difference.changes;

    if (dossier->regression.member.device)
        write_regression(report, dossier);
    report_say(report, "Against %s, the memory allocated at the %s on %s %s.",
               code_of(slice_of(dossier->subject->baseline_name)).text,
               comparison->is_at_peak ? "peak" : "end",
               device_name(dossier->panels[0].device->device).text,
               describe_change(changes->before, changes->after).text);
    if (comparison->has_sites)
        report_changes(report, changes, BY_SITE, SHOWN_CHANGES);
    if (!comparison->has_stacks || !dossier_is_for_page(dossier))
        return NULL;

    struct output *out = report_pause(report);
    page_flame_graph(out, "change", FLAME_DIFFERENCE, 1);
    return page_add_flame_data(out, "change", &comparison->flame, NULL);
}

static struct error *write_notes(struct report *report, struct dossier *dossier)
{
    const struct warnings *warnings = dossier->inquiry.warnings;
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

static bool is_wanted(const struct section *section, const struct dossier *dossier)
{
    return !section->is_wanted || section->is_wanted(dossier);
}

static struct error *write_panel(struct report *report, const struct dossier *dossier,
                                 const struct panel *panel, panel_writer *write)
{
    if (dossier_is_for_page(dossier))
        page_open_panel(report_pause(report), panel->device->device, panel == dossier->panels);
    else if (dossier->panel_count > 1)
        report_heading(report, "On %s", device_name(panel->device->device).text);

    TRY(write(report, dossier, panel));
    if (dossier_is_for_page(dossier))
        page_close_panel(report_pause(report));
    return NULL;
}

static struct error *write_section(struct report *report, struct dossier *dossier,
                                   const struct section *section)
{
    int32_t devices[MAX_PANELS];
    for (size_t i = 0; i < dossier->panel_count; i++)
        devices[i] = dossier->panels[i].device->device;

    report_section(report, section->link.id, section->link.title);
    if (section->write_panel && dossier->panel_count > 1 && dossier_is_for_page(dossier))
        page_device_switch(report_pause(report), devices, dossier->panel_count);
    if (section->write)
        TRY(section->write(report, dossier));
    for (size_t i = 0; section->write_panel && i < dossier->panel_count; i++)
        TRY(write_panel(report, dossier, &dossier->panels[i], section->write_panel));
    return NULL;
}

static struct sentence describe_source(const struct dossier *dossier)
{
    const struct survey *survey = dossier->survey;
    const char *path = dossier->subject->focus.digest->file.path;
    struct slice directory = {path, survey->directory_length};

    struct sentence out;
    if (survey_is_of_one(survey))
        snprintf(out.text, sizeof(out.text), "%s", code_of(slice_of(file_name(path))).text);
    else
        snprintf(out.text, sizeof(out.text), "%zu snapshot%s%s%s", survey->digests.list.count,
                 plural(survey->digests.list.count), directory.length ? " in " : "",
                 directory.length ? code_of(directory).text : "");
    return out;
}

static void write_head(struct report *report, const struct dossier *dossier)
{
    const char *title = dossier->workspace.question->title;
    struct sentence source = describe_source(dossier);
    struct page_link links[COUNT_OF(SECTIONS)];
    struct page_head head = {title ? title : "Memory report", source.text, links, 0};
    if (!dossier_is_for_page(dossier)) {
        report_title(report, head.title);
        report_say(report, "%s", source.text);
        return;
    }

    for (size_t i = 0; i < COUNT_OF(SECTIONS); i++) {
        if (is_wanted(&SECTIONS[i], dossier))
            links[head.link_count++] = SECTIONS[i].link;
    }
    prose_make_plain(source.text);
    page_open(report->out, &head);
}

static struct error *write_page(struct dossier *dossier)
{
    struct report report;
    begin_report(&report, &dossier->inquiry);
    write_head(&report, dossier);

    struct error *err = NULL;
    for (size_t i = 0; i < COUNT_OF(SECTIONS) && !err; i++) {
        if (is_wanted(&SECTIONS[i], dossier))
            err = write_section(&report, dossier, &SECTIONS[i]);
    }
    TRY(report_finish(&report, err));
    if (dossier_is_for_page(dossier))
        page_close(dossier->inquiry.out);
    return NULL;
}

struct digest_options digest_options_for_overview(const struct question *question)
{
    return (struct digest_options){
        .parts = DIGEST_PEAKS | DIGEST_CATEGORIES | DIGEST_CULPRITS | DIGEST_LEAKS,
        .stacks = question->stacks,
        .site_count = KEPT_SITES,
        .leak_count = DEFAULT_LEAK_ROWS,
    };
}

struct error *answer_overview(const struct inquiry *inquiry, const struct question *question,
                              const struct overview_subject *subject)
{
    struct dossier dossier;
    struct error *err = dossier_init(&dossier, inquiry, question, subject);
    if (!err)
        err = write_page(&dossier);
    dossier_deinit(&dossier);
    return err;
}
