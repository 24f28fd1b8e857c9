/*
 * Begins the replay on another thread, while a long log is still being read. It takes the log to be
 * of one device, with both kinds of free. If that proves wrong, its work is dropped.
 */
#pragma once

#include "replay/pairing.h"

/** It must not be moved. A zeroed one is ready. */
struct early_pairing {
    struct pairing_thread *thread; /* While it runs. */
    bool has_begun;
    size_t first_event, next_event; /* Of the whole log. */
    struct replay draft;
    struct pairing pairing;
};

/** Also frees `early` itself, which may be NULL. */
void early_pairing_destroy(struct early_pairing *early);

/** For the reader's options. */
struct log_listener early_pairing_listener(struct early_pairing *early);
/** Waits for the thread. Call it when the reading is over. */
void early_pairing_finish(struct early_pairing *early);

/* In these two, `early` may be NULL. They do nothing unless its work is of that replay. */

/** Moves its counts to the replay. Returns how many events they cover. */
int32_t early_pairing_hand_over_counts(struct early_pairing *early, struct replay *ret);
/** Moves the rest to a new pairing, if it holds. */
bool early_pairing_hand_over(struct early_pairing *early, struct pairing *ret);
