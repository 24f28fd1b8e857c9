#include "model/snapshot.h"

struct error *snapshot_init(struct snapshot *snapshot)
{
    *snapshot = (struct snapshot){0};
    return stack_table_init(&snapshot->stacks);
}

void snapshot_deinit(struct snapshot *snapshot)
{
    stack_table_deinit(&snapshot->stacks);
    heap_deinit(&snapshot->heap);
    event_log_deinit(&snapshot->log);
    VEC_DEINIT(&snapshot->settings.all);
}

bool snapshot_only_device(const struct snapshot *snapshot, int32_t *ret)
{
    *ret = HOST_DEVICE;
    for (size_t i = 0; i < snapshot->heap.segments.count; i++) {
        int32_t device = snapshot->heap.segments.items[i].device;
        if (device != HOST_DEVICE && *ret != HOST_DEVICE && device != *ret)
            return false;
        *ret = MAX(*ret, device);
    }
    return *ret != HOST_DEVICE;
}
