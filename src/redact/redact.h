/*
 * A copy of a snapshot that can be given away. Only what is known to be harmless gets into it: a
 * key that is not known is left out, and text that is not known gets a stand-in.
 */
#pragma once

#include "base/warnings.h"
#include "model/plain_data.h"

/** Fills a zeroed `ret`. `salt` changes every stand-in, and may be empty. */
MUST_CHECK struct error *redact_snapshot(const struct plain_data *data, const char *salt,
                                         struct warnings *warnings, struct plain_data *ret);
