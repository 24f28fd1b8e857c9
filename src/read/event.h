/* The schema of one event of a log. Decoders apply it at once, so that no raw event is kept. */
#pragma once

#include "read/value.h"

/** Appends the event to the store's log. */
MUST_CHECK struct error *event_add(struct value_store *store, const struct fields *fields);

MUST_CHECK struct error *
event_set_context(struct event_log *log, const struct event_context *context, struct event *event);

/** The action that a string id names. */
static inline enum action action_of_string(uint32_t string)
{
    return string >= KEY_COUNT && string < KEY_COUNT + ACTION_COUNT ? string - KEY_COUNT
                                                                    : ACTION_OTHER;
}
