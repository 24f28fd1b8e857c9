/* A moment in a device's log, as a command line names it. */
#pragma once

#include "replay/replay.h"

enum moment_kind {
    MOMENT_END,
    MOMENT_PEAK,
    MOMENT_PEAK_RESERVED,
    MOMENT_OOM,
    MOMENT_START,
    MOMENT_EVENT,
    MOMENT_TIME,
};

/** A zeroed moment is the end. */
struct moment {
    enum moment_kind kind;
    uint64_t event;
    double seconds;
};

/** What a moment is used for. The ends of a span may lie past the log, and include their events. */
enum moment_use {
    MOMENT_AT,
    MOMENT_FROM,
    MOMENT_TO,
};

bool moment_parse(const char *text, struct moment *ret);

/** `ret` is from LOG_START up to the replay's number of events, which stands for the dump. */
MUST_CHECK struct error *moment_find(const struct moment *moment, enum moment_use use,
                                     const struct replay *replay, int32_t *ret);

/** NEVER if there is none. */
int32_t last_oom(const struct replay *replay);

struct moment_text {
    char text[160];
};

/** "event 5163, 1.2 s", "the start of the log" or "the end". */
struct moment_text describe_event(const struct replay *replay, int32_t event);
/** "the peak", in no particular log. */
struct moment_text name_moment(const struct moment *moment);
/** "the peak (event 5163, 1.2 s)" */
struct moment_text describe_moment(const struct moment *moment, const struct replay *replay,
                                   int32_t event);
