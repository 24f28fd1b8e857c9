#include "commands/report/places.h"

#include <stdio.h>

bool names_device(const struct page_data *page, const struct panel *panel)
{
    return page_is_html(page) && (page->worst_file->devices.count > 1 || panel->device->device);
}

struct file_device_name name_panel(const struct page_data *page, const struct panel *panel)
{
    struct file_device whole_file = {page->worst_file, NULL};
    struct number_text device = device_name(panel->device->device);
    struct file_device_name name;
    if (job_is_one_file(page->inputs.job))
        snprintf(name.text, sizeof(name.text), "%s", device.text);
    else
        snprintf(name.text, sizeof(name.text), "%.220s (%.30s)",
                 name_file_device(page->inputs.job, whole_file).text, device.text);
    return name;
}

struct file_device_name place_of(const struct page_data *page, const struct panel *panel)
{
    const struct job_summary *job = page->inputs.job;
    const struct file_summary *summary = page->worst_file;
    const char *word = !job_is_one_file(job) && summary->file.rank == UNNUMBERED ? "in" : "on";
    struct file_device_name place = {""};

    if (summary->devices.count > 1 || names_device(page, panel))
        snprintf(place.text, sizeof(place.text), " %s %.280s", word, name_panel(page, panel).text);
    else if (!job_is_one_file(job))
        snprintf(place.text, sizeof(place.text), " %s %.280s", word,
                 name_file_device(job, (struct file_device){summary, NULL}).text);
    return place;
}

struct lead lead_with_device(const struct page_data *page, const struct panel *panel,
                             const char *lead)
{
    bool is_named = names_device(page, panel);
    struct lead out;
    snprintf(out.text, sizeof(out.text), "%.40s%s%s", lead, is_named ? " on " : "",
             is_named ? device_name(panel->device->device).text : "");
    return out;
}

const struct panel *find_panel(const struct page_data *page, const struct device_summary *device)
{
    for (size_t i = 0; i < page->panel_count; i++) {
        if (page->panels[i].device == device)
            return &page->panels[i];
    }
    return NULL;
}
