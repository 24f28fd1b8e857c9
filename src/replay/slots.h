/*
 * Numbers the addresses of a log, in order of arrival. It is asked at every event, where
 * base/intern.h would take twice the time and the memory. A zeroed table is empty.
 */
#pragma once

#include "base/vec.h"
#include "model/allocation.h"

/** All the allocations at one address. */
struct slot {
    uint64_t address;
    uint32_t latest; /* Or NO_INDEX. */
    bool is_done;    /* Known without a look at that allocation, which may be far back. */
};

struct slots {
    VEC(struct slot) list;
    VEC(uint32_t) of_allocation; /* The caller fills it. */
    uint32_t *numbers;           /* By the hash of an address: its slot plus one, or 0. */
    size_t mask;                 /* Their count less one; 0 if there are none. */
};

void slots_deinit(struct slots *slots);

/** The slow path of slots_find(). */
MUST_CHECK struct error *slots_add(struct slots *slots, uint64_t address, uint32_t *ret);

static inline size_t slots_first_place(const struct slots *slots, uint64_t address)
{
    const uint64_t odd = UINT64_C(0x9E3779B97F4A7C15);
    uint64_t mixed = address * odd;
    return (size_t)((mixed ^ mixed >> 32) * odd >> 32) & slots->mask;
}

/** Adds the address if it is new. */
MUST_CHECK static inline struct error *slots_find(struct slots *slots, uint64_t address,
                                                  uint32_t *ret)
{
    for (size_t at = slots_first_place(slots, address); slots->mask && slots->numbers[at];
         at = (at + 1) & slots->mask) {
        *ret = slots->numbers[at] - 1;
        if (slots->list.items[*ret].address == address)
            return NULL;
    }
    return slots_add(slots, address, ret);
}
