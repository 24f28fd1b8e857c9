#include "model/recording.h"

void recording_deinit(struct recording *recording)
{
    VEC_DEINIT(&recording->devices);
    VEC_DEINIT(&recording->lists);
    VEC_DEINIT(&recording->tensors);
}

const struct recorded_device *recording_find(const struct recording *recording, int32_t device)
{
    static const struct recorded_device UNKNOWN;
    for (size_t i = 0; i < recording->devices.count; i++) {
        if (recording->devices.items[i].device == device)
            return &recording->devices.items[i];
    }
    return &UNKNOWN;
}

uint64_t recorded_cap(const struct recorded_device *device)
{
    return (uint64_t)(device->memory_fraction * (double)device->size);
}

uint64_t recorded_outside(const struct recorded_device *device, uint64_t reserved)
{
    uint64_t used = device->size - device->driver_free;
    return used - MIN(used, reserved);
}
