/* Figures that several reports show in the same way. */
#pragma once

#include "job/file_summary.h"
#include "write/table/report.h"

/** The seconds from the first event, or no cell if the log has no times. */
struct cell time_cell(const struct replay *replay, int32_t event);
/** No cell if the file has no real address for the block. */
struct cell address_cell(uint64_t address);
/** No cell if `site` is empty. */
struct cell site_cell(struct slice site);
/** An array in JSON. */
void report_stack_field(struct report *report, const char *key, struct stack_text stack);
/** A list for people, which leaves out the outermost frames of a deep stack. */
void report_stack_items(struct report *report, struct stack_text stack);

/** No cell if the file has no segments to tell it from. */
struct cell fragmentation_cell(const struct device_summary *device, const struct heap_usage *usage);
void report_categories(struct report *report, const struct device_summary *device);
/** One sentence on the free memory. */
void say_free_memory(struct report *report, const char *moment, const struct heap_usage *usage);

static inline double efficiency_of(const struct counters *counters)
{
    return share_of(counters->of[ALLOCATED], counters->of[RESERVED]);
}

static inline uint64_t rounding_waste(const struct counters *counters)
{
    return counters->of[ACTIVE] - MIN(counters->of[ACTIVE], counters->of[REQUESTED]);
}
