/* No event says why a segment went back to the driver. Its stack and the next event often do. */
#pragma once

#include "replay/replay.h"

/** A run of events in which one call gave segments back. */
struct release {
    int32_t first_event;
    enum release_kind kind;
};

/** `last` gives a segment back, and the event after it is not of the same call. */
struct release release_ending_at(const struct replay *replay, int32_t last);

/** Whether a frame of the stack has that function's name. */
bool stack_has_function(const struct stack_table *table, uint32_t stack, const char *name);
