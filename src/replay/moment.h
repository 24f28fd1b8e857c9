/* A moment in a device's log, as a command line names it. */
#pragma once

#include "replay/spans/spans.h"

enum moment_kind {
    MOMENT_END,
    MOMENT_PEAK,
    MOMENT_PEAK_RESERVED,
    MOMENT_OOM,
    MOMENT_STEP, /* Its peak; as an end of a range, its first or last event. The next is alike. */
    MOMENT_ANNOTATION,
    MOMENT_START,
    MOMENT_EVENT,
    MOMENT_TIME,
};

/** A zeroed moment is the end. */
struct moment {
    enum moment_kind kind;
    uint64_t number;  /* Of an event or a step. */
    const char *name; /* Of an annotation. It is borrowed from the text that was parsed. */
    double seconds;
};

/** What a moment is used for. The ends of a span may lie past the log, and include their events. */
enum moment_use {
    MOMENT_AT,
    MOMENT_FROM,
    MOMENT_TO,
};

bool moment_parse(const char *text, struct moment *ret);

static inline bool moment_needs_spans(const struct moment *moment)
{
    return moment->kind == MOMENT_STEP || moment->kind == MOMENT_ANNOTATION;
}

/**
 * `ret` is from LOG_START up to the replay's number of events, which stands for the dump. `spans`
 * may be NULL unless the moment needs them.
 */
MUST_CHECK struct error *moment_find(const struct moment *moment, enum moment_use use,
                                     const struct replay *replay, const struct spans *spans,
                                     int32_t *ret);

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
