#include "job/file_summary.h"

void file_summary_deinit(struct file_summary *summary)
{
    for (size_t i = 0; i < summary->devices.count; i++) {
        struct device_summary *device = &summary->devices.items[i];
        heap_usage_deinit(&device->at_end);
        heap_usage_deinit(&device->at_peak);
        heap_usage_deinit(&device->layout.earlier_usage);
        heap_deinit(&device->layout.heap);
        VEC_DEINIT(&device->streams.list);
        VEC_DEINIT(&device->steps.list);
    }
    VEC_DEINIT(&summary->devices);
    VEC_DEINIT(&summary->ooms.list);
    VEC_DEINIT(&summary->settings);
    VEC_DEINIT(&summary->leaks);
    VEC_DEINIT(&summary->garbage.list);
    VEC_DEINIT(&summary->stale.list);
    arena_deinit(&summary->arena);
    arena_deinit(&summary->unshared);
}

void file_summaries_deinit(struct file_summaries *summaries)
{
    for (size_t i = 0; i < summaries->list.count; i++)
        file_summary_deinit(&summaries->list.items[i]);
    VEC_DEINIT(&summaries->list);
    intern_deinit(&summaries->shared.texts);
    intern_deinit(&summaries->shared.stacks);
    intern_deinit(&summaries->shared.places);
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

bool summary_is_worse(const struct file_summary *a, const struct file_summary *b)
{
    const struct device_summary *first = a->worst_device, *second = b->worst_device;
    if (!first || !second)
        return first;
    if (!first->log.oom_count != !second->log.oom_count)
        return first->log.oom_count;

    /* Each recorded dump repeats the OOMs before it. The first to have the last one is the best. */
    if (first->log.oom_count && a->file.process.length && b->file.process.length) {
        if (device_oom_count(first) != device_oom_count(second))
            return device_oom_count(first) > device_oom_count(second);
        if (a->file.step != b->file.step)
            return a->file.step < b->file.step;
    }
    return first->peak.of[ALLOCATED] > second->peak.of[ALLOCATED];
}

const struct file_summary *worst_file(const struct file_summaries *summaries)
{
    const struct file_summary *worst = summaries->list.items;
    for (size_t i = 1; i < summaries->list.count; i++) {
        if (summary_is_worse(&summaries->list.items[i], worst))
            worst = &summaries->list.items[i];
    }
    return worst;
}
