#include "base/priority_queue.h"

static void put(struct priority_queue *queue, size_t at, struct queue_item *item)
{
    queue->items.items[at] = item;
    item->place = at + 1;
}

/** Puts `item` into the hole at `at`, or as far above or below it as it belongs. */
static void settle(struct priority_queue *queue, size_t at, struct queue_item *item,
                   queue_order *order)
{
    struct queue_item **items = queue->items.items;
    size_t count = queue->items.count;
    for (; at && order(item, items[(at - 1) / 2]); at = (at - 1) / 2)
        put(queue, at, items[(at - 1) / 2]);

    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && order(items[child + 1], items[child]);
        if (!order(items[child], item))
            break;
        put(queue, at, items[child]);
    }
    put(queue, at, item);
}

struct error *queue_add(struct priority_queue *queue, struct queue_item *item, queue_order *order)
{
    TRY(VEC_PUSH(&queue->items, item));
    settle(queue, queue->items.count - 1, item, order);
    return NULL;
}

void queue_remove(struct priority_queue *queue, struct queue_item *item, queue_order *order)
{
    struct queue_item *last = queue->items.items[--queue->items.count];
    if (last != item)
        settle(queue, item->place - 1, last, order);
    item->place = 0;
}
