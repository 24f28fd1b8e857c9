/* Boils a snapshot down to its digest. */
#pragma once

#include "analyze/job/digest.h"

/** Fills all but `file`. Call digest_deinit() even if this fails. */
MUST_CHECK struct error *digest_fill(struct digest *digest, struct study *study,
                                     const struct digest_options *options,
                                     struct warnings *warnings);
