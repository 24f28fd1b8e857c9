/* One device's section of stats. */
#pragma once

#include "analyze/job/digest.h"
#include "write/report/report.h"

void report_device(struct report *report, const struct digest *digest,
                   const struct device_digest *device, bool with_map);
