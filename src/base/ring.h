/* Lets one thread fill the slots of a ring while another empties them. The slots are the caller's.
 */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

struct ring {
    size_t slot_count;
    pthread_mutex_t lock;
    pthread_cond_t has_changed;
    size_t filled, emptied; /* How many slots have been, in all. */
    bool is_closed;
};

void ring_init(struct ring *ring, size_t slot_count);
void ring_deinit(struct ring *ring);

/** Waits for a slot to fill. False once the ring is closed. */
bool ring_wait_for_empty(struct ring *ring, size_t *ret);
void ring_mark_filled(struct ring *ring);

/** Waits for the oldest filled slot. False if the ring is closed and has none. */
bool ring_wait_for_filled(struct ring *ring, size_t *ret);
void ring_mark_emptied(struct ring *ring);

/** Either thread may say that it is done. */
void ring_close(struct ring *ring);
