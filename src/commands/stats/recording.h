/* What only a file of `memviz record` can tell. */
#pragma once

#include "job/file_summary.h"
#include "write/table/report.h"

/** The device's name, its size, and the memory outside the allocator. Nothing for another file. */
void report_recording(struct report *report, const struct device_summary *device);

/** The device must have a recorded size. */
struct sentence describe_outside(const struct device_summary *device);
struct sentence describe_earlier_ooms(uint64_t count);
/** The moment that a device's `at_peak` and `peak_sites` are of, to follow "the". */
const char *name_peak(const struct device_summary *device);
