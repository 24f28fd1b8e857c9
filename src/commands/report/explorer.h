/* What the page's script gets of one device, in as much detail as fits. */
#pragma once

#include "analysis/log_table/origins.h"
#include "base/output.h"

/** It points into itself, so it must not be moved. */
struct explorer_data {
    struct origins origins;
    const struct analysed_device *device;
    uint64_t capacity; /* 0 if it is unknown. */
    size_t budget;     /* Of the table, in bytes. */

    /* After pack_explorer_table(). */
    struct buffer table; /* Compressed. */
    uint64_t merged_count, event_count;
};

/** `share` is the device's part of the page's room, from 0 to 1. */
MUST_CHECK struct error *explorer_data_init(struct explorer_data *data, struct analysis *analysis,
                                            struct analysed_device *device, double share);
void explorer_data_deinit(struct explorer_data *data);

/** It changes only `data`, and uses nothing that the analysis may still change. */
MUST_CHECK struct error *pack_explorer_table(struct explorer_data *data);
/** Notes any detail that the table has lost. */
MUST_CHECK struct error *note_merged_rows(const struct explorer_data *data, struct warnings *notes);

MUST_CHECK struct error *write_explorer_data(struct output *out, const struct explorer_data *data,
                                             int32_t device);
