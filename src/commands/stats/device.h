/* One device's section of stats. */
#pragma once

#include "job/file_summary.h"
#include "write/table/report.h"

void report_device(struct report *report, const struct file_summary *summary,
                   const struct device_summary *device, bool with_map);
