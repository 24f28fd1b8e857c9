#include "address_space.h"

#include <string.h>

#define SPACE_START ((uintptr_t)0x400000000000)
#define SPACE_END ((uintptr_t)0x500000000000)

enum {
    MAX_RANGES = 1 << 16
};

static struct range ranges[MAX_RANGES]; /* Sorted by address. */
static size_t range_count;

static void insert(size_t index, struct range range)
{
    memmove(&ranges[index + 1], &ranges[index], (range_count - index) * sizeof(range));
    ranges[index] = range;
    range_count++;
}

uintptr_t range_take(size_t size, int device)
{
    if (range_count == MAX_RANGES)
        return 0;

    bool rises = mock_settings()->addresses_rise;
    for (size_t tried = 0; tried <= range_count; tried++) {
        size_t gap = rises ? tried : range_count - tried;
        uintptr_t low = gap ? ranges[gap - 1].start + ranges[gap - 1].size : SPACE_START;
        uintptr_t high = gap < range_count ? ranges[gap].start : SPACE_END;
        if (high - low >= size) {
            insert(gap, (struct range){rises ? low : high - size, size, device});
            return ranges[gap].start;
        }
    }
    return 0;
}

bool range_release(uintptr_t start, struct range *ret)
{
    for (size_t i = 0; i < range_count; i++) {
        if (ranges[i].start == start) {
            *ret = ranges[i];
            range_count--;
            memmove(&ranges[i], &ranges[i + 1], (range_count - i) * sizeof(*ret));
            return true;
        }
    }
    return false;
}

bool is_device_address(const void *pointer)
{
    return (uintptr_t)pointer >= SPACE_START && (uintptr_t)pointer < SPACE_END;
}
