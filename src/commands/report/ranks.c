#include "commands/report/ranks.h"

#include "commands/oom/words.h"
#include "commands/shell_word.h"
#include "commands/stats/recording.h"
#include "write/html/packed.h"
#include "write/json.h"
#include "write/table/ranks.h"

#include <inttypes.h>

enum {
    MOST_SITES = 8,      /* In the summary of one rank. */
    SITES_OF_ALL = 2048, /* In those of all. */
};

static int compare_in_job_order(const void *left, const void *right)
{
    const struct file_device *a = left, *b = right;
    int order = COMPARE(a->summary->file.rank, b->summary->file.rank);
    return order ? order : COMPARE(a->summary, b->summary);
}

static void add_text(struct buffer *json, const char *key, const char *text)
{
    buffer_format(json, "\"%s\":", key);
    json_add_string(json, slice_of(text));
    buffer_add_byte(json, ',');
}

static struct error *add_command(struct buffer *json, const struct file_summary *summary)
{
    CLEANUP(buffer_deinit) struct buffer command = {0};
    struct slice text;
    buffer_add_text(&command, "memviz report ");
    add_path_for_shell(&command, summary->file.path);
    buffer_add_text(&command, " -o rank.html");
    TRY(buffer_finish(&command, &text));
    add_text(json, "command", text.data);
    return NULL;
}

static void add_last_oom(struct buffer *json, const struct explained_oom *last)
{
    add_text(json, "verdict", oom_words_of(&last->oom).clause);
    add_text(json, "failedAt", last->has_stack ? short_label_of(last->site).text : "");
    buffer_format(json, "\"request\":%" PRIu64 ",\"isLeak\":%s,", last->oom.request,
                  leak_filled_device(last) ? "true" : "false");
}

/** script/ranks.js describes the keys. */
static struct error *add_summary(struct buffer *json, struct file_device place, const char *name,
                                 size_t most_sites)
{
    const struct device_summary *device = place.device;
    buffer_add_byte(json, '{');
    add_text(json, "name", name);
    add_text(json, "scope", device->knows_lifetime ? "in the whole run" : "in the log");
    add_text(json, "moment", name_peak(device));
    TRY(add_command(json, place.summary));
    if (device->last_oom)
        add_last_oom(json, device->last_oom);
    buffer_format(json,
                  "\"events\":%" PRId32 ",\"ooms\":%" PRIu64 ",\"peak\":%" PRIu64
                  ",\"end\":%" PRIu64 ",\"reserved\":%" PRIu64 ",\"sites\":[",
                  device->event_count, device_oom_count(device), device->peak.of[ALLOCATED],
                  device->end.of[ALLOCATED], device->peak.of[RESERVED]);

    for (size_t i = 0; i < MIN(device->peak_sites.count, most_sites); i++) {
        const struct site *site = &device->peak_sites.items[i];
        buffer_add_text(json, i ? ",{" : "{");
        add_text(json, "name", short_label_of(site->name).text);
        buffer_format(json, "\"bytes\":%" PRIu64 "}", site->bytes);
    }
    buffer_add_text(json, "]}");
    return NULL;
}

static struct error *write_summaries(struct output *out, const struct file_device *devices,
                                     const struct page_bar *bars, size_t count)
{
    CLEANUP(buffer_deinit) struct buffer json = {0};
    CLEANUP(buffer_deinit) struct buffer packed = {0};
    for (size_t i = 0; i < count; i++) {
        buffer_add_byte(&json, i ? ',' : '[');
        TRY(add_summary(&json, devices[i], bars[i].name,
                        MIN((size_t)MOST_SITES, SITES_OF_ALL / count)));
    }
    buffer_add_byte(&json, ']');

    TRY(pack_text(&packed, &json));
    TRY(compress_packed(&packed));
    page_script_part(out, "rank-summary", NULL);
    page_add_packed(out, "ranks", &packed);
    return NULL;
}

/** Bars, and the summaries that a click on them shows. */
static struct error *write_picker(struct report *report, const struct page_data *page)
{
    const struct spread *spread = &page->spread;
    size_t count = MIN(spread->devices.count, (size_t)PAGE_ROWS);
    struct file_device devices[PAGE_ROWS];
    struct page_bar bars[PAGE_ROWS];
    AUTO_FREE struct file_device_name *names = NULL;
    TRY(ALLOCATE(&names, count));

    memcpy(devices, spread->devices.items, count * sizeof(*devices));
    qsort(devices, count, sizeof(*devices), compare_in_job_order);
    bool has_oom = false;
    for (size_t i = 0; i < count; i++) {
        names[i] = name_file_device(page->inputs.job, devices[i]);
        prose_make_plain(names[i].text);
        bars[i] = (struct page_bar){names[i].text, file_device_peak(&devices[i]),
                                    devices[i].device->log.oom_count > 0};
        has_oom = has_oom || bars[i].is_alarming;
    }
    page_bars(report_pause(report),
              has_oom ? "The peak of allocated memory. Those in red ran out of memory."
                      : "The peak of allocated memory.",
              bars, count);
    return write_summaries(report->out, devices, bars, count);
}

struct error *write_ranks(struct report *report, const struct page_data *page)
{
    const struct spread *spread = &page->spread;
    size_t shown = MIN(spread->devices.count, most_rows(page));
    if (page_is_html(page) && shown > 1)
        TRY(write_picker(report, page));

    report_spread(report, page->inputs.job, spread);
    if (shown < spread->devices.count)
        report_heading(report, "The highest %zu of %zu", shown, spread->devices.count);
    else if (shown)
        report_heading(report, "From the highest peak down");
    report_file_devices(report, page->inputs.job, spread->devices.items, shown);
    report_unread(report, page->inputs.job, MARKDOWN_ROWS);
    return NULL;
}
