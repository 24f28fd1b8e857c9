/* The schema of one trace event. Decoders apply it as they go, so that events never pile up. */
#pragma once

#include "read/value.h"

/** Appends the event to the store's log. */
MUST_CHECK struct error *event_add(struct value_store *store, const struct fields *fields);
