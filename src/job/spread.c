#include "job/spread.h"

void spread_deinit(struct spread *spread)
{
    VEC_DEINIT(&spread->devices);
    changes_deinit(&spread->excess);
}

static struct error *add_file_device(struct spread *spread, struct intern_table *ranks,
                                     struct slice key, struct file_device file_device)
{
    spread->has_all_peaks =
        spread->has_all_peaks && summary_knows_past(file_device.summary, file_device.device);

    uint32_t id;
    TRY(intern(ranks, key, &id));
    if (id >= spread->devices.count)
        return VEC_PUSH(&spread->devices, file_device);
    if (file_device_peak(&file_device) > file_device_peak(&spread->devices.items[id]))
        spread->devices.items[id] = file_device;
    return NULL;
}

static struct error *add_devices(struct spread *spread, struct intern_table *ranks,
                                 const struct file_summaries *summaries)
{
    for (size_t i = 0; i < summaries->list.count; i++) {
        const struct file_summary *summary = &summaries->list.items[i];
        struct slice key = spread->is_by_rank             ? KEY_OF(summary->file.rank)
                           : summary->file.process.length ? summary->file.process
                                                          : KEY_OF(i);
        for (size_t j = 0; j < summary->devices.count; j++) {
            if (summary_counts_device(summary, &summary->devices.items[j]))
                TRY(add_file_device(spread, ranks, key,
                                    (struct file_device){summary, &summary->devices.items[j]}));
        }
    }
    return NULL;
}

static int compare_devices(const void *left, const void *right)
{
    const struct file_device *a = left, *b = right;
    int order = COMPARE(file_device_peak(b), file_device_peak(a));
    return order ? order : COMPARE(a->summary, b->summary);
}

struct error *find_spread(const struct file_summaries *summaries, struct spread *ret)
{
    *ret = (struct spread){.is_by_rank = true, .has_all_peaks = true};
    bool has_one_rank = true;
    for (size_t i = 0; i < summaries->list.count; i++) {
        const struct file_summary *summary = &summaries->list.items[i];
        ret->is_by_rank = ret->is_by_rank && summary->file.rank != UNNUMBERED;
        has_one_rank = has_one_rank && summary->file.rank == summaries->list.items[0].file.rank;
    }
    ret->is_by_rank = ret->is_by_rank && !has_one_rank;

    CLEANUP(intern_deinit) struct intern_table ranks = {0};
    TRY(add_devices(ret, &ranks, summaries));
    if (!ret->devices.count)
        return NULL;

    VEC_SORT(&ret->devices, compare_devices);
    const struct device_summary *median = spread_median(ret)->device;
    const struct device_summary *highest = ret->devices.items[0].device;

    /* The sites at a log's highest point do not explain a peak that was before it. */
    if (median->is_peak_before_log || highest->is_peak_before_log)
        return NULL;
    return compare_sites(&median->peak_sites, &highest->peak_sites, NULL, &ret->excess);
}
