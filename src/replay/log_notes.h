/* What a reader must be told about a log. */
#pragma once

#include "base/warnings.h"
#include "replay/replay.h"

/** Adds a warning if the log contradicts itself. */
MUST_CHECK struct error *warn_of_contradictions(const struct replay *replay,
                                                struct warnings *warnings);
/** Adds that, and a note if the log starts late or is made from a profile. */
MUST_CHECK struct error *note_limits_of_log(const struct replay *replay, struct warnings *warnings);

/** How to get a longer log, as the advice of a message. */
const char *longer_log_advice(const struct replay *replay);
/** The error for a query that needs a log where there is none. */
NEVER_NULL struct error *error_no_history(enum producer producer);
