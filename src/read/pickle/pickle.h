/* Reads a snapshot from a pickle, and only as much of it as `depth` asks for. */
#pragma once

#include "read/read.h"
#include "read/schema.h"

/** Below READ_HOST, reading stops after the segments. PyTorch writes the host's after the log. */
MUST_CHECK struct error *read_pickle(struct source *in, enum read_depth depth,
                                     bool avoids_shortcuts, struct schema *schema);

/** Consumes what the older form of torch.save() has before the data. */
MUST_CHECK struct error *skip_torch_legacy_header(struct source *in);
