#include "commands/leaks/late_frees.h"

#include "write/table/figures.h"
#include "write/table/job_files.h"

#include <stdio.h>

struct sentence describe_garbage(const struct garbage *garbage, const char *place)
{
    struct sentence out;
    snprintf(out.text, sizeof(out.text),
             "%s from %s piles up%s for %s steps, and is then freed all at once. %s in a "
             "reference cycle, waiting for Python's collector: break the cycle.",
             size_in_prose(garbage->site.bytes).text, code_of(garbage->site.name).text, place,
             count_format(garbage->steps).text,
             garbage->is_by_collector ? "It is" : "Unless your code clears it then, it is");
    return out;
}

struct sentence describe_stale_site(const struct stale_site *stale, const char *place)
{
    bool is_alone = stale->saving == stale->saving_of_all;
    bool is_gradient = stale->category == CATEGORY_GRADIENTS;
    struct sentence out;
    snprintf(out.text, sizeof(out.text),
             "At the %s%s, %s %s%s is left from the step before. %s would lower %s by %s%s.",
             name_highest_point(stale->is_peak_before_log), place,
             size_in_prose(stale->site.bytes).text, is_gradient ? "of gradients" : "from ",
             is_gradient ? "" : code_of(stale->site.name).text,
             !is_alone     ? "Deleting all such tensors at the end of their step"
             : is_gradient ? "Calling zero_grad() right after the optimizer's step"
                           : "A del at the end of its step",
             stale->is_peak_before_log ? "that point" : "the peak",
             size_in_prose(stale->saving_of_all).text,
             is_gradient && is_alone ? "" : ", if the next step does not need it");
    return out;
}

struct number_text place_on_device(const struct file_summary *summary, int32_t device)
{
    struct number_text place = {""};
    if (summary->devices.count > 1)
        snprintf(place.text, sizeof(place.text), " on %.30s", device_name(device).text);
    return place;
}

static void report_garbage(struct report *report, const struct file_summary *summary, size_t most)
{
    const struct column columns[] = {
        {NULL, "garbage", false}, {NULL, "blocks", false},
        {NULL, "steps", false},   {NULL, summary->devices.count > 1 ? "device" : NULL, false},
        {NULL, "made at", true},  {NULL, "freed at", true}};
    const struct garbage *all = summary->garbage.list.items;
    report_say(report, "%s",
               describe_garbage(all, place_on_device(summary, all->device).text).text);

    report_table(report, (struct table){COLUMNS_OF(columns)});
    for (size_t i = 0; i < MIN(summary->garbage.list.count, most); i++)
        report_row(report,
                   (struct cell[]){BYTES_CELL(all[i].site.bytes), COUNT_CELL(all[i].site.count),
                                   COUNT_CELL(all[i].steps), INDEX_CELL(all[i].device),
                                   FRAME_CELL(all[i].site.name), site_cell(all[i].freed_site)});
    report_end_table(report);
}

static void report_stale(struct report *report, const struct file_summary *summary, size_t most)
{
    const struct column columns[] = {{NULL, "stale", false},
                                     {NULL, "del saves", false},
                                     {NULL, summary->devices.count > 1 ? "device" : NULL, false},
                                     {NULL, "category", true},
                                     {NULL, "made at", true},
                                     {NULL, "freed at", true}};
    const struct stale_site *all = summary->stale.list.items;
    report_say(report, "%s",
               describe_stale_site(all, place_on_device(summary, all->device).text).text);

    report_table(report, (struct table){COLUMNS_OF(columns)});
    for (size_t i = 0; i < MIN(summary->stale.list.count, most); i++)
        report_row(report, (struct cell[]){
                               BYTES_CELL(all[i].site.bytes), BYTES_CELL(all[i].saving),
                               INDEX_CELL(all[i].device), TEXT_CELL(category_name(all[i].category)),
                               FRAME_CELL(all[i].site.name), site_cell(all[i].freed_site)});
    report_end_table(report);
}

void report_late_frees(struct report *report, const struct file_summary *summary, size_t most)
{
    if (summary->garbage.list.count)
        report_garbage(report, summary, most);
    if (summary->stale.list.count)
        report_stale(report, summary, most);
}

/** Begins an object, which the caller closes. */
static void write_site_fields(struct report *report, const struct file_summary *summary,
                              int32_t device, const struct site *site, struct slice freed_site)
{
    report_object(report, NULL);
    report_field(report, "file", TEXT_CELL(file_name(summary->file.path)));
    report_field(report, "rank", rank_or_step_cell(summary->file.rank));
    report_field(report, "device", INDEX_CELL(device));
    report_field(report, "site", FRAME_CELL(site->name));
    report_field(report, "freed_site", site_cell(freed_site));
    report_field(report, "bytes", BYTES_CELL(site->bytes));
    report_field(report, "count", COUNT_CELL(site->count));
}

static void write_garbage_fields(struct report *report, const struct file_summary *summary)
{
    for (size_t i = 0; i < summary->garbage.list.count; i++) {
        const struct garbage *garbage = &summary->garbage.list.items[i];
        write_site_fields(report, summary, garbage->device, &garbage->site, garbage->freed_site);
        report_field(report, "steps", COUNT_CELL(garbage->steps));
        report_field(report, "freed_event", INDEX_CELL(garbage->freed_event));
        report_field(report, "by_collector", garbage->is_by_collector ? BOOL_CELL(true) : NO_CELL);
        report_close(report);
    }
}

static void write_stale_fields(struct report *report, const struct file_summary *summary)
{
    for (size_t i = 0; i < summary->stale.list.count; i++) {
        const struct stale_site *stale = &summary->stale.list.items[i];
        write_site_fields(report, summary, stale->device, &stale->site, stale->freed_site);
        report_field(report, "category", TEXT_CELL(category_name(stale->category)));
        report_field(report, "saving", BYTES_CELL(stale->saving));
        report_field(report, "saving_of_all", BYTES_CELL(stale->saving_of_all));
        report_close(report);
    }
}

void write_late_free_fields(struct report *report, const struct file_summaries *summaries)
{
    report_array(report, "garbage");
    for (size_t i = 0; i < summaries->list.count; i++)
        write_garbage_fields(report, &summaries->list.items[i]);
    report_close(report);

    report_array(report, "stale");
    for (size_t i = 0; i < summaries->list.count; i++)
        write_stale_fields(report, &summaries->list.items[i]);
    report_close(report);
}
