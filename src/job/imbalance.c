#include "job/imbalance.h"

#include "job/spread.h"

enum {
    LEAST_RATIO = 2,
    MOST_RATIO = 64, /* Beyond it, the others only touched their device. */
};

static int compare_peaks(const void *left, const void *right)
{
    const struct file_device *a = left, *b = right;
    int order = COMPARE(file_device_peak(b), file_device_peak(a));
    return order ? order : COMPARE(a->device, b->device);
}

/** The ranks of a job; or else the devices of its worst file. */
static struct error *list_peers(const struct file_summaries *summaries, struct spread *ret)
{
    TRY(find_spread(summaries, ret));
    if (ret->is_by_rank || !summaries->list.count)
        return NULL;

    const struct file_summary *summary = worst_file(summaries);
    ret->devices.count = 0;
    for (size_t i = 0; i < summary->devices.count; i++) {
        if (summary_counts_device(summary, &summary->devices.items[i]))
            TRY(VEC_PUSH(&ret->devices, (struct file_device){summary, &summary->devices.items[i]}));
    }
    VEC_SORT(&ret->devices, compare_peaks);
    return NULL;
}

static struct error *find_site(const struct file_device *median, struct imbalance *ret)
{
    if (median->device->is_peak_before_log || ret->highest.device->is_peak_before_log)
        return NULL;

    CLEANUP(changes_deinit) struct changes changes = {0};
    TRY(compare_sites(&median->device->peak_sites, &ret->highest.device->peak_sites, NULL,
                      &changes));
    for (size_t i = 0; i < changes.list.count && !ret->site.length; i++) {
        if (changes.list.items[i].delta > 0) {
            ret->site = changes.list.items[i].after->name;
            ret->site_excess = (uint64_t)changes.list.items[i].delta;
        }
    }
    return NULL;
}

struct error *find_imbalance(const struct file_summaries *summaries, struct imbalance *ret)
{
    CLEANUP(spread_deinit) struct spread peers = {0};
    *ret = (struct imbalance){0};
    TRY(list_peers(summaries, &peers));
    size_t count = peers.devices.count;
    if (count < 2)
        return NULL;

    const struct file_device *median = spread_median(&peers);
    uint64_t highest = file_device_peak(peers.devices.items), others = file_device_peak(median);
    if (!others || highest / LEAST_RATIO < others || highest / MOST_RATIO > others)
        return NULL;

    uint64_t mean = 0;
    for (size_t i = 0; i < count; i++)
        mean += file_device_peak(&peers.devices.items[i]) / count;
    *ret = (struct imbalance){peers.devices.items[0], others, count - 1, .saving = highest - mean};
    return find_site(median, ret);
}
