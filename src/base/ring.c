#include "base/ring.h"

void ring_init(struct ring *ring, size_t slot_count)
{
    *ring = (struct ring){slot_count, PTHREAD_MUTEX_INITIALIZER,
                          .has_changed = PTHREAD_COND_INITIALIZER};
}

void ring_deinit(struct ring *ring)
{
    pthread_cond_destroy(&ring->has_changed);
    pthread_mutex_destroy(&ring->lock);
}

bool ring_wait_for_empty(struct ring *ring, size_t *ret)
{
    pthread_mutex_lock(&ring->lock);
    while (ring->filled - ring->emptied == ring->slot_count && !ring->is_closed)
        pthread_cond_wait(&ring->has_changed, &ring->lock);
    bool is_open = !ring->is_closed;
    *ret = ring->filled % ring->slot_count;
    pthread_mutex_unlock(&ring->lock);
    return is_open;
}

bool ring_wait_for_filled(struct ring *ring, size_t *ret)
{
    pthread_mutex_lock(&ring->lock);
    while (ring->emptied == ring->filled && !ring->is_closed)
        pthread_cond_wait(&ring->has_changed, &ring->lock);
    bool has_one = ring->emptied < ring->filled;
    *ret = ring->emptied % ring->slot_count;
    pthread_mutex_unlock(&ring->lock);
    return has_one;
}

static void count_slot(struct ring *ring, size_t *count)
{
    pthread_mutex_lock(&ring->lock);
    ++*count;
    pthread_mutex_unlock(&ring->lock);
    pthread_cond_signal(&ring->has_changed);
}

void ring_mark_filled(struct ring *ring)
{
    count_slot(ring, &ring->filled);
}

void ring_mark_emptied(struct ring *ring)
{
    count_slot(ring, &ring->emptied);
}

void ring_close(struct ring *ring)
{
    pthread_mutex_lock(&ring->lock);
    ring->is_closed = true;
    pthread_mutex_unlock(&ring->lock);
    pthread_cond_signal(&ring->has_changed);
}
