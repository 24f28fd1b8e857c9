/* The schema of one event of a log. Decoders apply it at once, so that no raw event is kept. */
#pragma once

#include "read/value.h"

/** Appends the event to the store's log. */
MUST_CHECK struct error *event_add(struct value_store *store, const struct fields *fields);
