/* Memory that is no leak, but is freed later than it could be: garbage, and stale tensors. */
#pragma once

#include "job/file_summary.h"
#include "write/table/report.h"

/** " on device 1", or nothing if the file has only one. */
struct number_text place_on_device(const struct file_summary *summary, int32_t device);

struct sentence describe_garbage(const struct garbage *garbage, const char *place);
struct sentence describe_stale_site(const struct stale_site *stale, const char *place);

/** For people: a sentence and a table for each kind that the file has. */
void report_late_frees(struct report *report, const struct file_summary *summary, size_t most);
/** For JSON: the arrays `garbage` and `stale`. */
void write_late_free_fields(struct report *report, const struct file_summaries *summaries);
