/* The part of a digest that is about leaks within its log. */
#pragma once

#include "analyze/attribution.h"
#include "analyze/job/digest.h"

/** The digest must have a device for each of the study's replays. */
MUST_CHECK struct error *digest_leaks(struct digest *digest, struct study *study,
                                      struct attribution *attribution,
                                      const struct digest_options *options);
