/* The conclusions that the page opens with. */
#pragma once

#include "commands/report/page_data.h"

void write_findings(struct report *report, const struct page_data *page);
/** The main figures, for HTML. */
void write_tiles(struct report *report, const struct device_summary *device);
/** " on rank 3", or nothing where there is only one place that the first panel could be of. */
struct file_device_name place_of(const struct page_data *page);
