/* A binary heap from which any item can be removed. A zeroed queue is empty. */
#pragma once

#include "base/vec.h"

#include <stdbool.h>

/** The first member of an object that can be queued. Its order must not change while it is. */
struct queue_item {
    size_t place; /* Plus one; 0 if it is in no queue. */
};

struct priority_queue {
    VEC(struct queue_item *) items; /* Borrowed. */
};

/** Whether object `a` comes before object `b`. A queue must always be given the same order. */
typedef bool queue_order(const void *a, const void *b);

MUST_CHECK struct error *queue_add(struct priority_queue *queue, struct queue_item *item,
                                   queue_order *order);
/** `item` must be in the queue. */
void queue_remove(struct priority_queue *queue, struct queue_item *item, queue_order *order);

/** The object that comes first, or NULL. */
static inline void *queue_first(const struct priority_queue *queue)
{
    return queue->items.count ? queue->items.items[0] : NULL;
}
