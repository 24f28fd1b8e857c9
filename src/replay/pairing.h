/* Pairs each free with its alloc. An allocation is known only by its address, which is used again
 * and again. */
#pragma once

#include "replay/replay.h"
#include "replay/slots.h"

/** An event, with what its context says. */
struct pairing_event {
    struct event event;
    uint64_t stream;
};

/** Zero it, and set `replay`. It fills that one's allocations, and counts its contradictions. */
struct pairing {
    struct replay *replay;
    struct slots slots;
    VEC(uint32_t) allocation_of_event; /* For the events so far. */

    /* `skip_actions` can leave out one kind of free, for which the other then stands. */
    bool lacks_requests;
    bool lacks_completions;
};

void pairing_deinit(struct pairing *pairing);

/** Makes room for that many events in all. Call it before the first. */
MUST_CHECK struct error *pairing_reserve(struct pairing *pairing, size_t event_count);
/** Takes the next events of the log. */
MUST_CHECK struct error *pair_events(struct pairing *pairing, const struct pairing_event *events,
                                     size_t count);

/** Fills `ret` from `count` events of the log. */
void copy_for_pairing(const struct event_log *log, const struct event *events, size_t count,
                      struct pairing_event *ret);

/** Pairs the rest of the replay's events, and then its final blocks. */
MUST_CHECK struct error *finish_pairing(struct pairing *pairing);
