/* What the page's script gets of one device, in as much detail as fits. */
#pragma once

#include "analysis/log_table/origins.h"
#include "base/output.h"

/** It points into itself, so it must not be moved. */
struct explorer_data {
    struct origins origins;
    struct buffer table; /* Compressed. */
};

/** `share` is the device's part of the page's room, from 0 to 1. A loss of detail gets a note. */
MUST_CHECK struct error *explorer_data_init(struct explorer_data *data, struct analysis *analysis,
                                            struct analysed_device *device, double share);
void explorer_data_deinit(struct explorer_data *data);

MUST_CHECK struct error *write_explorer_data(struct output *out, const struct explorer_data *data,
                                             int32_t device);
