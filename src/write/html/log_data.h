/* A device's log for the page's script. script/log.js reads it, and describes the columns. */
#pragma once

#include "analysis/log_table/log_table.h"

/** Replaces the contents of `out` with the table, compressed. `capacity` is 0 if unknown. */
MUST_CHECK struct error *pack_log_table(struct buffer *out, const struct log_table *table,
                                        uint64_t capacity);
