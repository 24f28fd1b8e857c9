#include "job/file_summary.h"

void file_summary_deinit(struct file_summary *summary)
{
    for (size_t i = 0; i < summary->devices.count; i++) {
        heap_usage_deinit(&summary->devices.items[i].at_end);
        heap_usage_deinit(&summary->devices.items[i].at_peak);
    }
    VEC_DEINIT(&summary->devices);
    VEC_DEINIT(&summary->settings);
    VEC_DEINIT(&summary->leaks);
    heap_deinit(&summary->heap);
    arena_deinit(&summary->arena);
}

void file_summaries_deinit(struct file_summaries *summaries)
{
    for (size_t i = 0; i < summaries->list.count; i++)
        file_summary_deinit(&summaries->list.items[i]);
    VEC_DEINIT(&summaries->list);
}

const char *history_name(enum history history)
{
    static const char *const NAMES[] = {"none", "partial", "complete"};
    return NAMES[history];
}

bool summary_knows_past(const struct file_summary *summary, const struct device_summary *device)
{
    return device->event_count || (summary->has_history && device->device != HOST_DEVICE);
}

bool summary_counts_device(const struct file_summary *summary, const struct device_summary *device)
{
    return device->device != HOST_DEVICE || summary->devices.count == 1;
}

bool device_is_worse(const struct device_summary *a, const struct device_summary *b)
{
    if (!a->log.oom_count != !b->log.oom_count)
        return a->log.oom_count;
    return a->peak.of[ALLOCATED] > b->peak.of[ALLOCATED];
}

const struct device_summary *summary_worst_device(const struct file_summary *summary)
{
    const struct device_summary *worst = NULL;
    for (size_t i = 0; i < summary->devices.count; i++) {
        const struct device_summary *device = &summary->devices.items[i];
        if (summary_counts_device(summary, device) && (!worst || device_is_worse(device, worst)))
            worst = device;
    }
    return worst;
}
