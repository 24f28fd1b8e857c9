#include "analyze/job/digest.h"

void digest_deinit(struct digest *digest)
{
    for (size_t i = 0; i < digest->devices.count; i++) {
        heap_usage_deinit(&digest->devices.items[i].at_end);
        heap_usage_deinit(&digest->devices.items[i].at_peak);
    }
    VEC_DEINIT(&digest->devices);
    VEC_DEINIT(&digest->settings);
    VEC_DEINIT(&digest->leaks);
    heap_deinit(&digest->heap);
    arena_deinit(&digest->arena);
}

void digests_deinit(struct digests *digests)
{
    for (size_t i = 0; i < digests->list.count; i++)
        digest_deinit(&digests->list.items[i]);
    VEC_DEINIT(&digests->list);
}

const char *history_name(enum history history)
{
    static const char *const NAMES[] = {"none", "partial", "complete"};
    return NAMES[history];
}

bool digest_knows_past(const struct digest *digest, const struct device_digest *device)
{
    return device->event_count || (digest->has_history && device->device != HOST_DEVICE);
}

bool digest_counts_device(const struct digest *digest, const struct device_digest *device)
{
    return device->device != HOST_DEVICE || digest->devices.count == 1;
}

bool device_is_worse(const struct device_digest *a, const struct device_digest *b)
{
    if (!a->log.oom_count != !b->log.oom_count)
        return a->log.oom_count;
    return a->peak.of[ALLOCATED] > b->peak.of[ALLOCATED];
}

const struct device_digest *digest_worst_device(const struct digest *digest)
{
    const struct device_digest *worst = NULL;
    for (size_t i = 0; i < digest->devices.count; i++) {
        const struct device_digest *device = &digest->devices.items[i];
        if (digest_counts_device(digest, device) && (!worst || device_is_worse(device, worst)))
            worst = device;
    }
    return worst;
}
