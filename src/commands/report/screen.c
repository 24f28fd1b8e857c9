#include "commands/report/screen.h"

#include "commands/report/findings.h"
#include "commands/report/places.h"
#include "commands/shell_word.h"
#include "commands/stats/recording.h"
#include "write/table/site_table.h"

enum {
    SHOWN_SITES = 4,
    SHOWN_ADVICE = 3,
    SHOWN_CATEGORIES = 3,
};

#define NOTABLE_CATEGORY 0.05

/** " (activations 80%, parameters 12%)", or nothing. */
static struct sentence describe_categories(const uint64_t categories[CATEGORY_COUNT],
                                           uint64_t total)
{
    uint64_t left[CATEGORY_COUNT];
    memcpy(left, categories, sizeof(left));
    left[CATEGORY_UNKNOWN] = left[CATEGORY_OTHER] = 0;

    struct sentence out = {""};
    char *end = out.text;
    for (int i = 0; i < SHOWN_CATEGORIES; i++) {
        enum category category = largest_category(left);
        double share = share_of(left[category], total);
        if (share < NOTABLE_CATEGORY)
            break;
        end += sprintf(end, "%s%s %d%%", i ? ", " : " (", category_name(category),
                       (int)(share * 100 + 0.5));
        left[category] = 0;
    }
    stpcpy(end, end == out.text ? "" : ")");
    return out;
}

static void write_holders(struct report *report, const struct page_data *page)
{
    static const struct column COLUMNS[] = {
        {NULL, "bytes", false}, {NULL, "share", false}, {NULL, "site", true}, {NULL, "via", true}};
    const struct device_summary *device = page->panels[0].device;
    const struct explained_oom *oom = device->last_oom;
    const struct sites *sites = oom ? &oom->holders : &device->peak_sites;
    if (!sites->count)
        return;

    report_say(report, "At the %s, %s was allocated%s%s:", oom ? "OOM" : name_peak(device),
               size_format(sites->total).text, place_of(page, page->panels).text,
               describe_categories(oom ? oom->savings->categories : device->at_peak.categories,
                                   sites->total)
                   .text);
    report_table(report, (struct table){COLUMNS_OF(COLUMNS)});
    for (const struct site *site = sites->items;
         site < sites->items + MIN(sites->count, (size_t)SHOWN_SITES); site++)
        report_row(report,
                   (struct cell[]){BYTES_CELL(site->bytes),
                                   SHARE_CELL(share_of(site->bytes, sites->total)),
                                   FRAME_CELL(site->name),
                                   site->via_count ? FRAME_CELL(site->vias->name) : NO_CELL});
    report_end_table(report);
}

static struct error *suggest(struct report *report, const char *command, const char *path,
                             const char *options)
{
    CLEANUP(buffer_deinit) struct buffer buffer = {0};
    struct slice line;
    buffer_format(&buffer, "memviz %s ", command);
    add_path_for_shell(&buffer, path);
    buffer_add_text(&buffer, options);
    TRY(buffer_finish(&buffer, &line));
    report_command(report, line.data);
    return NULL;
}

static struct error *suggest_commands(struct report *report, const struct page_data *page)
{
    const struct device_summary *device = page->panels[0].device;
    const struct options *options = page->inputs.options;
    const char *path = page->worst_file->file.path;
    const char *whole_job = options->files.count == 1 ? options->files.items[0] : path;
    bool can_simulate = device->event_count && device->has_layout && device->device != HOST_DEVICE;

    report_say(report, "To go deeper:");
    if (page->leaks.sites.count)
        TRY(suggest(report, "leaks", whole_job, ""));
    else if (device->last_oom)
        TRY(suggest(report, "oom", whole_job, ""));
    else
        TRY(suggest(report, "allocations", path, device->event_count ? " --at peak" : ""));
    if (can_simulate)
        TRY(suggest(report, "whatif", path, ""));
    return suggest(report, "report", whole_job, " -o report.html");
}

struct error *write_screen(struct report *report, const struct page_data *page)
{
    if (page->inputs.options->style.title)
        report_title(report, page->inputs.options->style.title);
    write_findings(report, page, page->panels);
    if (page->panel_count) {
        write_holders(report, page);
        report_advice(report, &page->panels[0].advice, SHOWN_ADVICE);
        TRY(suggest_commands(report, page));
    }
    return report_end(report);
}
