/* How the findings name a panel's device. */
#pragma once

#include "commands/report/page_data.h"

/** "device 0", or in a job "rank 3 (device 0)". It is prose, as are the next. */
struct file_device_name name_panel(const struct page_data *page, const struct panel *panel);
/** " on rank 3", or nothing where there is only one place that the panel could be of. */
struct file_device_name place_of(const struct page_data *page, const struct panel *panel);

/** HTML does so in every finding, unless the file has only device 0. */
bool names_device(const struct page_data *page, const struct panel *panel);

struct lead {
    char text[100];
};

/** "Fragmentation on device 1" if names_device(), for a finding whose sentence has no place. */
struct lead lead_with_device(const struct page_data *page, const struct panel *panel,
                             const char *lead);

/** The panel that shows a device, or NULL. */
const struct panel *find_panel(const struct page_data *page, const struct device_summary *device);
