#include "replay/slots.h"

enum {
    FIRST_PLACES = 256,
    MAX_SLOTS = 1 << 30
};

void slots_deinit(struct slots *slots)
{
    VEC_DEINIT(&slots->list);
    VEC_DEINIT(&slots->of_allocation);
    free(slots->numbers);
}

static void enter(struct slots *slots, uint32_t slot)
{
    size_t at = slots_first_place(slots, slots->list.items[slot].address);
    while (slots->numbers[at])
        at = (at + 1) & slots->mask;
    slots->numbers[at] = slot + 1;
}

static struct error *grow(struct slots *slots)
{
    size_t count = slots->mask ? 2 * (slots->mask + 1) : FIRST_PLACES;
    uint32_t *numbers;
    if (slots->list.count >= MAX_SLOTS)
        return error_no_memory();
    TRY(ALLOCATE(&numbers, count));

    free(slots->numbers);
    slots->numbers = numbers;
    slots->mask = count - 1;
    for (uint32_t slot = 0; slot < slots->list.count; slot++)
        enter(slots, slot);
    return NULL;
}

struct error *slots_add(struct slots *slots, uint64_t address, uint32_t *ret)
{
    if (3 * slots->list.count >= slots->mask)
        TRY(grow(slots));

    *ret = (uint32_t)slots->list.count;
    TRY(VEC_PUSH(&slots->list, (struct slot){address, NO_INDEX, true}));
    enter(slots, *ret);
    return NULL;
}
