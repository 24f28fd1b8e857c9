#include "commands/report/steps_and_whatif.h"

#include "base/utf8.h"
#include "commands/shell_word.h"
#include "commands/stats/steps.h"
#include "commands/whatif/table.h"

enum {
    PAGE_STEP_ROWS = 500 /* Of all panels. A row takes about 500 bytes. */
};

static size_t count_panels_with_steps(const struct page_data *page)
{
    size_t count = 0;
    for (size_t i = 0; i < page->panel_count; i++)
        count += page->panels[i].steps.list.count > 0;
    return count;
}

bool page_has_steps(const struct page_data *page)
{
    return count_panels_with_steps(page);
}

struct error *write_steps_panel(struct report *report, const struct page_data *page,
                                const struct panel *panel)
{
    size_t sharers = MAX(count_panels_with_steps(page), (size_t)1);
    if (!panel->steps.list.count)
        report_say(report, "The log shows no steps on %s.",
                   device_name(panel->device->device).text);
    report_steps(report, &panel->steps,
                 page_is_html(page) ? PAGE_STEP_ROWS / sharers : USUAL_STEP_ROWS);
    return NULL;
}

bool page_has_whatif(const struct page_data *page)
{
    for (size_t i = 0; i < page->panel_count; i++) {
        if (page->panels[i].whatif.runs.count)
            return true;
    }
    return false;
}

static struct error *suggest_full_whatif(struct report *report, const struct page_data *page,
                                         const struct panel *panel)
{
    CLEANUP(buffer_deinit) struct buffer buffer = {0};
    struct slice line;
    buffer_add_text(&buffer, "memviz whatif ");
    add_path_for_shell(&buffer, page->worst_file->file.path);
    if (page->panel_count > 1 || page->inputs.options->query.selection.has_device)
        buffer_format(&buffer, " --device %d", (int)panel->device->device);
    TRY(buffer_finish(&buffer, &line));
    utf8_make_printable(buffer.bytes.items); /* A path can have a line break. */

    report_say(report, "The log is long, so each setting was run only once. A driver that hands "
                       "out addresses in another order can change the result. For those orders, "
                       "and for the smallest capacity that each setting needs, run:");
    report_command(report, line.data);
    return NULL;
}

struct error *write_whatif_panel(struct report *report, const struct page_data *page,
                                 const struct panel *panel)
{
    if (!panel->whatif.runs.count) {
        report_say(report, "Nothing was simulated for %s, as %s.",
                   device_name(panel->device->device).text,
                   panel->whatif_refusal ? panel->whatif_refusal->cause : "it has no events");
        return NULL;
    }

    report_whatif_runs(report, &panel->whatif, false);
    say_whatif_caveats(report, &panel->whatif);
    return panel->whatif.runs_once ? suggest_full_whatif(report, page, panel) : NULL;
}
