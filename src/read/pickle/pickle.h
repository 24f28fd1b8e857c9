/* Reads a snapshot from a pickle, and only as much of it as the question needs. */
#pragma once

#include "read/schema.h"

/**
 * Unless `needs_host`, reading stops after the segments, which PyTorch writes first; the host's
 * come after the whole log. An uncompressed pickle that is cut short after them gives a warning.
 */
MUST_CHECK struct error *read_pickle(struct source *in, bool needs_host, struct schema *schema);
