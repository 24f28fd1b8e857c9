/* The addresses that all devices share. The caller holds the lock. */
#ifndef ADDRESS_SPACE_H
#define ADDRESS_SPACE_H

#include "mock.h"

#include <stdint.h>

enum {
    NO_DEVICE = -1
};

struct range {
    uintptr_t start;
    size_t size;
    int device; /* Whose memory is behind it, or NO_DEVICE for addresses alone. */
};

/** Takes the first gap that fits, so freed addresses come back and ranges can touch. 0 if none. */
INTERNAL uintptr_t range_take(size_t size, int device);

/** Gives back the range that begins at `start`, and copies it to `ret`. False if there is none. */
INTERNAL bool range_release(uintptr_t start, struct range *ret);

/** Needs no lock. */
INTERNAL bool is_device_address(const void *pointer);

#endif
